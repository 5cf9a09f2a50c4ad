// Command bench times local speech recognition beside whisper.cpp and faster-whisper, and scores
// all three. It needs ffmpeg on PATH, and for the peers whisper-server, and a python3 that has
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

	"bridge/voice/internal/corpus"
	"bridge/voice/local"
)

const workerArgument = "voice-worker"

var (
	model     = flag.String("model", "", "Bridge's voice.model")
	cppModel  = flag.String("whisper-cpp", os.Getenv("WHISPER_CPP_MODEL"), "whisper.cpp's model file, or empty to leave it out")
	fastModel = flag.String("faster-whisper", os.Getenv("FASTER_WHISPER_MODEL"), "faster-whisper's model folder, or empty to leave it out")
	rounds    = flag.Int("rounds", 3, "how often to time each note")
	scored    = flag.String("score", "", `a folder of other clips to score in place of the samples, or "none"`)
	verbose   = flag.Bool("v", false, "log each transcript")
)

// contestant is an engine and its results.
type contestant struct {
	name  string
	start func() (engine, error)
	engine
	cold   time.Duration
	times  map[string][]time.Duration
	scores map[string]corpus.Score
	peak   int64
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

func contestants() []*contestant {
	all := []*contestant{{name: "Bridge", start: func() (engine, error) { return newBridge(*model), nil }}}
	if *cppModel != "" {
		all = append(all, &contestant{name: "whisper.cpp", start: func() (engine, error) { return startWhisperCpp(*cppModel) }})
	}
	if *fastModel != "" {
		all = append(all,
			&contestant{name: "faster-whisper", start: func() (engine, error) { return startFasterWhisper(*fastModel, "shipped") }},
			&contestant{name: "faster-whisper, int8 and greedy", start: func() (engine, error) { return startFasterWhisper(*fastModel, "tuned") }})
	}
	return all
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
	var clips []corpus.Clip
	if *scored != "none" {
		if clips, err = corpus.Read(cmp.Or(*scored, samples)); err != nil {
			return err
		}
	}
	notes, err := withWAV(append(joined, clips...), scratch)
	if err != nil {
		return err
	}
	if err := newBridge(*model).Prepare(context.Background(), nil); err != nil {
		return err
	}
	all := contestants()
	err = race(all, notes[:len(joined)], notes[len(joined):])
	for _, c := range all {
		if c.engine != nil {
			c.peak = c.stop()
		}
	}
	if err == nil {
		report(all)
	}
	return err
}

// race gives each note to every engine in turn, so that a change in the machine's load falls on all.
func race(all []*contestant, timedNotes, scoredNotes []note) error {
	for _, c := range all {
		c.times, c.scores = map[string][]time.Duration{}, map[string]corpus.Score{}
		began := time.Now()
		started, err := c.start()
		if err == nil {
			c.engine = started
			_, err = c.hear(timedNotes[0])
		}
		if c.cold = time.Since(began); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	for i, n := range append(slices.Repeat(timedNotes, max(*rounds, 1)), scoredNotes...) {
		for _, c := range all {
			began := time.Now()
			text, err := c.hear(n)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.times[n.Name] = append(c.times[n.Name], time.Since(began))
			if *verbose {
				log.Printf("%s, %s, %.2f s: %s", c.name, n.Name, time.Since(began).Seconds(), strings.TrimSpace(text))
			}
			group := n.Language
			if i < len(timedNotes)*max(*rounds, 1) {
				group = "timed"
			}
			score := c.scores[group]
			score.Add(n.Clip, text)
			c.scores[group] = score
		}
	}
	return nil
}

func (c *contestant) median(name string) float64 {
	times := slices.Sorted(slices.Values(c.times[name]))
	return (times[len(times)/2] + times[(len(times)-1)/2]).Seconds() / 2
}

func report(all []*contestant) {
	row := func(name string, cell func(*contestant) string) {
		for _, c := range all {
			name += " | " + cell(c)
		}
		fmt.Println("| " + name + " |")
	}
	row("", func(c *contestant) string { return c.name })
	row("---", func(*contestant) string { return "---" })
	for _, n := range timed {
		row(n.name+" note, warm", func(c *contestant) string {
			return fmt.Sprintf("%.2f s (%.1f×)", c.median(n.name), c.median(n.name)/all[0].median(n.name))
		})
	}
	row(timed[0].name+" note, cold", func(c *contestant) string { return fmt.Sprintf("%.2f s", c.cold.Seconds()) })
	row("Peak memory", func(c *contestant) string { return fmt.Sprintf("%d MiB", c.peak>>20) })
	for _, group := range slices.Sorted(maps.Keys(all[0].scores)) {
		row("Error, "+group, func(c *contestant) string {
			score := c.scores[group]
			return fmt.Sprintf("%.1f%% (%d/%d)", score.Percent(), score.Errors, score.Length)
		})
	}
}
