// Package secrets encrypts the secrets that Bridge stores.
package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bridge/internal/disk"
	"bridge/internal/text"
)

const (
	keyFile     = "secret.key"
	keyVariable = "BRIDGE_SECRET_KEY"
	keySize     = 32
)

// Box seals and unseals with the key of one home. It is safe for concurrent use.
type Box struct {
	aead   cipher.AEAD
	source string
}

// OpenExisting is Open, but never makes a key.
func OpenExisting(home string) (*Box, error) {
	path := filepath.Join(home, keyFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && os.Getenv(keyVariable) == "" {
		return nil, text.Errorf("there is no secret key; bring back %s, or set %s as it is for the server", path, keyVariable)
	}
	return Open(home)
}

// Open takes the key from BRIDGE_SECRET_KEY, or else from the home's file.
func Open(home string) (*Box, error) {
	source, read := filepath.Join(home, keyFile), readKey
	if os.Getenv(keyVariable) != "" {
		source, read = keyVariable, keyFromVariable
	}
	key, err := read(source)
	if err != nil {
		return nil, err
	}
	block, _ := aes.NewCipher(key) // It refuses only a key of the wrong size, which both readers rule out.
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return &Box{aead: aead, source: source}, nil
}

// keyFromVariable takes the content of a key file, or any other random text that is long enough.
func keyFromVariable(name string) ([]byte, error) {
	content := strings.TrimSpace(os.Getenv(name))
	if len(content) < keySize {
		return nil, text.Errorf("%s needs at least %d characters; make one with `openssl rand -hex 32`", name, keySize)
	}
	if key, err := hex.DecodeString(content); err == nil && len(key) == keySize {
		return key, nil
	}
	return new(sha256.Sum256([]byte(content)))[:], nil
}

// readKey creates the file at the first use. A damaged one is never replaced.
func readKey(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := createKey(path); err != nil {
			return nil, text.Errorf("create the secret key: %w", err)
		}
		content, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, text.Errorf("read the secret key: %w", err)
	}
	key, err := hex.DecodeString(strings.Trim(string(content), "\ufeff \t\r\n"))
	if err != nil || len(key) != keySize {
		return nil, text.Errorf("the secret key in %s is damaged; restore the file from a copy, "+
			"or delete it and enter the secrets again", path)
	}
	return key, nil
}

// createKey writes a temporary file and links it into place. A link never replaces a file, so the first process wins.
func createKey(path string) error {
	home := filepath.Dir(path)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(home, keyFile+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	key := make([]byte, keySize)
	rand.Read(key)
	_, err = fmt.Fprintf(draft, "%x\n", key)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return disk.Sync(home)
}

// Seal encrypts a value so that it opens only under the same name.
func (b *Box) Seal(name, value string) []byte { return b.SealBytes(name, []byte(value)) }

// SealBytes is Seal for a value that is too large to copy.
func (b *Box) SealBytes(name string, value []byte) []byte {
	return b.aead.Seal(nil, nil, value, []byte(name))
}

// Unseal returns the value that Seal was given.
func (b *Box) Unseal(name string, sealed []byte) (string, error) {
	value, err := b.UnsealBytes(name, sealed)
	return string(value), err
}

// UnsealBytes is Unseal for a value that is too large to copy.
func (b *Box) UnsealBytes(name string, sealed []byte) ([]byte, error) {
	value, err := b.aead.Open(nil, nil, sealed, []byte(name))
	if err != nil {
		return nil, text.Errorf("the stored %s does not open with the key in %s; "+
			"bring back the key that it was saved with", name, b.source)
	}
	return value, nil
}
