package office

import (
	"cmp"
	"encoding/csv"
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/text"
)

var (
	// csvOpening captures the sheet's name from a heading, and a separator that is declared.
	csvOpening = lazy.Regexp(`^(?:#+ +([^\n]+)\n+)?(?:` + "```" + `\w*\n)?(?:(?i:"?sep=)([^"\n])"?[,;\t ]*\n)?`)
	// countHeader is a header such as "# of items,Name", which is no heading.
	countHeader = lazy.Regexp(`^# [^\n]*(\t|[,;]\pL)`)
	// unevenCommas matches a row that has a space after its commas, except inside a number.
	unevenCommas = lazy.Regexp(`(?m)^(?:[^",\n]*, )+[^",\n]*\d,\d[^"\n]*$|^[^",\n]*\d,\d[^",\n]*(?:, [^",\n]*)+$`)
	// markdownRule is the line under a Markdown table's header.
	markdownRule = lazy.Regexp(`^[ :|]*-[-: ]*\|[-:| ]*$`)
)

// readCSV reads rows with any common separator, or in the form of a Markdown table. columns, if it is not zero,
// is how many cells a row is likely to have.
func readCSV(content string, columns int) (s sheet) {
	content = strings.Trim(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(content, "\ufeff")), " \n")
	opening := csvOpening().FindStringSubmatch(content)
	if countHeader().MatchString(content) {
		opening = make([]string, len(opening))
	}
	s.name, content = strings.TrimSpace(opening[1]), strings.TrimSuffix(content[len(opening[0]):], "\n```")
	separator := likeliestSeparator(content, columns)
	if opening[2] != "" {
		separator = []rune(opening[2])[0]
	}
	for _, record := range split(content, separator) {
		row := make([]cell, len(record))
		for i, field := range record {
			row[i].spans = []span{{text: strings.TrimSpace(field)}}
		}
		s.rows = append(s.rows, row)
	}
	if s.separator = separator; separator == ',' {
		s.unevenRow = unevenCommas().FindString(content)
	}
	return s
}

// likeliestSeparator returns the mark that divides the most rows, or zero if none divides the first or over half of them.
// A tie goes against the comma, which is also part of numbers and sentences.
func likeliestSeparator(content string, columns int) (best rune) {
	most := 0
	for _, separator := range "\t|;,，" {
		records, divided, fitting := split(content, separator), 0, 0
		for _, record := range records {
			// Under a header of one cell, "3,50" is a number.
			_, isNumber := readNumber(strings.Join(record, string(separator)), false)
			if len(record) > 1 && (!isNumber || cmp.Or(columns, len(records[0])) > 1) {
				divided++
			}
			if len(record) == columns {
				fitting++
			}
		}
		if divided > 0 && divided+fitting > most && (2*divided > len(records) || len(records[0]) > 1) {
			best, most = separator, divided+fitting
		}
	}
	return best
}

// checkCommas refuses a row that commas have cut into more cells than there are columns, or may have cut inside a number.
func (s sheet) checkCommas(columns int) error {
	for _, row := range s.rows {
		if s.separator == ',' && columns > 1 && len(row) > columns {
			written := strings.Join(textsOf(row), ",")
			return text.Errorf("the row %.80q has more cells than the header; put | between cells instead of commas", written)
		}
	}
	if s.unevenRow != "" {
		return text.Errorf("a comma in the row %.80q may be part of a number; put | between cells instead of commas", s.unevenRow)
	}
	return nil
}

// split takes quotes as plain text in content that is not sound CSV, since a stray one would swallow the rows after it.
func split(content string, separator rune) (records [][]string) {
	if separator == '|' {
		return splitAtBars(content)
	}
	if separator == 0 {
		separator = '\x1f'
	}
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	if all, err := reader.ReadAll(); err == nil {
		return all
	}
	for line := range strings.SplitSeq(content, "\n") {
		if strings.Contains(content, "\n") {
			records = append(records, split(line, separator)...)
		} else {
			records = append(records, strings.Split(line, string(separator)))
		}
	}
	return records
}

func splitAtBars(content string) (records [][]string) {
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if line == "" || len(records) == 1 && markdownRule().MatchString(line) {
			continue
		}
		if len(line) > 1 && line[0] == '|' && line[len(line)-1] == '|' {
			line = line[1 : len(line)-1]
		}
		records = append(records, cellsAtBars(line))
	}
	return records
}

// cellsAtBars divides a line at each bar that has no backslash before it.
func cellsAtBars(line string) (cells []string) {
	start := 0
	for at := range len(line) + 1 {
		if at == len(line) || line[at] == '|' && !strings.HasSuffix(line[:at], `\`) {
			cells, start = append(cells, strings.ReplaceAll(line[start:at], `\|`, "|")), at+1
		}
	}
	return cells
}
