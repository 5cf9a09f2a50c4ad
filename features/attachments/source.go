package attachments

import (
	"context"
	"fmt"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/match"
	"bridge/internal/workdir"
)

// photoWords are how people, and models, speak of an image that has just been sent.
const photoWords = "this that the my attached sent last latest photo picture image pic jpg jpeg png " +
	"это эта эту этот фото фотография картинка снимок 这 张 个 照 图 片"

// Source has the files that a dialog can send: those of its workspace, and the images that it has
// received. cmd/bridge passes it to the features that send files elsewhere.
type Source struct{}

// Meant returns the exact path of the file that a model means. "This photo" is the latest that was received.
func (Source) Meant(ctx context.Context, env action.Env, written string) (string, error) {
	if err := env.Permits(capability); err != nil || env.Turn == nil || strings.HasPrefix(written, receivedPrefix) {
		return written, err
	}
	images, err := env.DB.ListDialogImages(ctx, env.Dialog.ID)
	if err != nil {
		return "", err
	}
	return action.InFolder(ctx, env, func(root workdir.Root) (string, error) {
		words := match.WordsOf(written)
		isPhoto := len(words) > 0 && len(words.In(strings.Fields(photoWords))) == len(words)
		named := slices.IndexFunc(images, func(image db.ListDialogImagesRow) bool { return image.Name == written })
		switch _, err := root.Lstat(path.Clean(written)); {
		case err == nil:
		case named >= 0 || isPhoto && len(images) > 0:
			return fmt.Sprint(receivedPrefix, images[max(named, 0)].ID), nil
		case isPhoto:
			for _, f := range root.Files() {
				if workdir.InInbox(f.Name) && strings.HasPrefix(mime.TypeByExtension(path.Ext(f.Name)), "image/") {
					return f.Name, nil
				}
			}
		}
		return env.MeantFile(root, written)
	})
}

// Read returns the file at an exact path, with the secrets that it may hold.
func (Source) Read(ctx context.Context, env action.Env, exact string) (channels.File, error) {
	if err := env.Permits(capability); err != nil {
		return channels.File{}, err
	}
	env.Turn = nil // A file that has gone since is not replaced by one with a similar name.
	found, err := findImage(ctx, env, exact)
	if err == nil && found.ID != 0 && found.Original == nil {
		err = erased(exact, found)
	}
	if found.ID != 0 && found.Name == exact {
		found.Name = "photo." + path.Base(found.Mime)
	}
	return channels.File{Name: found.Name, Data: found.Original}, err
}

func download(ctx context.Context, env action.Env, query url.Values) (channels.File, error) {
	if query.Has("thumbnail") && env.May(capability) {
		found, err := findImage(ctx, env, query.Get("path"))
		return channels.File{Name: "thumbnail.jpg", Data: found.Thumbnail}, err
	}
	return Source{}.Read(ctx, env, query.Get("path"))
}
