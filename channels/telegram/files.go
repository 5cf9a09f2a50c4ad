package telegram

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-telegram/bot"

	"bridge/channels"
	"bridge/internal/text"
)

var (
	errNoFilesDir = &channels.Refused{Reason: text.Key(
		"this Bot API server keeps files on its disk: set telegram.files_dir to its working folder, as Bridge sees it")}
	errNotInFilesDir = &channels.Refused{Reason: text.Key(
		"the file is not in telegram.files_dir: set that to the Bot API server's working folder, as Bridge sees it")}
	errFileForbidden = &channels.Refused{Reason: text.Key(
		"Bridge may not read the file in telegram.files_dir: add Bridge's account to the group of the Bot API server")}
)

// Open asks for a fresh link each time, since one lasts only an hour. A self-hosted server has no
// links, and leaves the file in its working folder.
func (b *Bot) Open(ctx context.Context, file channels.File) (io.ReadCloser, error) {
	found, err := b.api.GetFile(ctx, &bot.GetFileParams{FileID: file.Ref})
	switch {
	case err != nil:
		return nil, b.client.classify(err)
	case b.filesDir != "":
		return b.openOnDisk(found.FilePath)
	case filepath.IsAbs(found.FilePath):
		return nil, errNoFilesDir
	}
	body, err := b.client.get(ctx, b.api.FileDownloadLink(found), fileTimeout)
	if b.root != publicRoot && code(err) == http.StatusNotFound {
		return nil, errNoFilesDir
	}
	return body, b.client.classify(err)
}

// openOnDisk reads only inside the bot's own folder in filesDir. That is named by the token, so no error
// may quote a path. The server may know filesDir by another path, as it does in a container.
func (b *Bot) openOnDisk(path string) (io.ReadCloser, error) {
	// Where the file system takes no colon, the server writes a tilde.
	for _, folder := range []string{b.token, strings.Replace(b.token, ":", "~", 1)} {
		name := path
		if _, inside, ok := strings.Cut(path, "/"+folder+"/"); ok {
			name = inside
		}
		file, err := openRegular(filepath.Join(b.filesDir, folder), name)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return nil, errFileForbidden
		}
	}
	return nil, errNotInFilesDir
}

// openRegular refuses a folder, whose read error would quote its path, and a pipe, which would never open.
func openRegular(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return root.Open(name)
}
