// Package stored keeps settings in the database, encrypted.
package stored

import (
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

// Version changes whenever a stored setting does.
func Version(ctx context.Context, q *db.Queries) (string, error) {
	rows, err := q.ListSettings(ctx)
	var sealed []string
	for _, row := range rows {
		if !strings.HasPrefix(row.Key, notePrefix) {
			sealed = append(sealed, string(row.Sealed))
		}
	}
	slices.Sort(sealed)
	return strings.Join(sealed, ""), err
}

// Store is the encrypted store as it was when opened, with its own changes since.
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
			closed, err = append(closed, row.Key), failure
		}
	}
	if err != nil {
		return nil, text.Errorf("%w, or run `bridge secret rm %s` and set those again", err, strings.Join(closed, " "))
	}
	return now, nil
}

// Box returns the store's box.
func (s *Store) Box() *secrets.Box { return s.box }

// Put stores one setting in a transaction, for whoever reads the store next. An empty value removes it.
func (s *Store) Put(ctx context.Context, tx *db.Tx, key, value string) error {
	if value == "" {
		return tx.DeleteSettings(ctx, key) // no setting's key begins with another's
	}
	return tx.SaveSetting(ctx, key, s.box.Seal(key, value))
}

// Settings returns the stored settings by dotted key.
func (s *Store) Settings() map[string]string {
	settings := maps.Clone(s.values)
	maps.DeleteFunc(settings, func(key, _ string) bool { return strings.HasPrefix(key, notePrefix) })
	return settings
}

// Replace stores settings in place of all whose keys start with prefix.
func (s *Store) Replace(ctx context.Context, prefix string, settings map[string]string) error {
	err := s.db.InTx(ctx, func(tx *db.Tx) error {
		if err := tx.DeleteSettings(ctx, prefix); err != nil {
			return err
		}
		for key, value := range settings {
			if err := tx.SaveSetting(ctx, key, s.box.Seal(key, value)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		maps.DeleteFunc(s.values, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
		maps.Copy(s.values, settings)
	}
	return err
}

// Note returns a note as it was at the start, or "".
func (s *Store) Note(name string) string { return s.values[notePrefix+name] }

// SaveNote stores a note for later starts. It is safe for concurrent use.
func (s *Store) SaveNote(ctx context.Context, name, value string) error {
	return s.db.SaveSetting(ctx, notePrefix+name, s.box.Seal(notePrefix+name, value))
}

// Successor names the note that holds what a provider has replaced a configured token with. A
// newly configured token has no successor.
func Successor(token string) string { return fmt.Sprintf("successor.%x", sha256.Sum256([]byte(token))) }
