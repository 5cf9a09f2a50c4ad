package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"bridge/channels/markup"
	"bridge/internal/language"
	"bridge/internal/progress"
	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/audio"
	"bridge/voice/piper"
)

func speakCommand() *cobra.Command {
	var code string
	cmd := &cobra.Command{
		Use: "speak TEXT FILE", Short: say.Sprintf("Read a text aloud into an Ogg/Opus file"), Args: cobra.ExactArgs(2),
		Long: say.Sprintf("Read a text aloud into an Ogg/Opus file, on this machine. " +
			"The text may be Markdown. If it is -, it is read from standard input."),
		Example: `  bridge speak "Dinner is at 19:00." dinner.ogg`, ValidArgsFunction: completeFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			code, err := checkLanguage(code)
			if err != nil {
				return err
			}
			return speak(cmd.Context(), args[0], args[1], code)
		},
	}
	cmd.Flags().StringVarP(&code, "language", "l", "", say.Sprintf("the spoken language, such as en; detected if not given"))
	return cmd
}

func speak(ctx context.Context, markdown, name, code string) error {
	if holdsOther(name) {
		return text.Errorf("%s exists and is not a voice note; give another name, or delete it first", name)
	}
	if markdown == "-" {
		// Anything longer has too many characters, and is refused as that.
		typed, err := io.ReadAll(io.LimitReader(os.Stdin, 4*utf8.UTFMax*piper.MaxCharacters))
		if err != nil {
			return err
		}
		markdown = string(typed)
	}
	settings, err := voiceSettings(ctx)
	if err != nil {
		return err
	}
	speaker := piper.New(settings.Speech.PiperVoices)
	defer speaker.Close()
	defer progress.Start(name)()
	words := markup.Speech(markdown)
	note, err := speaker.Speak(ctx, voice.Text{Words: words, Language: cmp.Or(code, language.Of(words, say.Tag)), Fetching: showFetching()})
	if err != nil {
		return err
	}
	return os.WriteFile(name, note, 0o666)
}

// holdsOther reports whether writing to a file would lose something other than an earlier voice note.
func holdsOther(name string) bool {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	return audio.Sniff(io.NewSectionReader(file, 0, info.Size())).Name != "Ogg/Opus"
}
