package mailio

import (
	"bytes"
	"io"
	"mime"
	"net/mail"
	"slices"
	"strings"
	"time"
)

// Header is a mail's header fields in their order, which tells what a receiver added from
// what a sender wrote.
type Header []Field

// Field is one header field, unfolded but not decoded.
type Field struct{ Name, Value string }

// Is reports whether the field has this name.
func (f Field) Is(name string) bool { return strings.EqualFold(f.Name, name) }

// SplitHeader divides a mail into its header and its body. It finds the same fields as the
// DKIM verifier does, so that no field can be signed for one and unsigned for the other.
func SplitHeader(raw []byte) (Header, []byte) {
	var fields [][]byte
	for len(raw) > 0 {
		var line []byte
		line, raw, _ = bytes.Cut(raw, []byte("\n"))
		line = bytes.TrimSuffix(line, []byte("\r"))
		if len(line) == 0 {
			break
		}
		if len(fields) == 0 || line[0] != ' ' && line[0] != '\t' {
			fields = append(fields, nil)
		}
		fields[len(fields)-1] = append(fields[len(fields)-1], line...)
	}
	var header Header
	for _, field := range fields {
		name, value, _ := strings.Cut(string(field), ":")
		header = append(header, Field{strings.TrimSpace(name), strings.TrimSpace(value)})
	}
	return header, raw
}

// All returns the value of every field with this name, from the top.
func (h Header) All(name string) []string {
	var values []string
	for _, field := range h {
		if field.Is(name) {
			values = append(values, field.Value)
		}
	}
	return values
}

// Has reports whether there is a field with any of these names.
func (h Header) Has(names ...string) bool {
	return slices.ContainsFunc(h, func(f Field) bool { return slices.ContainsFunc(names, f.Is) })
}

// Get returns the first value with this name, or "".
func (h Header) Get(name string) string {
	if values := h.All(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Text returns a field as a mail client shows it: decoded, and on one line.
func (h Header) Text(name string) string { return decodeWords(h.Get(name)) }

func decodeWords(value string) string {
	text, _ := wordDecoder.DecodeHeader(value) // it takes every charset
	return oneLine(text)
}

// wordDecoder passes an unknown charset through, so that a name cannot hide its address.
var wordDecoder = &mime.WordDecoder{
	CharsetReader: func(charset string, input io.Reader) (io.Reader, error) {
		text, err := io.ReadAll(input)
		return bytes.NewReader(toUTF8(charset, text)), err
	},
}

// Addresses returns the addresses in a field, or none if it is malformed.
func (h Header) Addresses(name string) []*mail.Address {
	parser := mail.AddressParser{WordDecoder: wordDecoder}
	addresses, _ := parser.ParseList(strings.ToValidUTF8(h.Get(name), "\uFFFD"))
	for _, address := range addresses {
		address.Name = oneLine(address.Name)
	}
	return addresses
}

// Date returns when the mail says that it was written. White space plays no part, since it can
// be changed without breaking a signature.
func (h Header) Date() (written time.Time, ok bool) {
	written, err := mail.ParseDate(oneLine(h.Get("Date")))
	return written, err == nil
}

// IDs returns the message ids in a field, without their brackets.
func (h Header) IDs(name string) []string {
	var ids []string
	for _, rest := range strings.Split(h.Get(name), "<")[1:] {
		id, _, closed := strings.Cut(rest, ">")
		if closed && id != "" && len(id) <= 250 && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
			ids = append(ids, id)
		}
	}
	return ids
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "", "\uFEFF", "")

// clean makes text fit to store: valid UTF-8 with no NUL, and Unix line ends.
func clean(text string) string { return lineEnds.Replace(strings.ToValidUTF8(text, "\uFFFD")) }

func oneLine(text string) string { return strings.Join(strings.Fields(clean(text)), " ") }
