package office

const cellLine = smallSize * leading

// setRow is a table's row whose cells are broken into lines.
type setRow struct {
	cells  []cell
	lines  [][]line
	widths []float64
	// height is in lines.
	height int
}

// table repeats the header on each page. A row is split only if it is too high for one.
func (t *typesetter) table(rows [][]cell) {
	const longestHeader = 8
	set := t.setRows(rows)
	header := set[0]
	t.makeRoom(float64(min(header.height, longestHeader)+2)*cellLine + 4*cellPadding)
	for n, row := range set {
		for done := 0; done < row.height; {
			fit := int((t.y - margin - 2*cellPadding) / cellLine)
			if fit < 1 || fit < row.height-done && float64(row.height)*cellLine < pageHeight/2 {
				t.newPage()
				if n > 0 && header.height <= longestHeader {
					t.drawRow(header, 0, header.height)
				}
				continue
			}
			end := min(done+fit, row.height)
			t.drawRow(row, done, end)
			done = end
		}
	}
	t.y -= paragraphGap
}

func (t *typesetter) setRows(rows [][]cell) []setRow {
	wanted, letters := make([]float64, len(rows[0])), make([][]line, len(rows))
	for n, row := range rows {
		for i, c := range row {
			letters[n] = append(letters[n], t.letters(c.spans))
			wanted[i] = max(wanted[i], letters[n][i].width()*smallSize+2*cellPadding+1)
		}
	}
	widths, set := columnWidths(wanted, textWidth), make([]setRow, len(rows))
	for n, row := range rows {
		set[n] = setRow{cells: row, widths: widths}
		for i := range row {
			lines := wrap(letters[n][i], (widths[i]-2*cellPadding)/smallSize)
			set[n].lines, set[n].height = append(set[n].lines, lines), max(set[n].height, len(lines))
		}
	}
	return set
}

// drawRow draws a range of a row's lines.
func (t *typesetter) drawRow(row setRow, from, to int) {
	x, height := margin, float64(to-from)*cellLine+2*cellPadding
	for i, lines := range row.lines {
		t.stroke(x, t.y, row.widths[i], height)
		for n := from; n < min(to, len(lines)); n++ {
			left, spare := x+cellPadding, row.widths[i]-2*cellPadding-lines[n].width()*smallSize
			switch row.cells[i].align {
			case "right":
				left += spare
			case "center":
				left += spare / 2
			}
			t.draw(lines[n], left, t.y-cellPadding-float64(n-from)*cellLine, smallSize)
		}
		x += row.widths[i]
	}
	t.y -= height
}
