// Package docpart names a part of a document, for the tools that read one.
package docpart

// Range is a part of a document. Its zero value is the start.
type Range struct {
	From   int    `json:"from,omitempty" jsonschema:"first page, row or line"`
	To     int    `json:"to,omitempty" jsonschema:"last one"`
	Sheet  string `json:"sheet,omitempty"`
	Offset int    `json:"offset,omitempty" jsonschema:"only as a result says"`
}
