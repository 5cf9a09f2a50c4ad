// Package backup saves a home and its database to one file, and brings them back.
//
// The file is a ZIP archive, followed by that archive's SHA-256. Its entries are the manifest,
// each table as COPY writes it, and the home's files under their own names.
package backup

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"bridge/config"
	"bridge/db"
	"bridge/internal/text"
)

const (
	format = 1

	manifestFile  = "bridge-backup.json"
	settingsFile  = "bridge.toml"
	keyFile       = "secret.key"
	tablesDir     = "database/"
	workspacesDir = "workspaces/"
)

// Job is one backup or restore.
type Job struct {
	File     string
	Settings config.Config
	// WithoutKey leaves the key out of a backup, or lets a restore go on under another.
	WithoutKey bool
	// Connect may make a new cluster, so it is called only after the checks that need none.
	Connect func() (*pgxpool.Pool, error)
	// Progress is told the bytes written or read so far. The total is 0 if it is unknown.
	Progress func(done, total int64)
}

// report collects what the user is told at the end.
type report struct{ lines []string }

func (r *report) addLine(format string, args ...any) {
	r.lines = append(r.lines, text.Local().Sprintf(format, args...))
}

// countingFile counts the bytes that pass through a file.
type countingFile struct {
	mu          sync.Mutex
	file        *os.File
	progress    func(done, total int64)
	done, total int64
}

func (m *countingFile) count(n int, err error) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += int64(n)
	m.progress(min(m.done, cmp.Or(m.total, m.done)), m.total)
	return n, err
}

func (m *countingFile) Write(p []byte) (int, error)            { return m.count(m.file.Write(p)) }
func (m *countingFile) ReadAt(p []byte, at int64) (int, error) { return m.count(m.file.ReadAt(p, at)) }

type manifest struct {
	Format    int                        `json:"format"`
	Taken     time.Time                  `json:"taken"`
	Schema    db.Version                 `json:"schema"`
	Tables    []string                   `json:"tables"`
	Sequences []db.CatalogueSequencesRow `json:"sequences"`
	Adopted   []string                   `json:"adopted"`
	// KeyProof opens only with the key that sealed the database's secrets.
	KeyProof []byte `json:"key_proof"`
}

// archive is a backup that is whole, and that this program can restore.
type archive struct {
	*zip.Reader
	manifest
}

func readArchive(file *os.File, progress func(done, total int64)) (a archive, err error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return a, err
	}
	size = max(size-sha256.Size, 0)
	// It is read twice: for its checksum, and for its content.
	counted := &countingFile{file: file, progress: progress, total: 2 * size}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(counted, 0, size)); err != nil {
		return a, err
	}
	if sum, err := io.ReadAll(io.NewSectionReader(file, size, sha256.Size)); err != nil {
		return a, err
	} else if !bytes.Equal(sum, hash.Sum(nil)) {
		return a, text.Errorf("%s is damaged, cut short or not a Bridge backup; use another copy", file.Name())
	}
	if a.Reader, err = zip.NewReader(counted, size); err != nil {
		return a, err
	}
	a.manifest, err = readManifest(a.Reader)
	if known := db.KnownVersion(); a.Format > format || a.Schema.Bridge > known.Bridge || a.Schema.River > known.River {
		return a, text.Errorf("%s was made by a newer Bridge; upgrade this one first", file.Name())
	}
	return a, err
}

func readManifest(from *zip.Reader) (m manifest, err error) {
	content, err := fs.ReadFile(from, manifestFile)
	if err != nil {
		return m, err
	}
	err = json.Unmarshal(content, &m)
	return m, err
}
