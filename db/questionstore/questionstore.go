// Package questionstore keeps the question that Bridge has asked in a chat, and the commands that it has
// put off until the answer.
package questionstore

import (
	"context"
	"slices"
	"strings"

	"bridge/db"
)

const (
	// Again starts the command that takes a stopped turn up again. Its last message and the awaited command follow.
	Again = "/again "
	// separator stands between the commands that are put off.
	separator = "\x1e"
)

// WaitsFor reports whether a chat's question, and what was put off for it, are a person's.
func WaitsFor(chat db.Chat, person int64) bool {
	return chat.AwaitedFrom != nil && *chat.AwaitedFrom == person
}

func deferred(chat db.Chat, person int64) []string {
	if chat.Deferred == "" || !WaitsFor(chat, person) {
		return nil
	}
	return strings.Split(chat.Deferred, separator)
}

// Ask has a chat wait for the rest of a command, and puts off another, if there is one. That replaces the
// same command, and a turn replaces an earlier turn, which its history holds.
func Ask(ctx context.Context, tx *db.Tx, chat db.Chat, person int64, awaited, then string) error {
	isTurn := func(line string) bool { return strings.HasPrefix(line, Again) }
	lines := slices.DeleteFunc(deferred(chat, person), func(line string) bool { return line == then || isTurn(line) && isTurn(then) })
	if then != "" {
		lines = append(lines, strings.ReplaceAll(then, separator, " "))
	}
	return tx.Await(ctx, db.AwaitParams{ID: chat.ID, Awaited: awaited, Deferred: strings.Join(lines, separator), AwaitedFrom: &person})
}

// Submit puts a person's command in a chat's line.
type Submit func(ctx context.Context, tx *db.Tx, chat, person int64, line string) error

// Resume ends the question to a person, and submits what was put off. It reports whether there was any.
func Resume(ctx context.Context, tx *db.Tx, chat db.Chat, person int64, submit Submit) (bool, error) {
	if !WaitsFor(chat, person) {
		return false, nil
	}
	for _, line := range deferred(chat, person) {
		if err := submit(ctx, tx, chat.ID, person, line); err != nil {
			return false, err
		}
	}
	return chat.Deferred != "", tx.Await(ctx, db.AwaitParams{ID: chat.ID})
}
