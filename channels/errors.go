package channels

import (
	"errors"
	"fmt"
	"time"

	"bridge/internal/backoff"
)

// Refused is a failure that trying again cannot mend.
type Refused struct {
	// Reason is fit to show to the owner: it holds no secret and no message text.
	Reason string
}

func (e *Refused) Error() string { return e.Reason }

// Throttled asks for no calls to that chat for a while.
type Throttled struct{ Wait time.Duration }

func (e *Throttled) Error() string { return fmt.Sprintf("rate limited for %s", e.Wait) }

// Moved says that the chat now has another id.
type Moved struct{ Chat string }

func (e *Moved) Error() string { return "the chat has moved to " + e.Chat }

// Refusal returns the refusal in err, or nil.
func Refusal(err error) *Refused {
	refused, _ := errors.AsType[*Refused](err)
	return refused
}

// Pause is how long to wait after a number of failures in a row, of which err is the last.
func Pause(err error, failures int) time.Duration {
	if throttled, ok := errors.AsType[*Throttled](err); ok {
		return throttled.Wait
	}
	return backoff.Delay(failures)
}
