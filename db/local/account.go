package local

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// chooseAccount decides who runs PostgreSQL, which refuses to run as root. A cluster stays with
// the account that owns it. One that is new, or that root has copied, is handed to an account.
func (c *cluster) chooseAccount() error {
	if os.Geteuid() != 0 {
		return nil
	}
	var stat syscall.Stat_t
	if err := syscall.Stat(c.path(clusterDir), &stat); err != nil {
		return err
	}
	if stat.Uid != 0 {
		c.account = &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
		return nil
	}
	var err error
	if c.account, err = unprivilegedAccount(); err != nil {
		return err
	}
	// The top folder goes last, so that an interrupted change is taken up again.
	top := c.path(clusterDir)
	err = filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		return c.handOver(path)
	})
	if err != nil {
		return err
	}
	return c.handOver(top)
}

func (c *cluster) handOver(path string) error {
	if c.account == nil {
		return nil
	}
	return os.Lchown(path, int(c.account.Uid), int(c.account.Gid))
}

// unprivilegedAccount prefers the account that is shared with the fewest other programs.
func unprivilegedAccount() (*syscall.Credential, error) {
	for _, name := range []string{"bridge", "postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		if uid != 0 {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, errors.New(`PostgreSQL does not run as root; add a user named "bridge", or run Bridge as an ordinary user`)
}
