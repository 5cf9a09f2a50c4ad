package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"bridge/config"
	"bridge/db"
	"bridge/db/local"
	"bridge/internal/redact"
	"bridge/internal/stored"
	"bridge/internal/text"
)

// home is an open Bridge home: its settings and its database.
type home struct {
	config.Config
	db    *db.DB
	store *stored.Store
	// version is that of the stored settings when they were read.
	version string
	log     logging
	closers []func()
}

type logging struct {
	to    io.Writer
	floor slog.Level
	// secrets holds the earlier ones too, which work that is draining still uses.
	secrets []string
}

// fork returns a home on the same database that has its own settings and closers.
func (h *home) fork() *home {
	fork := *h
	fork.closers = nil
	return &fork
}

func openHome(ctx context.Context) (*home, error) {
	h := &home{}
	if err := h.open(ctx); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *home) open(ctx context.Context) error {
	if err := h.connect(ctx); err != nil {
		return err
	}
	if err := h.load(ctx); err != nil {
		return err
	}
	h.logTo(os.Stderr, slog.LevelWarn)
	return nil
}

// connect opens the database, and reads nothing that is stored in it.
func (h *home) connect(ctx context.Context) (err error) {
	if h.Config, err = config.Load(os.Environ(), nil); err != nil {
		return err
	}
	h.logTo(os.Stderr, slog.LevelWarn)
	url, err := h.databaseURL(ctx)
	if err != nil {
		return err
	}
	if h.db, err = db.Open(ctx, url); err != nil {
		return errors.New(redact.Strict(h.Secrets()).Known(err.Error()))
	}
	h.onClose(h.db.Close)
	return h.db.EnsureOwner(ctx)
}

// databaseURL is the setting, or else that of the home's own server, which runs until close.
func (h *home) databaseURL(ctx context.Context) (string, error) {
	if err := os.MkdirAll(h.Home, 0o700); err != nil {
		return "", text.Errorf("%w; set BRIDGE_HOME to a folder that you can write", err)
	}
	if h.Database.URL != "" {
		return h.Database.URL, nil
	}
	server, err := local.Attach(ctx, h.Home)
	if err != nil {
		return "", err
	}
	h.onClose(func() {
		if err := server.Close(); err != nil {
			slog.Warn("PostgreSQL did not stop cleanly", "error", err)
		}
	})
	return server.URL(), nil
}

// load reads the store and the settings.
func (h *home) load(ctx context.Context) (err error) {
	if h.version, err = stored.Version(ctx, h.db.Queries); err != nil {
		return err
	}
	if h.store, err = stored.Open(ctx, h.db, h.Home); err != nil {
		return err
	}
	return h.reload()
}

// reload reads the settings again, with the stored ones.
func (h *home) reload() error {
	settings, err := config.Load(os.Environ(), h.store.Settings())
	if err == nil {
		h.Config = settings
	}
	return err
}

// vet reports settings from which an instance cannot be made. It starts nothing.
func (h *home) vet(settings config.Config) error {
	trial := &home{Config: settings, db: h.db, store: h.store}
	defer trial.close()
	if _, err := trial.adapters(); err != nil {
		return err
	}
	_, err := trial.newInstance(true)
	return err
}

func (h *home) onClose(fn func()) { h.closers = append(h.closers, fn) }

func (h *home) close() {
	for _, fn := range slices.Backward(h.closers) {
		fn()
	}
}

// logTo sends the log, without secrets, to w. Below floor it shows only what was asked for by
// setting the level to debug.
func (h *home) logTo(w io.Writer, floor slog.Level) {
	var level slog.Level
	_ = level.UnmarshalText([]byte(h.Log.Level)) // config has checked it
	if level > slog.LevelDebug {
		level = max(level, floor)
	}
	h.log = logging{w, floor, slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.log.secrets, h.Secrets()))))}
	slog.SetDefault(slog.New(slog.NewTextHandler(scrubbing{w, redact.Strict(h.log.secrets)}, &slog.HandlerOptions{Level: level})))
}

type scrubbing struct {
	to      io.Writer
	secrets *redact.Redactor
}

func (s scrubbing) Write(line []byte) (int, error) {
	_, err := io.WriteString(s.to, s.secrets.Text(string(line)))
	return len(line), err
}

// firstTerminal is the channel of a terminal that is the only one.
const firstTerminal = "terminal-1"

// claimTerminal returns a channel name that no other terminal on this home is using, so that
// each gets its own replies, and a later one continues the dialog.
func (h *home) claimTerminal() (string, error) {
	for n := 1; ; n++ {
		name := fmt.Sprint("terminal-", n)
		lock := flock.New(filepath.Join(h.Home, "."+name+".lock"))
		if locked, err := lock.TryLock(); err != nil || locked {
			h.onClose(func() { lock.Close() })
			return name, err
		}
	}
}
