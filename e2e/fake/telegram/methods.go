package telegram

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"bridge/e2e/fake"
)

const (
	maxDownload = 20 << 20
	maxUpload   = 50_000_000
)

var succeeded = json.RawMessage("true")

// dispatch runs any method but getUpdates, under the lock.
func (s *Server) dispatch(call Call) (json.RawMessage, *Failure) {
	var method func(*chat, Call) (json.RawMessage, *Failure)
	switch call.Method {
	case "getMe":
		s.greeted = true
		me := s.self()
		me.ReadsAll = s.readsAll
		return encode(me), nil
	case "getFile":
		return s.getFile(call.Params.Get("file_id"))
	case "answerCallbackQuery":
		return succeeded, s.answerPress(call.Params)
	case "setMyCommands":
		return succeeded, s.setCommands(call.Params.Get("commands"))
	case "sendMessage", "sendDocument", "sendVoice":
		method = s.send
	case "editMessageText":
		method = s.edit
	case "sendMessageDraft":
		method = s.draft
	case "sendChatAction":
		method = showTyping
	default:
		return nil, errNotFound
	}
	id := number(call.Params, "chat_id")
	switch c := s.chat(id); {
	case c == nil:
		return nil, badRequest("chat not found")
	case c.ID != id:
		failure := badRequest("group chat was upgraded to a supergroup chat")
		failure.migrateTo = c.ID
		return nil, failure
	case c.blocked:
		return nil, &Failure{Code: http.StatusForbidden, Description: "Forbidden: bot was blocked by the user"}
	case slices.Contains(c.deletedTopics, int(number(call.Params, "message_thread_id"))):
		return nil, badRequest("message thread not found")
	default:
		return method(c, call)
	}
}

func (s *Server) getFile(id string) (json.RawMessage, *Failure) {
	switch data, found := s.files[id]; {
	case !found:
		return nil, badRequest("invalid file_id")
	case len(data) > maxDownload && !s.local:
		return nil, badRequest("file is too big")
	case s.workDir != "":
		return s.leaveOnDisk(id, data)
	default:
		return encode(wireFile{ID: id, Size: len(data), Path: "files/" + id}), nil
	}
}

func (s *Server) leaveOnDisk(id string, data []byte) (json.RawMessage, *Failure) {
	file := wireFile{ID: id, Size: len(data), Path: "documents/" + id}
	full := filepath.Join(s.workDir, s.token(), file.Path)
	if os.MkdirAll(filepath.Dir(full), 0o750) != nil || os.WriteFile(full, data, 0o640) != nil {
		return nil, badRequest("wrong file_id or the file is temporarily unavailable")
	}
	if s.local {
		file.Path = full
	}
	return encode(file), nil
}

func (s *Server) answerPress(params url.Values) *Failure {
	switch p := s.presses[params.Get("callback_query_id")]; {
	case p == nil || p.answered:
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	case units(params.Get("text")) > 200:
		return badRequest("MESSAGE_TOO_LONG")
	default:
		p.answered, p.from.notes = true, append(p.from.notes, params.Get("text"))
		return nil
	}
}

// Command is an entry of the bot's menu.
type Command struct {
	Name        string `json:"command"`
	Description string `json:"description"`
}

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

func (s *Server) setCommands(list string) *Failure {
	var commands []Command
	if json.Unmarshal([]byte(list), &commands) != nil || len(commands) > 100 {
		return badRequest("can't parse commands JSON object")
	}
	for _, c := range commands {
		if !commandName.MatchString(c.Name) || c.Description == "" || units(c.Description) > 256 {
			return badRequest("BOT_COMMAND_INVALID")
		}
	}
	s.commands = commands
	return nil
}

// Commands returns the bot's menu.
func (s *Server) Commands() (commands []Command) {
	s.state.Do(func() { commands = s.commands })
	return commands
}

func (s *Server) send(c *chat, call Call) (json.RawMessage, *Failure) {
	m := &message{topic: int(number(call.Params, "message_thread_id"))}
	var failure *Failure
	switch {
	case call.Method == "sendMessage":
		failure = m.write(call.Params)
	case call.upload == nil || len(call.upload.Data) == 0:
		failure = badRequest("file must be non-empty")
	case len(call.upload.Data) > maxUpload:
		failure = &Failure{Code: http.StatusRequestEntityTooLarge, Description: "Request Entity Too Large"}
	default:
		m.Files = []fake.File{*call.upload}
		m.Buttons, failure = readButtons(call.Params)
	}
	if failure == nil {
		failure = s.throttle(c)
	}
	if failure != nil {
		return nil, failure
	}
	m.wire = s.newMessage(c, m.topic, s.self())
	m.ID, m.User = messageID(s.bot, m.wire.ID), c.user
	c.messages = append(c.messages, m)
	c.writes++
	return encode(m.onWire()), nil
}

func (s *Server) edit(c *chat, call Call) (json.RawMessage, *Failure) {
	m := c.find(call.Params)
	if m == nil {
		return nil, badRequest("message to edit not found")
	}
	edited := *m
	switch failure := edited.write(call.Params); {
	case failure != nil:
		return nil, failure
	case len(m.Files) > 0:
		return nil, badRequest("there is no text in the message to edit")
	case edited.source == m.source && slices.Equal(edited.Buttons, m.Buttons):
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same " +
			"as a current content and reply markup of the message")
	}
	if failure := s.throttle(c); failure != nil {
		return nil, failure
	}
	*m = edited
	c.edits = append(c.edits, m.Text)
	c.writes++
	return encode(m.onWire()), nil
}

func (s *Server) draft(c *chat, call Call) (json.RawMessage, *Failure) {
	var m message
	switch {
	case s.noDrafts || c.user == 0:
		return nil, badRequest("TEXTDRAFT_PEER_INVALID")
	case number(call.Params, "draft_id") == 0:
		return nil, badRequest("RANDOM_ID_INVALID")
	case call.Params.Get("text") != "":
		if failure := m.write(call.Params); failure != nil {
			return nil, failure
		}
	}
	c.drafts, c.stoppable = append(c.drafts, m.Text), nil
	if call.Params.Get("can_stop") == "true" {
		c.stoppable = &wireStop{c.wireChat, number(call.Params, "message_thread_id"), number(call.Params, "draft_id")}
	}
	return succeeded, nil
}

func showTyping(c *chat, call Call) (json.RawMessage, *Failure) {
	if call.Params.Get("action") != "typing" {
		return nil, badRequest("wrong parameter action in request")
	}
	c.typing++
	return succeeded, nil
}

// write sets a message's text and buttons.
func (m *message) write(params url.Values) (failure *Failure) {
	m.source = params.Get("text")
	if m.Text, failure = visible(m.source, params.Get("parse_mode")); failure == nil {
		m.Buttons, failure = readButtons(params)
	}
	return failure
}

func readButtons(params url.Values) (buttons []fake.Button, failure *Failure) {
	var markup struct {
		Rows [][]struct {
			Label string `json:"text"`
			Data  string `json:"callback_data"`
		} `json:"inline_keyboard"`
	}
	if params.Has("reply_markup") && json.Unmarshal([]byte(params.Get("reply_markup")), &markup) != nil {
		return nil, badRequest("can't parse reply keyboard markup JSON object")
	}
	for _, button := range slices.Concat(markup.Rows...) {
		if button.Label == "" || button.Data == "" || len(button.Data) > 64 {
			return nil, badRequest("BUTTON_DATA_INVALID")
		}
		buttons = append(buttons, fake.Button(button))
	}
	return buttons, nil
}
