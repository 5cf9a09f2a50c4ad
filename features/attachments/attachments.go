// Package attachments is what passes between a chat and a workspace besides text: images that
// come in, what is kept of them and of recordings, and files that go out.
package attachments

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/prompt"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "attachments", Summary: "view or save an image", From: trust.Own}

// recentFor is how long the setting "recent" keeps an image, or a recording that could not be transcribed.
const recentFor = 24 * time.Hour

type attachments struct {
	feature.Services
	// keep is the setting privacy.attachments.
	keep string
}

// New returns the feature. keep is the setting privacy.attachments.
func New(services feature.Services, keep string) feature.Feature {
	a := attachments{services, keep}
	keptFor, saving := time.Duration(0), "Keep an attached image as a file."
	switch keep {
	case "recent":
		keptFor = recentFor
	case "metadata", "thumbnail":
		saving += " Call it in the turn that brought the image."
	}
	return feature.Feature{
		Actions: []*action.Action{
			action.New(action.Spec[sendInput]{
				ID: "send_file", Title: "Send file", Description: "Send a file to this chat.", Capability: capability,
				Everyday: &action.Form{Fields: "path"}, Small: &action.Form{Fields: "path"}, Apply: a.send,
			}),
			action.New(action.Spec[viewInput]{
				ID: "view_image", Title: "Look at image", Description: "Ask about an attached image, or one in the workspace.",
				Small:      &action.Form{Description: "Look at the user's photo again.", Fields: "path question", OnceLoaded: true},
				Capability: capability, Preview: a.previewView, Apply: a.view,
			}),
			action.New(action.Spec[saveInput]{
				ID: "save_image", Title: "Save image", Description: saving,
				Capability: capability, Risk: action.Medium, Hazard: action.InWorkspace, Preview: save, Restore: unsave,
				Why: "This copies a file to where other programs, or a remote model, may read it.",
			}),
		},
		Commands: []command.Command{{
			Name: "send", Args: "PATH", Summary: "Send a workspace file here", Capability: capability, Run: sendCommand,
			Answers: command.Answers{"": phrases.IsName},
		}},
		Receive: a.receive, Downloads: []feature.Download{{Name: "attachment", Open: download}},
		Changed: func(_ context.Context, tx *db.Tx, _ int64) {
			tx.AtCommit.ReleaseAttachments(keptFor.Seconds()) // At the commit, it sees the end of a turn that tx ends.
		},
		Tidy: func(ctx context.Context) error {
			if err := services.DB.ReleaseAttachments(ctx, keptFor.Seconds()); err != nil || keep == "full" {
				return err
			}
			return services.DB.ReleaseUnheard(ctx, keptFor.Seconds())
		},
	}
}

func (a attachments) receive(ctx context.Context, env action.Env, file feature.Attachment) (feature.Received, error) {
	if strings.HasPrefix(file.MIME, "image/svg") {
		return feature.Received{}, nil // a drawing in XML is a document
	}
	place, err := a.store(ctx, env, file)
	if err != nil || file.Speech {
		return feature.Received{MayKeep: a.keep == "recent" || a.keep == "full"}, err
	}
	// With view_image on offer, the model can look again when it is asked something else.
	err = env.DB.LoadCapability(ctx, capability.Name, env.Dialog.ID)
	input := action.Keep(viewInput{Path: place, Question: file.Text})
	return feature.Received{
		Note: prompt.ImageNote(place),
		Call: &db.PreparedCall{Action: "view_image", Input: string(input)},
	}, err
}

// store returns the path by which an attachment is found again.
func (a attachments) store(ctx context.Context, env action.Env, file feature.Attachment) (string, error) {
	if a.keep == "full" {
		return env.Folder.Receive(file.Name, file.MIME, file.Content)
	}
	row := db.AddAttachmentParams{
		DialogID: env.Dialog.ID, ChatID: env.Chat.ID, PersonID: env.Person.ID, Key: file.Key,
		Name: a.Redactor.Text(text.Line(file.Name, 100)), Mime: text.Line(file.MIME, 100), Size: file.Content.Size(),
	}
	var err error
	if !file.Speech {
		if row.Original, err = io.ReadAll(io.NewSectionReader(file.Content, 0, row.Size)); err != nil {
			return "", err
		}
	}
	if !file.Speech && a.keep == "thumbnail" {
		if row.Thumbnail, err = shrink(row.Original, thumbnailSide); err != nil {
			slog.Info("an image has no thumbnail", "error", err) // view_image tells its sender why
		}
	}
	id, err := env.DB.AddAttachment(ctx, row)
	return fmt.Sprint(receivedPrefix, id), err
}
