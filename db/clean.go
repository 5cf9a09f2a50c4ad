package db

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Clean returns text as PostgreSQL will store it: NUL and invalid UTF-8 become U+FFFD.
func Clean(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

func cleanArgs(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = Clean(text)
		}
	}
	return args
}

// cleaning cleans every string argument, so that no text can make a query fail for good.
type cleaning struct{ next DBTX }

func (c cleaning) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return c.next.Exec(ctx, sql, cleanArgs(args)...)
}

func (c cleaning) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return c.next.Query(ctx, sql, cleanArgs(args)...)
}

func (c cleaning) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return c.next.QueryRow(ctx, sql, cleanArgs(args)...)
}
