// Package paging reads the query of a web page that shows a list, and cuts the list to one page.
package paging

import (
	"cmp"
	"net/url"
	"strconv"
)

// Number returns a number from the query, or otherwise if that is missing or zero.
func Number(query url.Values, name string, otherwise int64) int64 {
	n, _ := strconv.ParseInt(query.Get(name), 10, 64)
	return cmp.Or(n, otherwise)
}

// MaxWords is the length of the longest search, in bytes.
const MaxWords = 200

// Cut takes up to size+1 rows. It returns at most size of them, and the id of the one left over, or zero.
func Cut[T any](rows []T, size int, id func(T) int64) (_ []T, next int64) {
	if len(rows) > size {
		return rows[:size], id(rows[size])
	}
	return rows, 0
}
