package web

import (
	"mime"
	"net/http"
	"slices"
	"strconv"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/sendable"
)

// harmless are the types that a browser may show in place, since they can run nothing.
var harmless = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "audio/wave", "audio/mpeg", "application/ogg"}

// serveFile writes a file in a way that no browser runs it. Its type is told from its content, never from its name.
func serveFile(v *visit, file channels.File) error {
	kind, disposition := http.DetectContentType(file.Data), "inline"
	if !slices.Contains(harmless, kind) {
		kind, disposition = "application/octet-stream", "attachment"
	}
	v.w.Header().Set("Content-Type", kind)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": file.Name}))
	if file.Blob == "" {
		v.w.Header().Set("Content-Length", strconv.Itoa(len(file.Data)))
	}
	return v.env.DB.CopyFile(v.Context(), v.w, file)
}

// sentFile serves a file that Bridge has sent.
func sentFile(v *visit) error {
	id, _ := strconv.ParseInt(v.PathValue("id"), 10, 64)
	reply, err := v.env.DB.GetHTTPReply(v.Context(), id, v.env.Chat.ID)
	if err != nil {
		return err
	} else if len(reply.Files) == 0 {
		return db.ErrMissing
	}
	file := reply.Files[0]
	if file.Blob != "" {
		// The first part tells the type.
		if file.Data, err = v.env.DB.GetBlobPart(v.Context(), file.Blob, 0); err != nil {
			return err
		}
	}
	return serveFile(v, file)
}

func (c *console) downloading(d feature.Download) handler {
	return func(v *visit) error {
		file, err := d.Open(v.Context(), v.env, v.URL.Query())
		if err == nil {
			file, _, err = sendable.File(c.Redactor, file.Name, file.Data)
		}
		if db.Missing(err) {
			return err
		} else if err != nil {
			return refusal(v, action.Explain(v.env.Say, err))
		}
		return serveFile(v, file)
	}
}
