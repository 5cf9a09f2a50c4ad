package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"bridge/config"
	"bridge/internal/text"
	"bridge/voice"
)

func transcribeCommand() *cobra.Command {
	var language string
	cmd := &cobra.Command{
		Use: "transcribe FILE...", Short: "Print each file's transcript on a line", Args: cobra.MinimumNArgs(1),
		Long:    "Print each file's transcript on a line. The line of a file that is silent or cannot be read is empty, and the reason goes to standard error.",
		Example: "  bridge transcribe note.oga",
		RunE: func(cmd *cobra.Command, names []string) error {
			if language = strings.ToLower(language); language != "" && !voice.KnownLanguage(language) {
				return text.Errorf("--language %q is not known; give a two-letter code, such as en", language)
			}
			return transcribe(cmd.Context(), names, language)
		},
	}
	cmd.Flags().StringVarP(&language, "language", "l", "", "the spoken language, such as en; detected if not given")
	return cmd
}

// transcribe needs no database, as setup stores no voice settings.
func transcribe(ctx context.Context, names []string, language string) (failed error) {
	settings, err := config.Load(os.Environ(), nil)
	if err != nil {
		return err
	}
	transcriber, release, err := newTranscriber(settings)
	if err != nil {
		return err
	}
	defer release()
	transcriber.Warm()
	for _, name := range names {
		heard, err := transcribeFile(ctx, transcriber, name, language)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, voice.ErrSilence):
			fmt.Fprintf(os.Stderr, "bridge: %s: I heard nothing\n", name)
		case err != nil:
			fmt.Fprintf(os.Stderr, "bridge: %s: %v\n", name, err)
			failed = errReported
		}
		fmt.Println(strings.Join(strings.Fields(heard), " "))
	}
	return failed
}

func transcribeFile(ctx context.Context, transcriber voice.Transcriber, name, language string) (string, error) {
	info, err := os.Stat(name)
	if err != nil {
		return "", errors.Unwrap(err)
	} else if !info.Mode().IsRegular() {
		return "", text.Errorf("it is not a file; save the audio to one")
	}
	file, err := os.Open(name)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	var bar progressBar
	defer bar.end()
	return transcriber.Transcribe(ctx, voice.Note{Audio: io.NewSectionReader(file, 0, info.Size()), Language: language, Fetching: bar.show})
}

// progressBar shows a download on standard error: redrawn at a terminal, else one line a step.
type progressBar struct {
	mu      sync.Mutex
	what    string
	percent int64
}

func (b *progressBar) show(p voice.Progress) {
	const width = 25
	b.mu.Lock()
	defer b.mu.Unlock()
	percent := min(100*p.Done/max(p.Total, 1), 100)
	switch {
	case !isTerminal(os.Stderr) && p.What != b.what:
		fmt.Fprintf(os.Stderr, "%s (%d MB)\n", p.What, p.Total/1e6)
	case isTerminal(os.Stderr) && (p.What != b.what || percent != b.percent):
		filled := int(percent) * width / 100
		fmt.Fprintf(os.Stderr, "\r\x1b[K%s [%s%s] %d%% of %d MB", p.What, strings.Repeat("#", filled), strings.Repeat("-", width-filled), percent, p.Total/1e6)
	}
	b.what, b.percent = p.What, percent
}

func (b *progressBar) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.what != "" && isTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
