package discord

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/e2e/fake"
)

// Types of interaction, and of the first response to one.
const (
	slashCommand = 2
	buttonPress  = 3
	modalSubmit  = 5

	deferredReply  = 5
	deferredUpdate = 6
	showModal      = 9
)

const (
	responseTime = 3 * time.Second
	tokenLife    = 15 * time.Minute
)

type interactionEvent struct {
	ID          string          `json:"id"`
	Application string          `json:"application_id"`
	Type        int             `json:"type"`
	Token       string          `json:"token"`
	Guild       string          `json:"guild_id,omitempty"`
	Channel     *channel        `json:"channel"`
	ChannelID   string          `json:"channel_id"`
	User        user            `json:"user,omitzero"`
	Member      member          `json:"member,omitzero"`
	Locale      string          `json:"locale"`
	Message     *message        `json:"message,omitempty"`
	Data        interactionData `json:"data"`
}

type member struct {
	User user `json:"user"`
}

type interactionData struct {
	Name          string      `json:"name,omitempty"`
	Options       []option    `json:"options,omitempty"`
	CustomID      string      `json:"custom_id,omitempty"`
	ComponentType int         `json:"component_type,omitempty"`
	Components    []component `json:"components,omitempty"`
}

type option struct {
	Type  int    `json:"type"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

type callback struct {
	Type int `json:"type"`
	Data struct {
		Flags      int         `json:"flags"`
		CustomID   string      `json:"custom_id"`
		Title      string      `json:"title"`
		Components []component `json:"components"`
	} `json:"data"`
}

type interaction struct {
	event    interactionEvent
	user     int
	created  time.Time
	response callback
	// original is the message that a deferred reply stands for. It is empty while loading.
	original  *message
	followUps []*message
}

// Slash runs a registered command, given as "/name args", in a server channel or a thread, or
// in the user's direct channel if channel is empty. It returns once the bot has responded.
func (s *Server) Slash(t testing.TB, user int, channel, line string) {
	t.Helper()
	name, args, _ := strings.Cut(strings.TrimPrefix(line, "/"), " ")
	data := interactionData{Name: name}
	s.state.Await(t, func() bool {
		i := slices.IndexFunc(s.commands, func(c Command) bool { return c.Name == name && (args == "" || len(c.Options) > 0) })
		if i >= 0 && args != "" {
			first := s.commands[i].Options[0]
			data.Options = []option{{Type: first.Type, Name: first.Name, Value: args}}
		}
		return i >= 0
	}, func() string { return "a registered command that takes " + line })
	s.interact(t, user, channel, interactionEvent{Type: slashCommand, Data: data})
}

// Press implements [fake.Platform]. Discord keeps no presses, so the user waits until a bot is
// connected. A button from someone else's direct channel is pressed in the user's own.
func (s *Server) Press(t testing.TB, user int, m fake.Message, label string) {
	t.Helper()
	s.press(t, user, m, label)
}

// Correct implements [fake.Platform]. The button must open a modal.
func (s *Server) Correct(t testing.TB, user int, m fake.Message, label, text string) {
	t.Helper()
	pressed, response := s.press(t, user, m, label)
	if response.Type != showModal {
		t.Fatalf("the button %q opened no modal", label)
	}
	box := response.Data.Components[0]
	filled := component{Type: box.Type, Child: &component{Type: textInput, CustomID: box.Child.CustomID, Value: text}}
	s.interact(t, user, pressed.ChannelID, interactionEvent{
		Type: modalSubmit, Message: pressed.Message,
		Data: interactionData{CustomID: response.Data.CustomID, Components: []component{filled}},
	})
}

func (s *Server) press(t testing.TB, user int, m fake.Message, label string) (interactionEvent, callback) {
	t.Helper()
	i := slices.IndexFunc(m.Buttons, func(b fake.Button) bool { return b.Label == label })
	if i < 0 {
		t.Fatalf("no button %q among %v", label, m.Buttons)
	}
	pressed := component{Type: button, Style: 2, Label: label, CustomID: m.Buttons[i].Data}
	event := interactionEvent{
		Type:    buttonPress,
		Message: &message{ID: m.ID, Author: botUser, Components: []component{{Type: actionRow, Children: []component{pressed}}}},
		Data:    interactionData{CustomID: pressed.CustomID, ComponentType: button},
	}
	s.state.Do(func() {
		if held := s.find(m.ID); held != nil && s.channels[held.Channel].Guild != "" {
			event.ChannelID = held.Channel
		}
	})
	return event, s.interact(t, user, event.ChannelID, event)
}

// interact returns the bot's first response, and fails the test if that is late. If the
// connection ends first, the user tries again on the next.
func (s *Server) interact(t testing.TB, user int, channel string, event interactionEvent) callback {
	t.Helper()
	for {
		var c *session
		s.state.Await(t, func() bool { c = s.listening(); return c != nil }, func() string { return "a bot to interact with" })
		i := &interaction{user: user}
		s.state.Do(func() {
			where := s.place(t, user, channel)
			event.ID, event.Token, event.Application, event.Locale = s.newID(), rand.Text(), ApplicationID, "en-GB"
			event.Guild, event.Channel, event.ChannelID = where.Guild, where, where.ID
			if where.Guild == "" {
				event.User = s.person(user)
			} else {
				event.Member.User = s.person(user)
			}
			i.event, i.created = event, s.now()
			s.interactions = append(s.interactions, i)
			c.dispatch("INTERACTION_CREATE", encode(event))
		})
		late := make(chan struct{})
		time.AfterFunc(responseTime, func() { close(late) })
		var response callback
		if !s.state.Until(late, func() bool { response = i.response; return response.Type != 0 || c.login == 0 }) {
			t.Fatalf("the bot did not respond to an interaction within %s", responseTime)
		}
		if response.Type != 0 {
			return response
		}
	}
}

func (s *Server) interactionOf(r *http.Request, life time.Duration) *interaction {
	for _, i := range s.interactions {
		if i.event.Token == r.PathValue("token") && s.now().Sub(i.created) < life {
			return i
		}
	}
	return nil
}

// callback takes the three kinds of response that Bridge gives.
func (s *Server) callback(r *http.Request) response {
	i := s.interactionOf(r, responseTime)
	var c callback
	switch err := json.NewDecoder(r.Body).Decode(&c); {
	case i == nil || i.event.ID != r.PathValue("id"):
		return failure(http.StatusNotFound, 10062, "Unknown interaction")
	case i.response.Type != 0:
		return failure(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case err != nil:
		return invalidForm
	case c.Type == deferredReply && c.Data.Flags&^ephemeral == 0:
		i.original = &message{Author: botUser, Flags: c.Data.Flags}
	case c.Type == deferredUpdate && i.event.Type != slashCommand:
	case c.Type == showModal && i.event.Type != modalSubmit && c.validModal():
	default:
		return invalidForm
	}
	i.response = c
	return noContent
}

func (c callback) validModal() bool {
	for _, l := range c.Data.Components {
		if l.Type != label || !fits(l.Label, 1, 45) || !fits(l.Description, 0, 100) ||
			l.Child == nil || l.Child.Type != textInput || !fits(l.Child.CustomID, 1, 100) || l.Child.Style < 1 || l.Child.Style > 2 {
			return false
		}
	}
	return fits(c.Data.CustomID, 1, 100) && fits(c.Data.Title, 1, 45) && len(c.Data.Components) >= 1 && len(c.Data.Components) <= 5
}

func (s *Server) onWebhook(e func(*http.Request, *interaction) response) endpoint {
	return func(r *http.Request) response {
		i := s.interactionOf(r, tokenLife)
		if i == nil {
			return failure(http.StatusUnauthorized, 50027, "Invalid Webhook Token")
		}
		if i.response.Type == 0 {
			return failure(http.StatusNotFound, 10015, "Unknown Webhook")
		}
		return e(r, i)
	}
}

func (s *Server) followUp(r *http.Request, i *interaction) response {
	m := &message{Author: botUser}
	answer := s.revise(r, m)
	if answer.status == http.StatusOK {
		i.followUps = append(i.followUps, m)
	}
	return answer
}

func (s *Server) editOriginal(r *http.Request, i *interaction) response {
	if i.original == nil {
		return unknownMessage
	}
	return s.revise(r, i.original)
}

func (s *Server) deleteOriginal(_ *http.Request, i *interaction) response {
	if i.original == nil {
		return unknownMessage
	}
	i.original = nil
	return noContent
}
