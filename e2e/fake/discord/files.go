package discord

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	maxFile = 10 << 20
	urlLife = 24 * time.Hour
)

func (s *Server) keep(name, mime string, data []byte) attachment {
	a := attachment{ID: s.newID(), Name: name, MIME: mime, Size: len(data)}
	s.files[a.ID] = data
	return a
}

func signature(id, expiry string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(id+expiry))) }

func (s *Server) signedURL(a attachment) string {
	expiry := strconv.FormatInt(s.now().Add(urlLife).Unix(), 16)
	return fmt.Sprintf("%s/attachments/%s/%s?ex=%s&hm=%s&", s.cdn.URL, a.ID, url.PathEscape(a.Name), expiry, signature(a.ID, expiry))
}

func (s *Server) attachmentHost() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /attachments/{id}/{name...}", func(w http.ResponseWriter, r *http.Request) {
		var data []byte
		var valid bool
		s.state.Do(func() {
			if r.Header.Get("Authorization") != "" {
				s.seen.TokenLeaks++
			}
			expiry, _ := strconv.ParseInt(r.FormValue("ex"), 16, 64)
			data, valid = s.files[r.PathValue("id")]
			valid = valid && s.now().Unix() < expiry && r.FormValue("hm") == signature(r.PathValue("id"), r.FormValue("ex"))
			if valid {
				s.seen.Downloads++
			}
		})
		if !valid {
			http.Error(w, "This content is no longer available.", http.StatusNotFound)
			return
		}
		_, _ = w.Write(data)
	})
	return mux
}

// readForm reads a message to create, as JSON or as a multipart form with files.
func (s *Server) readForm(r *http.Request) (f form, files []attachment, problem response) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		if json.NewDecoder(r.Body).Decode(&f) != nil {
			problem = invalidForm
		}
		return f, nil, problem
	}
	if r.ParseMultipartForm(maxRequest) != nil || json.Unmarshal([]byte(r.FormValue("payload_json")), &f) != nil {
		return f, nil, invalidForm
	}
	for _, described := range f.Attachments {
		file, header, err := r.FormFile("files[" + described.Index.String() + "]")
		if err != nil {
			return f, nil, invalidForm
		}
		if header.Size > maxFile {
			return f, nil, tooLarge
		}
		data, _ := io.ReadAll(file) // It is in memory.
		a := s.keep(cmp.Or(described.Name, header.Filename), header.Header.Get("Content-Type"), data)
		a.Seconds, a.Waveform = described.Seconds, described.Waveform
		files = append(files, a)
	}
	return f, files, response{}
}
