package calendar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// configured is the name of the source that modules.calendar.url gives.
const configured = "main"

// sourcesCapability is never granted: whoever has it chooses what this machine connects to.
var sourcesCapability = action.Capability{
	Name: "calendar_sources", Summary: "connect or remove calendars", Owners: true, Fixed: true, From: trust.Own,
}

// connection is how a source is reached. It is stored only sealed.
type connection struct {
	// Address is a URL or a path. If Workspace names a folder of the workspaces, the path stays inside it.
	Address, Workspace string
	Username, Password string
	MayBePrivate       bool
}

func onTheWeb(address string) bool {
	scheme, _, ok := strings.Cut(strings.ToLower(address), "://")
	return ok && slices.Contains([]string{"http", "https", "webcal", "webcals"}, scheme)
}

func (s *Service) connect(name string, c connection) (*source, error) {
	src := &source{name: name, key: c}
	if !onTheWeb(c.Address) {
		src.feed, src.open = true, func() (*os.File, error) {
			if c.Workspace == "" {
				return os.Open(strings.TrimPrefix(c.Address, "file://"))
			}
			root, err := workdir.Folder{Dir: filepath.Join(s.services.Workspaces, c.Workspace)}.Open()
			if err != nil {
				return nil, err
			}
			defer root.Close()
			file, _, err := root.OpenRegular(c.Address)
			return file, err
		}
		return src, nil
	}
	address, err := url.Parse(c.Address)
	if err != nil {
		return nil, text.Errorf("the address is malformed")
	}
	src.feed = strings.HasPrefix(address.Scheme, "webcal")
	if src.feed {
		address.Scheme = "https"
	}
	if c.Password != "" {
		address.User = url.UserPassword(cmp.Or(c.Username, address.User.Username()), c.Password)
	}
	src.remote = &server{remote: newRemote(address, c.MayBePrivate)}
	src.feed = src.feed || address.RawQuery != "" || filepath.Ext(address.Path) == ".ics"
	return src, nil
}

func sealName(name string) string { return "calendar source " + name }

// sources returns the configured source, that of the mailbox and then the stored ones, each with the copy that it has.
func (s *Service) sources(ctx context.Context) (all []*source, problems []SourceProblem, err error) {
	rows, err := s.services.DB.ListCalendarSources(ctx)
	if err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.known
	s.known = map[string]*source{}
	add := func(name string, c connection, err error) {
		src := old[name]
		if err == nil && (src == nil || src.key != c) {
			src, err = s.connect(name, c)
		}
		if err != nil {
			problems = append(problems, problem(name, err))
			return
		}
		all = append(all, src)
		s.known[name] = src
	}
	if set := s.settings; set.URL != "" {
		add(configured, connection{Address: set.URL, Username: set.Username, Password: set.Password, MayBePrivate: true}, nil)
	}
	if s.signedIn != nil {
		all, s.known[s.signedIn.name] = append(all, s.signedIn), s.signedIn
	}
	for _, row := range rows {
		var c connection
		plain, err := s.services.Box.Unseal(sealName(row.Name), row.Sealed)
		if err == nil {
			err = json.Unmarshal([]byte(plain), &c)
		}
		add(row.Name, c, err)
	}
	if len(all)+len(problems) == 0 {
		problems = []SourceProblem{problem("", errNoSource)}
	}
	return all, problems, nil
}

func (s *Service) sourcesAction() *action.Action {
	return action.New(action.Spec[struct{}]{
		ID: "calendar_sources", Title: "Calendars", Description: "List calendars as source/name.", Capability: Capability,
		Apply: func(ctx context.Context, env action.Env, _ struct{}) (action.Outcome, error) {
			calendars, problems, err := s.read(ctx)
			lines := Agenda{Problems: problems}.problems(env.Say)
			for _, cal := range calendars {
				if !cal.writable {
					cal.title = env.Say.Sprintf("%s (read only)", cal.title)
				}
				lines = append(lines, cal.title)
			}
			return action.Outcome{Text: strings.Join(lines, "\n"), From: trust.Outside}, err
		},
	})
}

type sourceName struct {
	Name string `json:"name"`
}

type addSourceInput struct {
	sourceName
	Address string `json:"address,omitempty" jsonschema:"public ICS URL or workspace file; never a secret"`
	Private bool   `json:"private,omitempty" jsonschema:"on a private network"`
}

var (
	validName   = text.Name(`[\pL\pN_-]+`, 20)
	errTaken    = text.Errorf("a source of that name exists; choose another name, or remove it first")
	errNoSource = errors.New("no calendar is connected")
	errNoSecret = text.Errorf(`a password or a secret address must not pass through a chat. On the server, set CALENDAR_URL ` +
		`(and CALENDAR_USERNAME, CALENDAR_PASSWORD) and run: bridge do calendar_add_source '{"name": "work"}'`)
)

