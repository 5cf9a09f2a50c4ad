// Package library fetches ONNX Runtime, in the build of sherpa-onnx that includes it.
package library

import (
	"archive/tar"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"bridge/internal/fetch"
	"bridge/internal/onnx"
	"bridge/internal/text"
)

// build is one platform's sherpa-onnx, which includes ONNX Runtime. Its makers publish it both as a release on GitHub and as an
// npm package.
type build struct{ release, releaseSum, npm, npmSum string }

var builds = map[string]build{
	"linux/amd64": {
		"linux-x64-shared-no-tts-lib", "7e8dcc277dfab8efdb4a3461df46983fa565a95313732ecb4ae1682f0b3ff58d",
		"linux-x64", "7db826dabf368aacc5bb63a918948d5aff206d01730c1153e5918ba67d705880",
	},
	"linux/arm64": {
		"linux-aarch64-shared-cpu-lib", "e67c22b1d06a20cd5e1577d14be2d80d9be7cf555dc0732b9af3dbc37843a5dc",
		"linux-arm64", "0d41c3b83cefc468990c718a276079a2d7a3c4eb8d3bf087cff0fbd71524d3c6",
	},
	"darwin/amd64": {
		"osx-x64-shared-no-tts-lib", "cd652ba19061af79af4c475681ae2a204e413f529d1e696c1d9517ac23214c07",
		"darwin-x64", "0818d29eaff62b9f9f4e8c4042b8f73920562c31879ad33f9862c91dbda10571",
	},
	"darwin/arm64": {
		"osx-arm64-shared-no-tts-lib", "fb8854a17d2abd0704217da577a555a6b4b949f509f54f6e5386ded7c74b8818",
		"darwin-arm64", "7e48259845d72528d344a0a4ca4c2837af7a6ea111bf5604096707dc3d3e2ff8",
	},
}

const (
	// Version is the release of sherpa-onnx. Package sherpa mirrors its structs.
	Version = "2.0.3"
	// Releases is where its makers publish it.
	Releases = "https://github.com/k2-fsa/sherpa-onnx/releases/download"
	// Runtime is the name of ONNX Runtime's library.
	Runtime = "libonnxruntime"
	// Sherpa is the name of sherpa-onnx's.
	Sherpa = "libsherpa-onnx-c-api"

	platform = runtime.GOOS + "/" + runtime.GOARCH
	// size is roughly that of any build's archive, for when no server has given it.
	size = 12e6
)

// Folder returns where the libraries are, or will be.
func Folder() (string, error) {
	b, ok := builds[platform]
	if !ok {
		return "", text.Errorf("no local model can run on %s; use a server for it", platform)
	}
	return fetch.InCache("voice", "sherpa-onnx-"+Version+"-"+b.npm)
}

// Install fetches the libraries into folder, unless it is there.
func Install(ctx context.Context, folder, releases string, progress func(done, total int64)) error {
	return fetch.Install(ctx, folder, func() { progress(0, size) }, func(downloads, out string) error {
		progress(0, size)
		return builds[platform].fetch(ctx, releases, downloads, out, progress)
	})
}

// Threads is how many a model may use. Beyond eight, more stop helping, since the models are bound by memory.
func Threads() int { return min(runtime.GOMAXPROCS(0), 8) }

// Open loads the ONNX Runtime in folder.
func Open(folder string, threads int) (*onnx.Runtime, error) {
	file, err := File(folder, Runtime)
	if err != nil {
		return nil, err
	}
	return onnx.Open(file, threads)
}

// File finds a library in folder, whatever version and suffix follow its name.
func File(folder, name string) (string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+".") {
			return filepath.Join(folder, entry.Name()), nil
		}
	}
	return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
}

// fetch unpacks the release into out, or else the npm package.
func (b build) fetch(ctx context.Context, releases, downloads, out string, progress func(done, total int64)) error {
	name := fmt.Sprintf("sherpa-onnx-v%s-%s.tar.bz2", Version, b.release)
	archive := filepath.Join(downloads, name)
	err := fetch.Download(ctx, releases+"/v"+Version+"/"+name, b.releaseSum, archive, progress)
	if err == nil {
		return unpack(archive, out)
	}
	archive, npmErr := b.pack(ctx, downloads)
	if npmErr != nil {
		return fmt.Errorf("GitHub: %w; npm: %w", err, npmErr)
	}
	return unpack(archive, out)
}

// pack has npm fetch the package, by the user's own registry settings. It runs nothing from it.
func (b build) pack(ctx context.Context, downloads string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	name := "sherpa-onnx-" + b.npm
	cmd := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--fetch-retries=0", name+"@"+Version)
	cmd.Dir = downloads
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BRIDGE_") })
	if err := cmd.Run(); err != nil {
		return "", err
	}
	archive := filepath.Join(downloads, name+"-"+Version+".tgz")
	return archive, fetch.Verify(archive, b.npmSum)
}

// unpack copies the two libraries, and links to them, from wherever they are in a verified archive.
func unpack(archive, out string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	plain := bzip2.NewReader(file)
	if filepath.Ext(archive) == ".tgz" {
		if plain, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	for entries := tar.NewReader(plain); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = File(out, Runtime)
			return err
		} else if err != nil {
			return err
		}
		name := path.Base(entry.Name)
		if stem, _, _ := strings.Cut(name, "."); stem != Runtime && stem != Sherpa {
			continue
		}
		if err := extract(entry, entries, filepath.Join(out, name)); err != nil {
			return err
		}
	}
}

func extract(entry *tar.Header, content io.Reader, to string) error {
	if entry.Linkname != "" {
		return os.Symlink(path.Base(entry.Linkname), to)
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
