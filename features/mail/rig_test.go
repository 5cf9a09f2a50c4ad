package mail

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/config"
	"bridge/db"
	"bridge/db/dbtest"
	provider "bridge/e2e/fake/mail"
	"bridge/internal/mailio"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

// rig is the module on a real Dovecot, for the owner in private.
type rig struct {
	t testing.TB
	*service
	server  *provider.Server
	env     action.Env
	model   *utility
	written int
}

// utility is the model that triage asks.
type utility struct {
	feature.Core
	asked  []string
	answer func(mails string) string
}

func (u *utility) Ask(_ context.Context, _ action.Env, role models.Role, _ string, m llm.Message) (string, error) {
	if role != models.Utility {
		return "", fmt.Errorf("asked the role %s", role)
	}
	u.asked = append(u.asked, m.Text)
	return u.answer(m.Text), nil
}

func newRig(t testing.TB) *rig {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	r := &rig{t: t, server: provider.New(t), model: &utility{}}
	store, err := db.Open(t.Context(), dbtest.Migrated(t))
	r.must(err)
	t.Cleanup(store.Close)
	account, err := mailio.NewAccount("modules.mail", mailio.Settings(r.server.Settings()), nil)
	r.must(err)
	r.service = &service{account: account, Services: feature.Services{
		Core: r.model, Redactor: redact.New([]string{provider.Password}), Limits: config.Limits{FileMiB: 1, MessageKiB: 256, MIMEDepth: 32},
	}}
	r.env = action.Env{DB: store.Queries, Say: text.For(""), Zone: time.UTC}
	r.env.Policy.LetIn, r.env.Person.IsOwner, r.env.Dialog.PersonID = true, true, new(int64(1))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// put files a mail from user 1, of some days ago. The fields come first, and so win.
func (r *rig) put(folder, subject string, days int, fields string, flags ...imap.Flag) {
	r.written++
	raw := fmt.Sprintf("%sFrom: user1@people.example\nTo: %s\nSubject: %s\nMessage-ID: <%d@people.example>\n\nText of %[3]s\n", fields, provider.Bot, subject, r.written)
	r.server.Put(r.t, folder, []byte(strings.ReplaceAll(raw, "\n", "\r\n")), time.Now().AddDate(0, 0, -days), flags...)
}

// done is an action that has been previewed and applied.
type done struct {
	action.Preview
	action.Outcome
	undo func() error
}

func try[In any](r *rig, id string, in In) (d done, _ error) {
	input, err := json.Marshal(in)
	r.must(err)
	for _, a := range r.actions() {
		if a.ID != id {
			continue
		}
		if d.Preview, err = a.Preview(r.t.Context(), r.env, string(input)); err == nil {
			d.Outcome, err = a.Apply(r.t.Context(), r.env, string(input))
		}
		d.undo = func() error {
			return a.Restore(r.t.Context(), r.env, string(input), action.Saved{Before: d.Before, Stamp: d.Outcome.Stamp})
		}
		return d, err
	}
	return d, fmt.Errorf("no action %s", id)
}

func do[In any](r *rig, id string, in In) done {
	r.t.Helper()
	d, err := try(r, id, in)
	r.must(err)
	return d
}

func refused[In any](r *rig, id string, in In, why string) {
	r.t.Helper()
	_, err := try(r, id, in)
	r.want(fmt.Sprint(err), why)
}

var listedID = regexp.MustCompile(`(?m)^\w{12}-\d+`)

func (r *rig) ids(q query) []string { return listedID.FindAllString(do(r, "mail_search", q).Text, -1) }

func (r *rig) want(got string, texts ...string) {
	r.t.Helper()
	rest, found := got, false
	for _, text := range texts {
		if _, rest, found = strings.Cut(rest, text); !found {
			r.t.Fatalf("%q is missing, or out of order, in:\n%s", text, got)
		}
	}
}

// holds checks a folder's subjects, each with its flags.
func (r *rig) holds(folder, want string) {
	r.t.Helper()
	var got []string
	for _, m := range r.server.Folder(r.t, folder) {
		line := m.Header.Text("Subject")
		for _, flag := range m.Flags {
			line += strings.TrimSuffix(string(flag), `\Recent`)
		}
		got = append(got, line)
	}
	if strings.Join(got, ", ") != want {
		r.t.Fatalf("%s holds %q, want %q", folder, got, want)
	}
}
