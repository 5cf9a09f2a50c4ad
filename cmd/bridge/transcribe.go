package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"bridge/config"
	"bridge/internal/progress"
	"bridge/internal/text"
	"bridge/voice"
)

func transcribeCommand() *cobra.Command {
	var language string
	cmd := &cobra.Command{
		Use: "transcribe FILE...", Short: say.Sprintf("Print each file's transcript on a line"), Args: cobra.MinimumNArgs(1),
		Long: say.Sprintf("Print each file's transcript on a line. " +
			"The line of a file that is silent or cannot be read is empty, and the reason goes to standard error."),
		Example: "  bridge transcribe note.oga", ValidArgsFunction: completeFiles,
		RunE: func(cmd *cobra.Command, names []string) error {
			language, err := checkLanguage(language)
			if err != nil {
				return err
			}
			return transcribe(cmd.Context(), names, language)
		},
	}
	cmd.Flags().StringVarP(&language, "language", "l", "", say.Sprintf("the spoken language, such as en; detected if not given"))
	return cmd
}

// voiceSettings opens the database only if the home has one. It closes it again, since transcription takes long.
func voiceSettings(ctx context.Context) (config.Config, error) {
	h := &home{}
	defer h.close()
	err := h.read(nil)
	if _, missing := os.Stat(filepath.Join(h.Home, "postgres")); err == nil && (missing == nil || h.Database.URL != "") {
		err = h.open(ctx)
	}
	return h.Config, err
}

func transcribe(ctx context.Context, names []string, language string) (failed error) {
	settings, err := voiceSettings(ctx)
	if err != nil {
		return err
	}
	transcriber, release, err := newTranscriber(settings)
	if err != nil {
		return badSettings(err)
	}
	defer release()
	transcriber.Warm()
	for _, name := range names {
		heard, err := transcribeFile(ctx, transcriber, name, language)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, voice.ErrSilence):
			fmt.Fprintf(os.Stderr, "bridge: %s: %s\n", name, say.Sprintf("I heard nothing"))
		case err != nil:
			fmt.Fprintf(os.Stderr, "bridge: %s: %s\n", name, text.Explain(say, err))
			failed = exit{code: exitFailed}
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
	defer progress.Start(name)()
	note := voice.Note{Audio: io.NewSectionReader(file, 0, info.Size()), Hints: voice.Hints{Language: language}, Fetching: showFetching()}
	note.Heard = func(done, total time.Duration) {
		progress.Report(fmt.Sprintf("%s: %d%%", name, 100*done/max(done, total)), 0, 0)
	}
	return transcriber.Transcribe(ctx, note)
}

// showFetching draws a bar at a terminal. Elsewhere it prints a line for each step.
func showFetching() func(voice.Progress) {
	var announced atomic.Value
	return func(p voice.Progress) {
		what := text.Label(say, p.What)
		progress.Report(what, p.Done, p.Total)
		if announced.Swap(what) != what && !isTerminal(os.Stderr) {
			fmt.Fprintf(os.Stderr, "%s (%d MB)\n", what, p.Total/1e6)
		}
	}
}

// checkLanguage returns the value of --language in lower case.
func checkLanguage(code string) (string, error) {
	if code = strings.ToLower(code); code != "" && !voice.KnownLanguage(code) {
		return "", exit{exitUsage, text.Errorf("--language %q is not known; give a two-letter code, such as en", code)}
	}
	return code, nil
}
