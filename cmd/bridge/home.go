package main

import (
	"cmp"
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
	"bridge/db/settingstore"
	"bridge/internal/progress"
	"bridge/internal/redact"
	"bridge/internal/text"
)

// home is an open Bridge home: its settings and its database.
type home struct {
	config.Config
	db    *db.DB
	store *settingstore.Store
	// version is that of the stored settings when they were read.
	version string
	log     logging
	closers []func()
}

// clone returns a home on the same database that has its own settings and closers.
func (h *home) clone() *home {
	clone := *h
	clone.closers = nil
	return &clone
}

// open reads the settings, the stored ones included. Even if it fails, h has to be closed.
func (h *home) open(ctx context.Context) error {
	if err := h.connect(ctx); err != nil {
		return err
	}
	return h.load(ctx)
}

// read takes the settings from the file and the environment, over the stored ones if any.
func (h *home) read(stored map[string]string) error {
	settings, err := config.Load(os.Environ(), stored)
	if err == nil {
		h.Config = settings
		h.applyLog()
	}
	return badSettings(err)
}

// connect opens the database, and reads nothing that is stored in it.
func (h *home) connect(ctx context.Context) error {
	if err := h.read(nil); err != nil {
		return err
	}
	url, err := h.databaseURL(ctx)
	if err != nil {
		return err
	}
	if h.db, err = db.Open(ctx, url); err != nil {
		return h.withoutSecrets(ctx, err)
	}
	h.onClose(h.db.Close)
	return h.db.EnsureOwner(ctx)
}

// withoutSecrets takes the secrets out of a library's error.
func (h *home) withoutSecrets(ctx context.Context, err error) error {
	return errors.Join(ctx.Err(), errors.New(redact.Strict(h.Secrets()).Known(text.Explain(say, err))))
}

// databaseURL returns database.url if it is set. Otherwise it starts the home's own server, which runs until h is closed.
func (h *home) databaseURL(ctx context.Context) (string, error) {
	if err := os.MkdirAll(h.Home, 0o700); err != nil {
		return "", text.Errorf("%w; set BRIDGE_HOME to a folder that you can write", err)
	}
	if h.Database.URL != "" {
		return h.Database.URL, nil
	}
	end := progress.Start(say.Sprintf("Starting PostgreSQL"))
	server, err := local.Attach(ctx, h.Home)
	end()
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
	if h.version, err = settingstore.Version(ctx, h.db.Queries); err != nil {
		return err
	}
	if h.store, err = settingstore.Open(ctx, h.db, h.Home); err != nil {
		return err
	}
	return h.read(h.store.Settings())
}

// vet returns an error if no instance can be built from these settings. It starts nothing.
func (h *home) vet(settings config.Config) error {
	trial := &home{Config: settings, db: h.db, store: h.store}
	defer trial.close()
	if _, err := trial.openChannels(); err != nil {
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

type logging struct {
	// to is standard error if nil.
	to io.Writer
	// served is set for a server. Any other command logs only warnings and errors, unless the level is debug.
	served bool
	// secrets also holds those of earlier settings, which unfinished work may still use.
	secrets []string
}

// applyLog sets up the log by the settings, and keeps their secrets out of it.
func (h *home) applyLog() {
	var level slog.Level
	_ = level.UnmarshalText([]byte(h.Log.Level)) // Package config has checked it.
	if level > slog.LevelDebug && !h.log.served {
		level = max(level, slog.LevelWarn)
	}
	h.log.secrets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.log.secrets, h.Secrets()))))
	to := redactingWriter{cmp.Or[io.Writer](h.log.to, os.Stderr), redact.Strict(h.log.secrets)}
	slog.SetDefault(slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{Level: level})))
}

type redactingWriter struct {
	to      io.Writer
	secrets *redact.Redactor
}

func (s redactingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(s.to, s.secrets.Text(string(line)))
	return len(line), err
}
