package wire

import (
	"bytes"

	"bridge/llm"
)

const (
	// maxReply is several times what any model may write at once.
	maxReply = 2 << 20
	// bytesPerToken and imageBytes are for a call whose usage the server has not reported.
	bytesPerToken = 4
	imageBytes    = 1000 * bytesPerToken
)

var errEndless = &failure{fault: llm.Endless}

// limitedDecoder fails a reply that grows past maxReply.
type limitedDecoder struct{ Decoder }

func (b limitedDecoder) Event(data []byte) (last bool, err error) {
	last, err = b.Decoder.Event(data)
	if written, _ := b.Spent(); written > maxReply {
		return false, errEndless
	}
	return last, err
}

// promptTokens estimates a request's size. A long string with no space in it is an image.
func promptTokens(body []byte) int64 {
	var size int
	for piece := range bytes.SplitSeq(body, []byte(`"`)) {
		if len(piece) > imageBytes && !bytes.ContainsAny(piece, " \\") {
			piece = piece[:imageBytes]
		}
		size += len(piece)
	}
	return int64(size / bytesPerToken)
}
