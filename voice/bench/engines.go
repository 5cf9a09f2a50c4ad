package main

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"bridge/internal/backoff"
	"bridge/voice"
	"bridge/voice/local"
)

// engine is a recogniser that keeps its model loaded between notes.
type engine interface {
	hear(n note) (string, error)
	// stop returns the peak of its resident memory, in bytes.
	stop() int64
}

// bridge is given the Opus file, and is not told the language.
type bridge struct{ *local.Engine }

func newBridge(model string) bridge {
	self, _ := os.Executable()
	return bridge{local.New(local.Options{Model: model, Worker: []string{self, workerArgument}})}
}

func (b bridge) hear(n note) (string, error) {
	data, err := os.ReadFile(n.Path)
	if err != nil {
		return "", err
	}
	text, err := b.Transcribe(context.Background(), voice.Note{Audio: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))})
	if errors.Is(err, voice.ErrSilence) {
		return "", nil
	}
	return text, err
}

func (b bridge) stop() int64 {
	b.Close()
	return peak(syscall.RUSAGE_SELF) + peak(syscall.RUSAGE_CHILDREN)
}

// peak of RUSAGE_CHILDREN is that of the largest child that has ended, so Bridge is stopped before the peers.
func peak(who int) int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage)
	return residentBytes(&usage)
}

func residentBytes(usage *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

// peer is another project's process.
type peer struct{ *exec.Cmd }

func (p peer) stop() int64 {
	_ = p.Process.Kill()
	_ = p.Wait()
	return residentBytes(p.ProcessState.SysUsage().(*syscall.Rusage))
}

type whisperCpp struct {
	peer
	url string
}

func startWhisperCpp(model string) (engine, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	listener.Close()
	host, port, _ := net.SplitHostPort(address)
	w := whisperCpp{peer{exec.Command("whisper-server", "--model", model, "--host", host, "--port", port)}, "http://" + address + "/inference"}
	if err := w.Start(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for backoff.Sleep(ctx, 10*time.Millisecond) == nil {
		if conn, err := net.Dial("tcp", address); err == nil {
			return w, conn.Close()
		}
	}
	w.stop()
	return nil, errors.New("whisper-server did not start; check its model")
}

func (w whisperCpp) hear(n note) (string, error) {
	wav, err := os.ReadFile(n.wav)
	if err != nil {
		return "", err
	}
	var body bytes.Buffer // Writes to it cannot fail.
	form := multipart.NewWriter(&body)
	_ = form.WriteField("language", n.Language)
	_ = form.WriteField("response_format", "text")
	file, _ := form.CreateFormFile("file", "note.wav")
	_, _ = file.Write(wav)
	_ = form.Close()
	resp, err := http.Post(w.url, form.FormDataContentType(), &body)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", errors.New(resp.Status)
	}
	text, err := io.ReadAll(resp.Body)
	return string(text), err
}

//go:embed faster_whisper_peer.py
var fasterWhisperScript string

type fasterWhisper struct {
	peer
	in  io.Writer
	out *bufio.Reader
}

func startFasterWhisper(model, mode string) (engine, error) {
	cmd := exec.Command("python3", "-c", fasterWhisperScript, model, mode, strconv.Itoa(runtime.GOMAXPROCS(0)))
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	return fasterWhisper{peer{cmd}, in, bufio.NewReader(out)}, errors.Join(inErr, outErr, cmd.Start())
}

func (f fasterWhisper) hear(n note) (string, error) {
	if _, err := fmt.Fprintf(f.in, "%s\t%s\n", n.Language, n.wav); err != nil {
		return "", err
	}
	return f.out.ReadString('\n')
}
