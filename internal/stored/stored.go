// Package stored keeps settings in the database, encrypted with the key in the home folder.
package stored

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	"bridge/db"
	"bridge/internal/secrets"
)

// notePrefix starts the keys that are Bridge's own notes, not settings.
const notePrefix = "note."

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
	rows, err := database.ListSettings(ctx)
	if err != nil {
		return nil, err
	}
	s := &Store{db: database, box: box, values: map[string]string{}}
	for _, row := range rows {
		if s.values[row.Key], err = box.Unseal(row.Key, row.Sealed); err != nil {
			return nil, err
		}
	}
	return s, nil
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
