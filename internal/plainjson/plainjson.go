// Package plainjson writes JSON for a model to read. Unlike [json.Marshal], it does not escape <, > and &.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal returns the JSON of a value, on one line.
func Marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// String is [Marshal] for a value that cannot fail to encode, such as a string.
func String[T any](value T) string {
	encoded, _ := Marshal(value)
	return string(encoded)
}
