package channels

import (
	"fmt"
	"time"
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
