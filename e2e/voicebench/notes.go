package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"bridge/e2e/corpus"
)

// recipe says which of the samples are joined to make a note.
type recipe struct {
	name, seconds string
	clips         []string
}

// timed ends just under 30 s, since more would cost the peers a second window.
var timed = []recipe{
	{"3 s", "3", []string{"0880"}},
	{"10 s", "10", []string{"0870", "0880"}},
	{"30 s", "29.95", []string{"0001", "0870", "0890", "0920", "0880"}},
}

func ffmpeg(args ...string) ([]byte, error) {
	cmd := exec.Command("ffmpeg", append([]string{"-v", "error"}, args...)...)
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

// asWAV is for whisper.cpp, which reads no Opus.
func asWAV(clip corpus.Clip) ([]byte, error) {
	return ffmpeg("-i", clip.Path, "-ar", "16000", "-ac", "1", "-f", "wav", "-")
}

func timedClips(samples, scratch string) (made []corpus.Clip, err error) {
	clips, err := corpus.Read(samples)
	if err != nil {
		return nil, err
	}
	for _, recipe := range timed {
		joined := corpus.Clip{Name: recipe.name, Path: filepath.Join(scratch, recipe.seconds+".oga"), Language: "en"}
		var args []string
		for _, suffix := range recipe.clips {
			i := slices.IndexFunc(clips, func(c corpus.Clip) bool { return strings.HasSuffix(c.Name, suffix) })
			if i < 0 {
				return nil, fmt.Errorf("%s has no clip %s", samples, suffix)
			}
			args = append(args, "-i", filepath.Join(samples, clips[i].Name+".wav"))
			joined.Text += " " + clips[i].Text
		}
		concat := fmt.Sprintf("concat=n=%d:v=0:a=1", len(recipe.clips))
		args = append(args, "-filter_complex", concat, "-t", recipe.seconds, "-c:a", "libopus", "-b:a", "32k", joined.Path)
		if _, err := ffmpeg(args...); err != nil {
			return nil, err
		}
		made = append(made, joined)
	}
	return made, nil
}
