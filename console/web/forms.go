package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/people"
	"bridge/channels"
	"bridge/console/httpchat"
	"bridge/internal/paging"
)

func (c *console) maxUpload() int64 { return int64(c.Limits.FileMiB) << 20 }

// withForm reads a form of either encoding for a handler, with its lines ended as they were typed.
func (c *console) withForm(handle func(*visit, url.Values) error) handler {
	return func(v *visit) error {
		err := v.ParseForm()
		if err == nil {
			err = v.ParseMultipartForm(c.maxUpload())
		}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return action.Refusal(v.env.Say.Sprintf("That is more than the limit of %d MiB at a time.", c.Limits.FileMiB))
		} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
			return action.Refusal(v.env.Say.Sprintf("The form did not arrive whole. Send it again."))
		}
		for _, values := range v.PostForm {
			for i := range values {
				values[i] = strings.ReplaceAll(values[i], "\r\n", "\n")
			}
		}
		return handle(v, v.PostForm)
	}
}

// back leads to the page that the form names, or else the one that it was on, with a card to show.
func (c *console) back(v *visit, cardID int64) error {
	to, err := url.Parse(cmp.Or(v.URL.Query().Get("to"), v.Referer()))
	if err != nil || !slices.ContainsFunc(c.pages, func(p feature.Page) bool { return p.Path == to.Path }) {
		to = &url.URL{Path: "/"}
	}
	query := to.Query()
	if query.Del("card"); cardID != 0 && to.Path != "/actions" {
		query.Set("card", fmt.Sprint(cardID))
	}
	http.Redirect(v.w, v.Request, (&url.URL{Path: to.Path, RawQuery: query.Encode()}).String(), http.StatusSeeOther)
	return nil
}

// submit passes a message to the inbox, as a platform would.
func (c *console) submit(v *visit, m channels.Message) error {
	person := v.env.Person
	m.Key, m.Address = rand.Text(), people.LocalAddress(person)
	m.From = channels.Sender{ID: fmt.Sprint(person.ID), Local: true, Person: person.ID}
	if err := c.Inbox.Accept(v.Context(), channels.Batch{Messages: []channels.Message{m}}); err != nil {
		return err
	}
	return c.back(v, 0)
}

// uploads returns the files in one field of a form.
func uploads(v *visit, field string) (all []channels.File, _ error) {
	for _, header := range cmp.Or(v.MultipartForm, &multipart.Form{}).File[field] {
		file, err := header.Open()
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(file)
		file.Close()
		if err != nil {
			return nil, err
		}
		all = append(all, httpchat.Upload(header.Filename, header.Header.Get("Content-Type"), data))
	}
	return all, nil
}

func (c *console) send(v *visit, form url.Values) error {
	m := channels.Message{Text: strings.TrimSpace(form.Get("text")), Edits: form.Get("edits")}
	var err error
	if m.Files, err = uploads(v, "files"); err != nil {
		return err
	}
	switch {
	case m.Text == "" && len(m.Files) == 0:
		return c.back(v, 0)
	case len(m.Text) > c.Limits.MessageKiB<<10:
		// The chat would say so too, but the text would be gone from its box by then.
		return action.Refusal(v.env.Say.Sprintf("That message is longer than the limit of %d KiB. Send it as a file.", c.Limits.MessageKiB))
	}
	return c.submit(v, m)
}

// press handles a button. It waits for the outcome of a card's decision, so that a refusal can be shown on any page.
func (c *console) press(v *visit, form url.Values) error {
	name, ref := command.FirstWord(strings.TrimPrefix(form.Get("command"), "/"))
	if httpchat.Decisions(c.Core.Cards())[name] == nil {
		return c.submit(v, channels.Message{Text: strings.TrimSpace(form.Get("command") + " " + form.Get("answer")), Pressed: true})
	}
	named := action.ParseRef(ref)
	if err := httpchat.Decide(v.Context(), c.Core, v.env, named, name); err != nil {
		return err
	}
	// A card that was shown over the page stays there, as its receipt.
	if from, err := url.Parse(v.Referer()); err == nil && name != "reject" && paging.Number(from.Query(), "card", 0) == named.ID {
		return c.back(v, named.ID)
	}
	return c.back(v, 0)
}

func (c *console) resend(v *visit) error {
	if err := c.Resend(v.Context(), paging.Number(v.URL.Query(), "reply", 0), v.env.Person); err != nil {
		return err
	}
	return c.back(v, 0)
}
