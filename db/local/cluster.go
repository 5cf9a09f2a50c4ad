package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"bridge/internal/disk"
)

// Paths under <home>/postgres. Only clusterDir belongs to the account that runs the server.
const (
	logFile      = "log"
	clusterDir   = "cluster"
	passwordFile = clusterDir + "/password"
	dataDir      = clusterDir + "/data"
	// newDataDir becomes dataDir once initdb has finished, so a half-made cluster is never used.
	newDataDir = clusterDir + "/data.new"
)

const (
	role = "bridge"
	// port only names the socket file, and tells our pid files from those of a server started by hand.
	port       = "8471"
	socketName = ".s.PGSQL." + port
	// maxSocketPath is the limit on macOS. Linux allows four bytes more.
	maxSocketPath = 103
)

// cluster is the PostgreSQL folder of one home.
type cluster struct {
	dir      string
	programs programs
	// account runs PostgreSQL when Bridge is root, and is nil otherwise.
	account *syscall.Credential
	// name is unique on this machine, and shows in the command line of each server process.
	name string
	// socketDir leads to dataDir, through a link in linkDir if the real path will not do.
	socketDir, linkDir string
	url                string
}

func openCluster(home string, programs programs) (*cluster, error) {
	dir, err := filepath.Abs(filepath.Join(home, "postgres"))
	if err != nil {
		return nil, err
	}
	c := &cluster{dir: dir, programs: programs}
	if err := os.MkdirAll(c.path(clusterDir), 0o700); err != nil {
		return nil, err
	}
	var stat syscall.Stat_t
	if err := syscall.Stat(c.path(clusterDir), &stat); err != nil {
		return nil, err
	}
	c.name = fmt.Sprintf("bridge-%x-%x", stat.Dev, stat.Ino)

	c.socketDir = c.path(dataDir)
	// Clients read a comma as the end of a host.
	if len(filepath.Join(c.socketDir, socketName)) > maxSocketPath || strings.Contains(dir, ",") {
		// Not $TMPDIR, which can be too long itself.
		if c.linkDir, err = os.MkdirTemp("/tmp", "bridge-socket-"); err != nil {
			return nil, err
		}
		c.socketDir = filepath.Join(c.linkDir, "data")
		if err := os.Symlink(c.path(dataDir), c.socketDir); err != nil {
			return nil, errors.Join(err, c.close())
		}
	}
	return c, nil
}

func (c *cluster) close() error { return os.RemoveAll(c.linkDir) }

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

// loadURL reads the password at the first call, and does nothing after that.
func (c *cluster) loadURL() error {
	if c.url != "" {
		return nil
	}
	password, err := os.ReadFile(c.path(passwordFile))
	if err != nil {
		return fmt.Errorf("%w; restore the password file from a copy of the home folder", err)
	}
	// Every choice is spelled out, so that PG* variables meant for another server change nothing.
	query := url.Values{
		"host": {c.socketDir}, "port": {port},
		"sslmode": {"disable"}, "target_session_attrs": {"any"},
	}
	address := url.URL{
		Scheme: "postgres",
		User:   url.UserPassword(role, strings.TrimSpace(string(password))),
		Path:   "/postgres",
		// libpq does not read "+" as a space.
		RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20"),
	}
	c.url = address.String()
	return nil
}

// majorVersion is that of the existing cluster, or zero if there is none.
func (c *cluster) majorVersion() (int, error) {
	if _, err := os.Lstat(c.path(dataDir)); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	text, err := os.ReadFile(c.path(dataDir + "/PG_VERSION"))
	if errors.Is(err, fs.ErrPermission) {
		return 0, err
	}
	major, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if major <= 0 {
		return 0, fmt.Errorf("%s has no valid PG_VERSION file and was left untouched; "+
			"restore the folder from a copy, or move it away to begin with an empty database", c.path(dataDir))
	}
	return major, nil
}

// initialise makes the cluster. It must not exist.
func (c *cluster) initialise(ctx context.Context, bin string, lock *os.File) error {
	if err := os.RemoveAll(c.path(newDataDir)); err != nil {
		return err
	}
	if err := c.ensurePassword(); err != nil {
		return err
	}
	initdb, err := c.spawn(filepath.Join(bin, "initdb"), lock,
		"--pgdata", c.childPath(newDataDir), "--pwfile", c.childPath(passwordFile),
		"--username", role, "--auth", "scram-sha-256", "--no-instructions",
		// Byte order keeps indexes valid when the system's C library changes.
		"--encoding", "UTF8", "--locale", "C", "--lc-ctype", unicodeLocale)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = initdb.Process.Signal(syscall.SIGTERM) })()
	if err := initdb.Wait(); err != nil {
		return errors.Join(ctx.Err(), c.failure("initdb failed"))
	}
	if err := os.Rename(c.path(newDataDir), c.path(dataDir)); err != nil {
		return err
	}
	return disk.Sync(c.path(clusterDir))
}

// ensurePassword keeps a password that exists, since a cluster that was moved aside needs it.
func (c *cluster) ensurePassword() error {
	path := c.path(passwordFile)
	if old, _ := os.ReadFile(path); len(old) == 0 {
		if err := os.WriteFile(path, []byte(rand.Text()), 0o600); err != nil {
			return err
		}
	}
	if err := c.handOver(path); err != nil {
		return err
	}
	return disk.Sync(path)
}
