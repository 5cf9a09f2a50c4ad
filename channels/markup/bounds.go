package markup

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// The parser takes quadratic time on some input. Past these bounds, markup stays text.
const (
	maxDepth = 24   // of blocks within blocks; a list and its item are one each
	maxMarks = 1000 // of inline marks in one paragraph
)

// depthLimit opens no quote or list below maxDepth.
type depthLimit struct{ parser.BlockParser }

func withDepthLimit(parsers []util.PrioritizedValue) []util.PrioritizedValue {
	for i, p := range parsers {
		if p.Value == parser.NewBlockquoteParser() || p.Value == parser.NewListParser() {
			parsers[i].Value = depthLimit{p.Value.(parser.BlockParser)}
		}
	}
	return parsers
}

func (d depthLimit) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth && parent.Kind() != ast.KindList {
		return nil, parser.NoChildren
	}
	return d.BlockParser.Open(parent, reader, pc)
}

// markLimit sees each inline mark first, and takes those past maxMarks as text.
type markLimit struct{}

type markCount struct {
	block ast.Node
	marks int
}

var markCountKey = parser.NewContextKey()

func (markLimit) Trigger() []byte { return []byte("*_~`[]!<") }

func (markLimit) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	count, _ := pc.Get(markCountKey).(*markCount)
	if count == nil || count.block != block {
		count = &markCount{block: block}
		pc.Set(markCountKey, count)
	}
	count.marks++
	if count.marks <= maxMarks {
		return nil
	}
	line, segment := reader.PeekLine()
	n := len(bytes.TrimRight(line, " \\\n"))
	reader.Advance(n)
	return ast.NewTextSegment(segment.WithStop(segment.Start + n))
}

// regularTables leaves a table as text if the parser would drop the end of a long row, or
// invent more cells than the table has bytes.
type regularTables struct{ parser.ParagraphTransformer }

func (r regularTables) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines := node.Lines()
	columns, size := 0, 0
	for i := range lines.Len() {
		segment := lines.At(i)
		line := bytes.TrimSpace(segment.Value(reader.Source()))
		size += len(line)
		inner := bytes.TrimSuffix(bytes.TrimPrefix(line, []byte("|")), []byte("|"))
		cells := 1 + bytes.Count(inner, []byte("|")) - bytes.Count(inner, []byte(`\|`))
		if columns > 0 && cells > columns {
			return
		}
		if i > 0 && columns == 0 && bytes.Contains(line, []byte("-")) && len(bytes.Trim(line, "|-: \t")) == 0 {
			columns = cells
		}
	}
	if columns > 0 && columns*lines.Len() <= size {
		r.ParagraphTransformer.Transform(node, reader, pc)
	}
}
