// Package fetch puts pinned files into a cache, so that a folder there is either whole or absent.
package fetch

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"time"

	"bridge/internal/backoff"
	"bridge/internal/redact"
	"bridge/internal/text"
)

// attempts is how many requests in a row may bring nothing new.
const attempts = 4

// stall is how long a server may send nothing.
var stall = 30 * time.Second

// ErrHash says that a file is not the one that was pinned.
var ErrHash = text.Errorf("its checksum is wrong")

// Verify checks a file's SHA-256, given in hex. A sum of half that length is an MD5, for a publisher who gives no other.
func Verify(path, sum string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if len(sum) == 2*md5.Size {
		hash = md5.New()
	}
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sum {
		return ErrHash
	}
	return nil
}

// Download fetches address into the file at path, and resumes if part of it is there. A result that fails [Verify] is
// deleted. Errors leave out the address, which may hold a password. The total in progress is 0 if the server does not give it.
func Download(ctx context.Context, address, sum, path string, progress func(done, total int64)) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	t := transfer{file: file, progress: progress}
	if t.done, err = file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	resumed := t.done > 0
	if err := t.finish(ctx, address); err != nil {
		return err
	}
	err = Verify(path, sum)
	if errors.Is(err, ErrHash) && os.Remove(path) == nil && resumed { // A power cut may have spoiled the first part.
		return Download(ctx, address, sum, path, progress)
	}
	return err
}

type transfer struct {
	file        *os.File
	done, total int64
	// refused says that asking again would not change the answer.
	refused  bool
	progress func(done, total int64)
	watchdog *time.Timer
}

func (t *transfer) finish(ctx context.Context, address string) error {
	for failures, best := 1, t.done; ; failures++ {
		err := t.request(ctx, address)
		if t.done > best {
			failures, best = 1, t.done
		}
		_, disk := errors.AsType[*fs.PathError](err)
		if err == nil || t.refused || disk || failures == attempts {
			return err
		}
		if err := backoff.Sleep(ctx, backoff.Delay(failures)); err != nil {
			return err
		}
	}
}

func (t *transfer) request(ctx context.Context, address string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.watchdog = time.AfterFunc(stall, func() { cancel(text.Errorf("the server stopped sending")) })
	defer t.watchdog.Stop()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		t.refused = true
		return text.Errorf("the address is not valid")
	}
	if t.done > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.done))
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return redact.WithoutURL(err)
	}
	defer resp.Body.Close()
	switch status := resp.StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable: // We have it all.
		return nil
	case status == http.StatusOK:
		t.done = 0
		if err := t.file.Truncate(0); err != nil {
			return err
		}
	case status != http.StatusPartialContent:
		t.refused = status < 500 && status != http.StatusTooManyRequests
		return text.Errorf("the server answered HTTP %d", status)
	}
	t.total = 0
	if resp.ContentLength >= 0 {
		t.total = t.done + resp.ContentLength
	}
	_, err = io.Copy(t, resp.Body)
	return err
}

func (t *transfer) Write(data []byte) (int, error) {
	n, err := t.file.Write(data)
	t.done += int64(n)
	t.watchdog.Reset(stall)
	t.progress(t.done, t.total)
	return n, err
}
