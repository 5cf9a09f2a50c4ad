package main

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"slices"

	"bridge/internal/redact"
)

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