// connection takes secrets only from the environment of a command line, because an action's input
// is stored and shown. The address and the password come together, so no input can send the password elsewhere.
func (s *Service) connection(env action.Env, in addSourceInput) (c connection, err error) {
	c = connection{Address: strings.TrimSpace(in.Address), MayBePrivate: in.Private}
	address, malformed := url.Parse(c.Address)
	switch own := strings.TrimSpace(os.Getenv("CALENDAR_URL")); {
	case !validName(in.Name):
		return c, text.Errorf("name the source with one word of up to 20 letters or digits")
	case in.Name == configured:
		return c, errTaken
	case c.Address == "" && own != "" && s.services.Guest && env.Turn == nil:
		c = connection{Address: own, Username: os.Getenv("CALENDAR_USERNAME"), Password: os.Getenv("CALENDAR_PASSWORD"), MayBePrivate: true}
		if !onTheWeb(own) {
			c.Address, err = filepath.Abs(strings.TrimPrefix(own, "file://"))
		}
	case c.Address == "" || malformed == nil && address.User != nil:
		return c, errNoSecret
	case !onTheWeb(c.Address):
		c.Workspace, err = filepath.Rel(s.services.Workspaces, env.Folder.Dir)
	}
	return c, err
}

func (s *Service) addSourceAction() *action.Action {
	return action.New(action.Spec[addSourceInput]{
		ID: "calendar_add_source", Title: "Connect calendar", Capability: sourcesCapability, Risk: action.High,
		Why: "This has me connect to a new address from now on.", Hazard: action.CarriesOut,
		Description: "Connect a calendar. For a login or a secret address, give only a name.",
		// The preview contacts nothing.
		Preview: func(_ context.Context, env action.Env, in addSourceInput) (action.Preview, error) {
			c, err := s.connection(env, in)
			detail := cmp.Or(in.Address, env.Say.Sprintf("The address in CALENDAR_URL."))
			if c.MayBePrivate {
				detail += "\n" + env.Say.Sprintf("It may reach this machine and its private network.")
			}
			return action.Preview{Preview: db.Preview{Target: in.Name, Detail: detail}}, err
		},
		Apply: func(ctx context.Context, env action.Env, in addSourceInput) (action.Outcome, error) {
			c, err := s.connection(env, in)
			if err != nil {
				return action.Outcome{}, err
			}
			src, err := s.connect(in.Name, c)
			if err != nil {
				return action.Outcome{}, err
			}
			read := src.read(ctx)
			if read.failure != nil {
				return action.Outcome{}, trust.Outside.Wrap(text.Errorf("the source was not added: %w", read.failure))
			}
			said := []string{env.Say.Sprintf("Connected.")}
			for _, found := range read.collections {
				if found.guessed != "" {
					said = append(said, EncodingGuess{in.Name, found.guessed}.explain(env.Say))
				}
			}
			sealed := s.services.Box.Seal(sealName(in.Name), string(action.Keep(c)))
			receipt := append([]string{env.Say.Sprintf("Connected the calendar %s.", action.Stress(in.Name))}, said[1:]...)
			return action.Outcome{Text: strings.Join(said, " "), Receipt: strings.Join(receipt, " ")}, store(ctx, env, in.Name, sealed)
		},
	})
}

func store(ctx context.Context, env action.Env, name string, sealed []byte) error {
	added, err := env.DB.AddCalendarSource(ctx, name, sealed)
	if err == nil && added == 0 {
		return errTaken
	}
	return err
}

func (s *Service) removeSourceAction() *action.Action {
	return action.New(action.Spec[sourceName]{
		ID: "calendar_remove_source", Title: "Remove calendar", Description: "Disconnect a source.",
		Capability: sourcesCapability, Risk: action.Medium, OwnRows: true,
		Why: "This takes a calendar out of your agenda.", Hazard: action.Harmless,
		Preview: func(ctx context.Context, env action.Env, in sourceName) (action.Preview, error) {
			sealed, err := env.DB.GetCalendarSource(ctx, in.Name)
			if db.Missing(err) {
				err = text.Errorf("no added source is named %q; %q is removed by unsetting modules.calendar.url", in.Name, configured)
			}
			preview := db.Preview{Target: in.Name, Detail: env.Say.Sprintf("Its events stay where they are."), Undoable: true}
			return action.Preview{Preview: preview, Stamp: digest(string(sealed)), Before: sealed}, err
		},
		Apply: func(ctx context.Context, env action.Env, in sourceName) (action.Outcome, error) {
			receipt := env.Say.Sprintf("Disconnected the calendar %s.", action.Stress(in.Name))
			return action.Outcome{Text: env.Say.Sprintf("Removed."), Receipt: receipt}, env.DB.RemoveCalendarSource(ctx, in.Name)
		},
		Restore: func(ctx context.Context, env action.Env, in sourceName, saved action.Saved) error {
			return store(ctx, env, in.Name, saved.Before)
		},
	})
}
