package discord

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

const nonceMemory = 3 * time.Minute

func (c *channel) find(id string) *message {
	if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.ID == id }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

var mention = regexp.MustCompile(`\\.|<@([!&]?)(\d+)>|@everyone|@here`)

// publish adds a message to a channel, and tells the bots that are connected.
func (s *Server) publish(c *channel, m *message) {
	m.ID, m.Channel, m.created = s.newID(), c.ID, s.now()
	s.findMentions(m)
	c.messages, c.LastMessage = append(c.messages, m), &m.ID
	if c.Thread != nil && c.Thread.Archived {
		c.Thread = &threadMetadata{Changed: s.now()}
	}
	s.announce(m)
}

func (s *Server) findMentions(m *message) {
	m.Mentions, m.MentionRoles = nil, nil
	for _, found := range mention.FindAllStringSubmatch(m.Content, -1) {
		switch id := found[2]; {
		case found[1] == "&":
			m.MentionRoles = append(m.MentionRoles, id)
		case id == BotID:
			m.Mentions = append(m.Mentions, botUser)
		case id != "":
			m.Mentions = append(m.Mentions, s.person(int(number(id)-userBase)))
		}
	}
}

// view is a message as the API shows it now, with newly signed addresses.
func (s *Server) view(m message) message {
	m.Attachments, m.Snapshots = slices.Clone(m.Attachments), slices.Clone(m.Snapshots)
	for i, a := range m.Attachments {
		m.Attachments[i].URL = s.signedURL(a)
	}
	for i, forwarded := range m.Snapshots {
		m.Snapshots[i].Message = s.view(forwarded.Message)
	}
	if m.Referenced != nil {
		referenced := s.view(*m.Referenced)
		referenced.Referenced = nil
		m.Referenced = &referenced
	}
	return m
}

func (s *Server) history(r *http.Request, c *channel) response {
	s.seen.HistoryReads++
	limit, valid := pageLimit(r)
	after, before := r.FormValue("after"), r.FormValue("before")
	switch {
	case s.faults.unreadable[c.ID]:
		return badGateway
	case !valid || after != "" && before != "":
		return invalidForm
	case !s.may(c, ReadHistory):
		return ok([]message{})
	}
	matching := slices.DeleteFunc(slices.Clone(c.messages), func(m *message) bool {
		return number(m.ID) <= number(after) || before != "" && number(m.ID) >= number(before)
	})
	if after != "" {
		matching = matching[:min(limit, len(matching))]
	}
	page := []message{}
	for _, m := range slices.Backward(matching[max(len(matching)-limit, 0):]) {
		page = append(page, s.view(*m))
	}
	return ok(page)
}

func (s *Server) getMessage(_ *http.Request, c *channel, m *message) response {
	if !s.may(c, ReadHistory) {
		return missingPermissions
	}
	return ok(s.view(*m))
}

func (s *Server) createMessage(r *http.Request, c *channel) response {
	if s.faults.failedSends > 0 {
		s.faults.failedSends--
		return badGateway
	}
	answer := s.create(r, c)
	if s.faults.lostResponses > 0 && answer.status == http.StatusOK {
		s.faults.lostResponses--
		return response{}
	}
	return answer
}

