package documents

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"
)

// longPDF has forty lines of text on each page.
func longPDF(_ testing.TB, pages int) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids strings.Builder
	for page := range pages {
		lines := strings.Repeat(fmt.Sprintf("(Row %d of the orchard was pruned in March and watered daily until the harvest.)' ", page+1), 40)
		stream := "BT /F 11 Tf 16 TL 50 780 Td " + lines + "ET"
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(stream), stream))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", pages, kids.String())
	file, index := bytes.NewBufferString("%PDF-1.4\n"), bytes.NewBufferString("0000000000 65535 f \n")
	for i, object := range objects {
		fmt.Fprintf(index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file.Bytes(), "xref\n0 %[1]d\n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, index, file.Len())
}

func longCSV(_ testing.TB, rows int) (file []byte) {
	for row := range rows {
		file = fmt.Appendf(file, "%d;Tree %[1]d;3,50;apple\n", row+1)
	}
	return file
}

// BenchmarkScale times one worker that extracts a whole file, beside one with a tenth of it.
func BenchmarkScale(b *testing.B) {
	for _, c := range []struct {
		name  string
		parts int
		build func(testing.TB, int) []byte
	}{{"a.pdf", 300, longPDF}, {"a.xlsx", 100_000, longSheet}, {"a.csv", 100_000, longCSV}} {
		b.Run(c.name, func(b *testing.B) {
			req := requestFor(input{Path: c.name})
			req.PageBytes = 1 << 30
			timed := func(content []byte, parts int) time.Duration {
				start := time.Now()
				got, err := Parser.Ask(b.Context(), content, req)
				if err != nil || !strings.Contains(got, fmt.Sprintf("1-%d of %[1]d]", parts)) {
					b.Fatalf("%.80s, %v", got, err)
				}
				return time.Since(start)
			}
			tenth, whole := c.build(b, c.parts/10), c.build(b, c.parts)
			first := timed(tenth, c.parts/10)
			var short, long time.Duration
			for b.Loop() {
				short += timed(tenth, c.parts/10)
				long += timed(whole, c.parts)
			}
			b.ReportMetric(first.Seconds(), "s/first")
			b.ReportMetric(short.Seconds()/float64(b.N), "s/tenth")
			b.ReportMetric(long.Seconds()/float64(b.N), "s/whole")
			b.ReportMetric(float64(long)/float64(short), "ratio")
		})
	}
}
