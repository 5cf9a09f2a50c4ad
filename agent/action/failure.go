package action

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"bridge/db"
	"bridge/internal/text"
	"bridge/work"
)

var errCrashed = text.Errorf("it crashed; the log has the place")

// Safely turns fn's panic into an error. The value is not logged, because it may quote a message.
func Safely(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("panic", "type", fmt.Sprintf("%T", p), "stack", string(debug.Stack()))
			err = errCrashed
		}
	}()
	return fn()
}

// IfMissing returns err, or instead if err is that a query found no row.
func IfMissing(err, instead error) error {
	if db.Missing(err) {
		return instead
	}
	return err
}

// Explain is [text.Explain] for an error that may be the database's own, whose words mean nothing
// to a person and may quote a row.
func Explain(say *text.Printer, err error) string {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return text.Explain(say, err)
	case refusal.Code == pgerrcode.DiskFull:
		return say.Sprintf("the database's disk is full; free some space, then try again")
	}
	slog.Error("the database refused a query", "code", refusal.Code, "table", refusal.TableName, "constraint", refusal.ConstraintName)
	return say.Sprintf("the database refused it; the log has the cause")
}

// maxFailures is how often one step may fail before it is given up.
const maxFailures = 5

// ShouldGiveUp reports whether a step that has just failed has failed often enough to give up.
func ShouldGiveUp(ctx context.Context, claim *work.Claim, err error) bool {
	return err != nil && ctx.Err() == nil && claim.Failures >= maxFailures-1
}
