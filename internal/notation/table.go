package notation

import "strings"

// These fill a cell that is merged with its neighbour.
const (
	MergedLeft = "←"
	MergedUp   = "↑"
)

var cellEscapes = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>")

// TableRow keeps each cell in its column, whatever it holds.
func TableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + cellEscapes.Replace(strings.TrimSpace(cell)) + " ")
	}
	return row.String() + "|\n"
}
