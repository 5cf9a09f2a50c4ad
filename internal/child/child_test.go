package child

import (
	"io"
	"testing"
)

func TestLongOutputKeepsItsEndsAndNoHalfOfAWord(t *testing.T) {
	output := &Output{Keep: 8}
	for _, part := range []string{"one secret-a", " two ", "secret-b end"} {
		_, _ = io.WriteString(output, part)
	}
	if got := output.String(); got != "one [21 bytes are left out] end" {
		t.Fatal(got)
	}
}
