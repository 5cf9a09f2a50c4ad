package setup

import (
	"context"
	"strings"
	"time"
)

const checkTimeout = 20 * time.Second

// Token asks for a secret and has check name the account that it belongs to. The token is
// empty if the user skips it, and the account if the token is kept though the check failed.
func Token(ctx context.Context, t *Terminal, label, howToGet string,
	check func(ctx context.Context, token string) (account string, err error),
) (token, account string, err error) {
	t.Printf("\n%s\n", howToGet)
	for {
		if token, err = t.AskSecret(ctx, label+", or Enter to skip"); err != nil || token == "" {
			return "", "", err
		}
		limited, cancel := context.WithTimeout(ctx, checkTimeout)
		account, err = check(limited, token)
		cancel()
		if ctx.Err() != nil {
			return "", "", ctx.Err()
		}
		if err == nil {
			t.Printf("It works: %s.\n", account)
			return token, account, nil
		}
		t.Printf("Warning: the check failed: %s\n", strings.ReplaceAll(err.Error(), token, "[token]"))
		switch next, err := t.afterFailure(ctx); {
		case err != nil || next == skip:
			return "", "", err
		case next == saveAnyway:
			return token, "", nil
		}
	}
}

// What to do after a failed check, in the order of the options.
const (
	_ = iota // try again
	saveAnyway
	skip
)

func (t *Terminal) afterFailure(ctx context.Context) (int, error) {
	return t.Choose(ctx, "What now?", "Try again", "Save it anyway", "Skip for now")
}
