package documents

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/text"
)

var declaredSeparator = lazy.Regexp(`^(?i)"?sep=([^"\n])"?[,;\t ]*\n`)

// parseCSV keeps each value as it is written. If the columns are unclear, it returns the lines as they are.
func parseCSV(content string) document {
	comma := separator(text.Clip(content, 64<<10))
	if declared := declaredSeparator().FindStringSubmatch(content); declared != nil {
		comma, content = []rune(declared[1])[0], content[len(declared[0]):]
	} else if comma == 0 {
		return inLines("CSV as written (it has no clear columns)", content)
	}
	rows, err := csvRows(content, comma, false)
	if errors.Is(err, csv.ErrBareQuote) { // as in 5" nails
		rows, err = csvRows(content, comma, true)
	}
	if err != nil {
		return inLines("CSV as written ("+err.Error()+")", content)
	}
	return inParts("CSV", "row", rows)
}

func csvReader(content string, comma rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = comma, -1, true
	// Trimming would swallow the tabs around an empty cell.
	reader.TrimLeadingSpace = comma != '\t' && comma != ' '
	return reader
}

// separator returns the mark that divides the most rows, or zero if none divides half of them.
// A tie goes against the comma, which is also part of numbers and sentences.
func separator(sample string) rune {
	// A separating comma is one that neither prose nor a decimal number would have.
	separatingComma, decimalComma := regexp.MustCompile(`\D,\S|,[^\d\s]|,\d+,`), regexp.MustCompile(`\d,\d`)
	best, most := rune(0), 0
	for _, comma := range "\t;,|" {
		divided, rows := 0, 0
		for reader := csvReader(sample, comma); ; rows++ {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				break
			} else if len(cells) > 1 {
				divided++
			}
		}
		if comma == ',' && !separatingComma.MatchString(sample) && (best != 0 || divided < rows || decimalComma.MatchString(sample)) {
			continue
		}
		if divided > most && 2*divided >= rows {
			best, most = comma, divided
		}
	}
	return best
}

// csvRows numbers the rows as a spreadsheet would: a blank line counts, a line break in a cell does not.
func csvRows(content string, comma rune, lazyQuotes bool) ([]string, error) {
	reader := csvReader(content, comma)
	reader.LazyQuotes = lazyQuotes
	var rows []string
	for breaks := 0; ; {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		if row := sheetRow(strconv.Itoa(line-breaks), cells); row != "" {
			rows = append(append(rows, make([]string, line-breaks-1-len(rows))...), row)
		}
		for _, cell := range cells {
			breaks += strings.Count(cell, "\n")
		}
	}
}
