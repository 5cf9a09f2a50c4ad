// Package settingstore keeps settings in the database, encrypted.
package settingstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bridge/config"
	"bridge/db"
	"bridge/internal/secrets"
	"bridge/internal/text"
)

// notePrefix starts the keys that are Bridge's own notes, not settings.
const notePrefix = "note."

// ServerVariables names the note that lists the variables of the last server to start, each as "NAME=".
const ServerVariables = "variables"

// Changes is the PostgreSQL channel that is notified when a change of the stored settings commits.
const Changes = "settings"

func announce(ctx context.Context, tx *db.Tx) error {
	return tx.Notify(ctx, Changes)
}

// Version changes whenever a stored setting does.
func Version(ctx context.Context, q *db.Queries) (string, error) {
	return q.DigestSettings(ctx, notePrefix)
}

// FirstTime reports whether this is the first call with a name to be committed.
func FirstTime(ctx context.Context, q *db.Queries, name string) (bool, error) {
	added, err := q.AddMark(ctx, notePrefix+name)
	return added > 0, err
}

// Store is the encrypted store as it was when it was read.
type Store struct {
	db     *db.DB
	box    *secrets.Box
	values map[string]string
}

// Open reads and decrypts all that is stored.
func Open(ctx context.Context, database *db.DB, home string) (*Store, error) {
	box, err := secrets.Open(home)
	if err != nil {
		return nil, err
	}
	return (&Store{db: database, box: box}).Reread(ctx, database.Queries)
}

// Reread returns the store as it is now. It leaves out a note that another key has sealed.
func (s *Store) Reread(ctx context.Context, q *db.Queries) (*Store, error) {
	rows, err := q.ListSettings(ctx)
	if err != nil {
		return nil, err
	}
	now := &Store{db: s.db, box: s.box, values: map[string]string{}}
	var closed []string
	for _, row := range rows {
		if value, failure := s.box.Unseal(row.Key, row.Sealed); failure == nil {
			now.values[row.Key] = value
		} else if !strings.HasPrefix(row.Key, notePrefix) && !strings.Contains(row.Key, config.TiedTo) {
			closed = append(closed, row.Key)
			err = failure
		}
	}
	if err != nil {
		return nil, text.Errorf("%w, or run `bridge secret rm %s` and set those again", err, strings.Join(closed, " "))
	}
	return now, nil
}

// CheckKey fails if a box does not open what is stored.
func CheckKey(ctx context.Context, q *db.Queries, box *secrets.Box) error {
	_, err := (&Store{box: box}).Reread(ctx, q)
	return err
}

// Box returns what encrypts and decrypts with the store's key.
func (s *Store) Box() *secrets.Box { return s.box }

// Settings returns the stored settings by dotted key.
func (s *Store) Settings() map[string]string {
	settings := maps.Clone(s.values)
	maps.DeleteFunc(settings, func(key, _ string) bool { return strings.HasPrefix(key, notePrefix) })
	return settings
}

// Put stores settings in place of a section or a key, for whoever reads the store next. It leaves out
// empty settings. The setting that ties a secret to its server is stored even if empty, which means the default server.
func (s *Store) Put(ctx context.Context, tx *db.Tx, name string, settings map[string]string) error {
	if err := tx.DeleteSettings(ctx, name); err != nil {
		return err
	}
	for key, value := range settings {
		if value == "" && !strings.Contains(key, config.TiedTo) {
			continue
		}
		if err := tx.SaveSetting(ctx, key, s.box.Seal(key, value)); err != nil {
			return err
		}
	}
	return announce(ctx, tx)
}

// Replace is Put in a transaction of its own.
func (s *Store) Replace(ctx context.Context, name string, settings map[string]string) error {
	return s.db.InTx(ctx, func(tx *db.Tx) error { return s.Put(ctx, tx, name, settings) })
}

// Remove removes all of the keys or none. It works when the store cannot be read.
func Remove(ctx context.Context, database *db.DB, keys []string) error {
	return database.InTx(ctx, func(tx *db.Tx) error {
		rows, err := tx.ListSettings(ctx)
		if err != nil {
			return err
		}
		for _, key := range keys {
			key = strings.ToLower(key)
			if !slices.ContainsFunc(rows, func(row db.Setting) bool { return row.Key == key }) {
				return text.Errorf("%s is not stored, so nothing was removed; if it is set, that is in bridge.toml or a BRIDGE_ variable", key)
			}
			if err := tx.DeleteSettings(ctx, key); err != nil {
				return err
			}
		}
		return announce(ctx, tx)
	})
}

// Note returns a note as it was at the start, or "".
func (s *Store) Note(name string) string { return s.values[notePrefix+name] }

// SaveNote stores a note for later starts. It is safe for concurrent use.
func (s *Store) SaveNote(ctx context.Context, name, value string) error {
	return s.db.SaveSetting(ctx, notePrefix+name, s.box.Seal(notePrefix+name, value))
}

// Rotated returns a mail account with its latest OAuth refresh token, and what stores the next.
// A newly configured token has no successor.
func (s *Store) Rotated(account config.Email) (_ config.Email, save func(context.Context, string) error) {
	note := fmt.Sprintf("successor.%x", sha256.Sum256([]byte(account.OAuthRefreshToken)))
	account.OAuthRefreshToken = cmp.Or(s.Note(note), account.OAuthRefreshToken)
	return account, func(ctx context.Context, token string) error { return s.SaveNote(ctx, note, token) }
}
