// Command packaging writes the generated files that a release holds, into the folder that it is
// given: shell completions, the licences of all that is linked in, and the source of go-aac.
package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// underLGPL is the module whose source has to go wherever a binary goes.
const underLGPL = "github.com/tphakala/go-aac"

const preface = `Bridge's binary holds the software below, each under its own licence.

go-aac is under the LGPL. Its source, as go-aac.zip, and Bridge's are in this release's source
archive. To link another version of it, point a replace line in go.mod at that, and build Bridge.
River is under the MPL. Its source, like any module's, comes with "go mod download NAME@VERSION".
go-pdfium embeds a build of PDFium. Its licences and its libraries' are in PDFium's source, at
https://pdfium.googlesource.com/pdfium.
`

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./packaging FOLDER")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(dir string) error {
	if err := writeCompletions(filepath.Join(dir, "completions")); err != nil {
		return err
	}
	modules, err := linkedModules()
	if err != nil {
		return err
	}
	notices := bytes.NewBufferString(preface)
	for _, m := range modules {
		licences, err := m.licences()
		if err != nil {
			return err
		}
		fmt.Fprintf(notices, "\n\n==== %s %s ====\n%s", m.path, m.version, licences)
		if m.path == underLGPL {
			if err := m.writeSource(filepath.Join(dir, "go-aac.zip")); err != nil {
				return err
			}
		}
	}
	return os.WriteFile(filepath.Join(dir, "THIRD_PARTY.txt"), notices.Bytes(), 0o644)
}

// writeCompletions needs only the program's names, since the scripts ask the program for the rest.
func writeCompletions(dir string) error {
	err := os.MkdirAll(dir, 0o755)
	for _, name := range []string{"bridge", "bridge-assistant"} {
		program, file := &cobra.Command{Use: name}, filepath.Join(dir, name)
		err = errors.Join(err,
			program.GenBashCompletionFileV2(file+".bash", true),
			program.GenZshCompletionFile(file+".zsh"),
			program.GenFishCompletionFile(file+".fish", true))
	}
	return err
}

type module struct{ path, version, dir string }

// linkedModules returns what is in the binary for any system, the standard library included.
func linkedModules() (modules []module, err error) {
	const format = `{{if eq .ImportPath "runtime"}}Go|standard library|{{.Root}}{{end}}` +
		`{{with .Module}}{{if not .Main}}{{.Path}}|{{.Version}}|{{.Dir}}{{end}}{{end}}`
	var lines []string
	for _, system := range []string{"linux", "darwin"} {
		list := exec.Command("go", "list", "-deps", "-f", format, "bridge/cmd/bridge")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		out, err := list.Output()
		if err != nil {
			return nil, err
		}
		lines = slices.AppendSeq(lines, strings.Lines(string(out)))
	}
	slices.Sort(lines)
	for _, line := range slices.Compact(lines) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 3)
		modules = append(modules, module{fields[0], fields[1], fields[2]})
	}
	return modules, nil
}

func (m module) licences() (all string, err error) {
	entries, err := os.ReadDir(m.dir)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if entry.IsDir() || !licenceName.MatchString(entry.Name()) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(m.dir, entry.Name()))
		if err != nil {
			return "", err
		}
		all += "\n" + string(content)
	}
	// The fonts that x/image embeds have a notice of their own.
	if fonts, err := os.ReadFile(filepath.Join(m.dir, "font", "gofont", "ttfs", "README")); err == nil {
		all += "\n" + string(fonts)
	}
	if all == "" {
		return "", fmt.Errorf("%s has no licence file in %s", m.path, m.dir)
	}
	return all, nil
}

func (m module) writeSource(name string) error {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	if err := errors.Join(archive.AddFS(os.DirFS(m.dir)), archive.Close()); err != nil {
		return err
	}
	return os.WriteFile(name, content.Bytes(), 0o644)
}