func (s *Server) create(r *http.Request, c *channel) response {
	f, files, problem := s.readForm(r)
	if problem.status != 0 {
		return problem
	}
	m := &message{Author: botUser, Attachments: files, nonce: f.Nonce}
	f.apply(m)
	if f.Reference != nil {
		m.Referenced = c.find(f.Reference.Message)
	}
	switch {
	case !s.may(c, Send) && c.Type == directChannel:
		return failure(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case !s.may(c, Send):
		return missingPermissions
	case !s.may(c, SendVoice) && m.Flags&voiceMessage != 0:
		return failure(http.StatusBadRequest, 50173, "You cannot send voice messages in this channel.")
	case !s.may(c, ReadHistory) && f.Reference != nil:
		return failure(http.StatusForbidden, 160002, "Cannot reply without permission to read message history")
	case !fits(f.Nonce, 0, 25), f.Reference != nil && m.Referenced == nil && (f.Reference.MustExist == nil || *f.Reference.MustExist):
		return invalidForm
	}
	if problem := m.check(); problem.status != 0 {
		return problem
	}
	for _, earlier := range c.messages {
		if f.EnforceNonce && f.Nonce != "" && earlier.nonce == f.Nonce && s.now().Sub(earlier.created) < nonceMemory {
			return ok(s.view(*earlier))
		}
	}
	if m.Referenced != nil {
		m.Type = replyMessage
	}
	s.observe(f, m)
	s.publish(c, m)
	return ok(s.view(*m))
}

func (s *Server) editMessage(r *http.Request, c *channel, m *message) response {
	switch {
	case m.Author.ID != BotID:
		return failure(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
	case m.Flags&voiceMessage != 0:
		return failure(http.StatusBadRequest, 50162, "Voice messages cannot be edited.")
	case c.Thread != nil && c.Thread.Archived:
		return failure(http.StatusBadRequest, 50083, "Thread is archived")
	}
	answer := s.revise(r, m)
	if answer.status == http.StatusOK {
		s.seen.Edits = append(s.seen.Edits, s.shown(m))
	}
	return answer
}

// revise applies a request without files to m, if the result is a valid message.
func (s *Server) revise(r *http.Request, m *message) response {
	var f form
	if json.NewDecoder(r.Body).Decode(&f) != nil {
		return invalidForm
	}
	revised := *m
	f.apply(&revised)
	if problem := revised.check(); problem.status != 0 {
		return problem
	}
	*m = revised
	s.observe(f, m)
	return ok(s.view(*m))
}

func (f form) apply(m *message) {
	if f.Content != nil {
		m.Content = strings.TrimSpace(*f.Content)
	}
	if f.Components != nil {
		m.Components = *f.Components
	}
	if f.Flags != nil {
		m.Flags = *f.Flags | m.Flags&ephemeral
	}
}

// check returns what is wrong with a message from the bot, or the zero response.
func (m *message) check() response {
	if m.Content == "" && len(m.Attachments)+len(m.Components) == 0 {
		return failure(http.StatusBadRequest, 50006, "Cannot send an empty message")
	}
	if !fits(m.Content, 0, 2000) || !validRows(m.Components) {
		return invalidForm
	}
	if m.Flags&voiceMessage == 0 {
		return response{}
	}
	if m.Content != "" || len(m.Components) > 0 {
		return failure(http.StatusBadRequest, 50159, "Voice messages do not support additional content.")
	}
	if len(m.Attachments) != 1 || !strings.HasPrefix(m.Attachments[0].MIME, "audio/") {
		return failure(http.StatusBadRequest, 50160, "Voice messages must have a single audio attachment.")
	}
	if a := m.Attachments[0]; a.Seconds <= 0 || len(a.Waveform) == 0 || len(a.Waveform) > 256 {
		return failure(http.StatusBadRequest, 50161, "Voice messages must have supporting metadata.")
	}
	return response{}
}

func validRows(rows []component) bool {
	ids := map[string]bool{}
	for _, row := range rows {
		if row.Type != actionRow || len(row.Children) == 0 || len(row.Children) > 5 {
			return false
		}
		for _, b := range row.Children {
			if b.Type != button || b.Style < 1 || b.Style > 4 || !fits(b.Label, 1, 80) || !fits(b.CustomID, 1, 100) || ids[b.CustomID] {
				return false
			}
			ids[b.CustomID] = true
		}
	}
	return len(rows) <= 5
}

var link = regexp.MustCompile(`(?:^|[^<])(https?://[^\s)]+)`)

// observe records whom a message would ping, and which links Discord would fetch for embeds.
func (s *Server) observe(f form, m *message) {
	for _, found := range mention.FindAllStringSubmatch(m.Content, -1) {
		kind := "everyone"
		switch {
		case strings.HasPrefix(found[0], `\`):
			continue
		case found[1] == "&":
			kind = "roles"
		case found[2] != "":
			kind = "users"
		}
		if f.Mentions == nil || slices.Contains(f.Mentions.Parse, kind) ||
			slices.Contains(slices.Concat(f.Mentions.Users, f.Mentions.Roles), found[2]) {
			s.seen.Pings = append(s.seen.Pings, found[0])
		}
	}
	if m.Referenced != nil && (f.Mentions == nil || f.Mentions.RepliedUser) {
		s.seen.Pings = append(s.seen.Pings, "<@"+m.Referenced.Author.ID+">")
	}
	if m.Flags&suppressEmbeds == 0 {
		for _, found := range link.FindAllStringSubmatch(m.Content, -1) {
			s.seen.Embeds = append(s.seen.Embeds, found[1])
		}
	}
}
