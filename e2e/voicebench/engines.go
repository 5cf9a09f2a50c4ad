package main

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"bridge/e2e/corpus"
	"bridge/voice"
	"bridge/voice/local"
)

// engine is a recogniser, which starts at its first clip. The peers are told the language, and Bridge is not.
type engine interface {
	fmt.Stringer
	hear(clip corpus.Clip) (text string, took time.Duration, err error)
	// stop returns the peak of its resident memory, in bytes.
	stop() int64
}

type bridge struct{ *local.Engine }

func newBridge(model string) bridge {
	return bridge{local.New(local.Options{Model: model, Worker: workerArgument})}
}

func (bridge) String() string { return "Bridge" }

func (b bridge) hear(clip corpus.Clip) (string, time.Duration, error) {
	began := time.Now()
	data, err := os.ReadFile(clip.Path)
	if err != nil {
		return "", 0, err
	}
	note := voice.Note{Audio: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
	if *usual {
		note.Usual = clip.Language
	}
	note.Names = strings.Fields(*names)
	text, err := b.Transcribe(context.Background(), note)
	if errors.Is(err, voice.ErrSilence) {
		err = nil
	}
	return text, time.Since(began), err
}

// stop takes the largest child that has ended for the worker, so Bridge must run before the peers.
func (b bridge) stop() int64 {
	b.Close()
	var self, worker syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &self) // The arguments are valid.
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &worker)
	return residentBytes(&self) + residentBytes(&worker)
}

func residentBytes(usage *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

// whisperCpp runs whisper-cli for each clip, and does not count the time that it spends on loading.
type whisperCpp struct {
	model  string
	greedy bool
	peak   int64
}

var cppTimings = regexp.MustCompile(`(?s)load time = *([\d.]+) ms.*total time = *([\d.]+) ms`)

func (w *whisperCpp) String() string {
	if w.greedy {
		return "whisper.cpp, greedy"
	}
	return "whisper.cpp"
}

func (w *whisperCpp) hear(clip corpus.Clip) (string, time.Duration, error) {
	wav, err := asWAV(clip)
	if err != nil {
		return "", 0, err
	}
	cmd := exec.Command("whisper-cli", "--model", w.model, "--language", clip.Language, "--file", "-", "--output-txt", "--output-file", "-")
	if w.greedy {
		cmd.Args = append(cmd.Args, "--beam-size", "1", "--best-of", "1", "--no-timestamps")
	}
	var diagnostics bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(wav), &diagnostics
	text, err := cmd.Output()
	timings := cppTimings.FindStringSubmatch(diagnostics.String())
	if err != nil || timings == nil {
		return "", 0, errors.Join(err, errors.New(diagnostics.String()))
	}
	w.peak = max(w.peak, residentBytes(cmd.ProcessState.SysUsage().(*syscall.Rusage)))
	load, loadErr := time.ParseDuration(timings[1] + "ms")
	total, totalErr := time.ParseDuration(timings[2] + "ms")
	return string(text), total - load, errors.Join(loadErr, totalErr)
}

func (w *whisperCpp) stop() int64 { return w.peak }

//go:embed faster_whisper_peer.py
var fasterWhisperScript string

type fasterWhisper struct {
	model string
	tuned bool
	cmd   *exec.Cmd
	in    io.Writer
	out   *bufio.Reader
}

func (f *fasterWhisper) String() string {
	if f.tuned {
		return "faster-whisper, int8 and greedy"
	}
	return "faster-whisper"
}

func (f *fasterWhisper) hear(clip corpus.Clip) (string, time.Duration, error) {
	if f.cmd == nil {
		cmd := exec.Command("python3", "-c", fasterWhisperScript, f.model, strconv.FormatBool(f.tuned), strconv.Itoa(runtime.GOMAXPROCS(0)))
		cmd.Stderr = os.Stderr
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
			return "", 0, err
		}
		f.cmd, f.in, f.out = cmd, in, bufio.NewReader(out)
	}
	began := time.Now()
	if _, err := fmt.Fprintf(f.in, "%s\t%s\n", clip.Language, clip.Path); err != nil {
		return "", 0, err
	}
	text, err := f.out.ReadString('\n')
	return text, time.Since(began), err
}

func (f *fasterWhisper) stop() int64 {
	if f.cmd == nil {
		return 0
	}
	_ = f.cmd.Process.Kill()
	_ = f.cmd.Wait()
	return residentBytes(f.cmd.ProcessState.SysUsage().(*syscall.Rusage))
}
