// Command voicebench times local speech recognition beside whisper.cpp and faster-whisper, and scores
// all three. It needs ffmpeg on PATH, and for the peers whisper-cli, and a python3 that has
// faster-whisper. It prints Markdown.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/e2e/corpus"
	"bridge/voice/local"
)

const workerArgument = "voice-worker"

var (
	model     = flag.String("model", "", "Bridge's voice.model")
	cppModel  = flag.String("whisper-cpp", "", "whisper.cpp's model file, or empty to leave it out")
	fastModel = flag.String("faster-whisper", "", "faster-whisper's model folder, or empty to leave it out")
	rounds    = flag.Int("rounds", 3, "how often to time each note")
	scored    = flag.String("score", "", `a folder of other clips to score in place of the samples, or "none"`)
	usual     = flag.Bool("usual", false, "give Bridge each clip's language as the usual one")
	names     = flag.String("names", "", "names to give Bridge as a hint, with spaces between them")
	quickest  = flag.Bool("quickest", false, "run the peers only at their quickest settings")
	verbose   = flag.Bool("v", false, "log each transcript")
)

// result is how one engine did. times is by a note's name, and scores by its language.
type result struct {
	name   string
	cold   time.Duration
	times  map[string][]time.Duration
	scores map[string]corpus.Score
	peak   int64
	// silent counts the clips in which it heard nothing.
	silent int
}

func main() {
	flag.Parse()
	run := compare
	if flag.Arg(0) == workerArgument {
		run = func() error { return local.ServeWorker(os.Stdin, os.Stdout) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	scratch, err := os.MkdirTemp("", "voice-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	samples := filepath.Join(os.Getenv("BRIDGE_SAMPLES"), "speech")
	joined, err := timedClips(samples, scratch)
	if err != nil {
		return fmt.Errorf("making notes from $BRIDGE_SAMPLES: %w", err)
	}
	clips := slices.Repeat(joined, max(*rounds, 1))
	if *scored != "none" {
		more, err := corpus.Read(cmp.Or(*scored, samples))
		if err != nil {
			return err
		}
		clips = append(clips, more...)
	}
	own := newBridge(*model)
	if err := own.Prepare(context.Background(), nil); err != nil {
		return err
	}
	engines := []engine{own}
	for _, tuned := range slices.Compact([]bool{*quickest, true}) {
		if *cppModel != "" {
			engines = append(engines, &whisperCpp{model: *cppModel, greedy: tuned})
		}
		if *fastModel != "" {
			engines = append(engines, &fasterWhisper{model: *fastModel, tuned: tuned})
		}
	}
	results := make([]result, len(engines))
	for i, e := range engines {
		if results[i], err = measure(e, clips); err != nil {
			return fmt.Errorf("%s: %w", e, err)
		}
	}
	report(results)
	return nil
}

// measure has an engine hear the first clip cold, and then every clip.
func measure(e engine, clips []corpus.Clip) (r result, err error) {
	r = result{name: e.String(), times: map[string][]time.Duration{}, scores: map[string]corpus.Score{}}
	defer func() { r.peak = e.stop() }()
	began := time.Now()
	if _, _, err := e.hear(clips[0]); err != nil {
		return r, err
	}
	r.cold = time.Since(began)
	for _, clip := range clips {
		text, took, err := e.hear(clip)
		if err != nil {
			return r, err
		}
		if *verbose {
			log.Printf("%s, %s, %.2f s: %s", e, clip.Name, took.Seconds(), strings.TrimSpace(text))
		}
		if strings.TrimSpace(text) == "" {
			r.silent++
		}
		r.times[clip.Name] = append(r.times[clip.Name], took)
		group := clip.Language
		if slices.ContainsFunc(timed, func(n recipe) bool { return n.name == clip.Name }) {
			group = "timed"
		}
		score := r.scores[group]
		score.Add(clip, text)
		r.scores[group] = score
	}
	return r, nil
}

func (r result) median(name string) float64 {
	times := slices.Sorted(slices.Values(r.times[name]))
	return (times[len(times)/2] + times[(len(times)-1)/2]).Seconds() / 2
}

func report(all []result) {
	row := func(name string, cell func(result) string) {
		for _, r := range all {
			name += " | " + cell(r)
		}
		fmt.Println("| " + name + " |")
	}
	row("", func(r result) string { return r.name })
	row("---", func(result) string { return "---" })
	for _, n := range timed {
		row(n.name+" note, warm", func(r result) string {
			return fmt.Sprintf("%.2f s (%.1f×)", r.median(n.name), r.median(n.name)/all[0].median(n.name))
		})
	}
	row(timed[0].name+" note, cold", func(r result) string { return fmt.Sprintf("%.2f s", r.cold.Seconds()) })
	row("Peak memory", func(r result) string { return fmt.Sprintf("%d MiB", r.peak>>20) })
	row("Clips with no words heard", func(r result) string { return fmt.Sprint(r.silent) })
	for _, group := range slices.Sorted(maps.Keys(all[0].scores)) {
		row("Error, "+group, func(r result) string {
			score := r.scores[group]
			return fmt.Sprintf("%.1f%% (%d/%d)", score.Percent(), score.Errors, score.Length)
		})
	}
}
