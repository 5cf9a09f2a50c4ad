package mail

import (
	"context"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/mailio"
	"bridge/internal/match"
	"bridge/internal/text"
)

const (
	kindWords = "email mail message inbox new unread latest last recent письмо почта новые 邮件 新"
	// recentMails is how many of a folder's latest mails are looked through for a name.
	recentMails = 100
	// A model is shown the start of this many mails, if a search finds no more.
	fewMails, startBytes = 3, 600
	// startedMailBytes is the largest mail that is fetched for its start, unless it is the best match.
	startedMailBytes = 1 << 20
)

// nearest returns the recent mails that share the most words with their sender and subject, and the
// inbox's recent mails. It goes on from the inbox to Archive and Sent until a mail that fits has all the words.
func (c session) nearest(ctx context.Context, said string, fits func(item) bool) (nearest, inbox []item, _ error) {
	words, best, seen := match.WordsOf(said, kindWords), 0.5, map[string]bool{}
	address, err := mailio.ParseAddress(strings.TrimSpace(said))
	isAddress := err == nil
	for _, folder := range c.usualFolders() {
		recent, err := c.newestIn(ctx, folder, imap.SearchCriteria{}, recentMails)
		if err != nil {
			return nil, nil, err
		}
		if folder == "INBOX" {
			inbox = recent
		}
		for _, m := range recent {
			weight := words.In(match.WordsOf(m.sender() + " " + m.Header.Text("Subject"))).Weight()
			if isAddress {
				weight = words.Weight()
			}
			switch {
			case seen[m.key], isAddress && !slices.Contains(addressesIn(m.Header.Addresses("From")), address):
			case weight > best:
				nearest, best = []item{m}, weight
			case weight == best && nearest != nil:
				nearest = append(nearest, m)
			}
			seen[m.key] = true
		}
		if len(words) == 0 || best >= words.Weight() && slices.ContainsFunc(nearest, fits) {
			break
		}
	}
	// The user's own answer shares its subject with the mail that they mean.
	if others := slices.DeleteFunc(slices.Clone(nearest), func(m item) bool { return m.own }); len(others) > 0 {
		nearest = others
	}
	return nearest, inbox, nil
}

func anyMail(item) bool { return true }

// searchAction saves a model further calls. With no match it lists the nearest mails, and of a few it shows the start.
// Of the first match it also shows the attached documents.
func (c session) searchAction(ctx context.Context, q query) (action.Outcome, error) {
	if c.env.Small() {
		q.size = 2 * fewMails
		if words := match.WordsOf(q.Words); len(words.In(match.WordsOf(kindWords))) == len(words) {
			q.Words = "" // "new mail" is no text to look for
		}
	}
	p, err := c.search(ctx, q)
	if err != nil || c.env.Turn == nil {
		return c.list(p), err
	}
	if len(p.items) == 0 && q.Words+q.From != "" && q.Folder+q.Cursor+q.Since+q.Before == "" {
		nearest, recent, err := c.nearest(ctx, q.Words+" "+q.From, anyMail)
		if err != nil {
			return action.Outcome{}, err
		}
		note := "No mail has all those words; these are the nearest."
		p.items = nearest
		if nearest == nil {
			p.items, note = recent, "No mail has those words; these are the newest."
		}
		p.warn(note)
		p.items = p.items[:min(len(p.items), fewMails)]
	}
	var files []mailio.File
	for i, m := range p.items {
		if i == 0 && q.Words+q.From != "" {
			p.items[i].start, files = c.startOf(ctx, m, int64(c.Limits.FileMiB)<<20)
		} else if len(p.items) <= fewMails {
			p.items[i].start, _ = c.startOf(ctx, m, startedMailBytes)
		}
	}
	listed := c.list(p)
	if len(files) > 0 {
		listed.Text += "\n[The first mail has attached: " + match.Quoted(files, nameOfFile) + "]" + c.glance(ctx, p.items[0].id, files)
	}
	return listed, nil
}

// startOf returns the start of a mail's text, and its files. It has neither for a larger mail, or one that cannot be read now.
func (c session) startOf(ctx context.Context, m item, largest int64) (string, []mailio.File) {
	if m.Size > largest {
		return "", nil
	}
	whole, files, _ := c.showWithFiles(ctx, m)
	_, body, _ := strings.Cut(whole, "\n\n")
	return text.Line(body, startBytes), files
}

// named returns the id of the newest mail that words name, if all that fit are from one sender.
func (c session) named(ctx context.Context, said string) (string, error) {
	return c.namedAmong(ctx, said, anyMail)
}

func (c session) namedAmong(ctx context.Context, said string, fits func(item) bool) (string, error) {
	if _, _, isID := parseID(said); isID {
		return said, nil
	}
	nearest, recent, err := c.nearest(ctx, said, fits)
	if err != nil {
		return "", err
	}
	fitting := slices.DeleteFunc(slices.Clone(nearest), func(m item) bool { return !fits(m) })
	if len(slices.Compact(each(fitting, item.sender))) == 1 {
		return fitting[0].id, nil
	} else if len(nearest) > 0 {
		recent = nearest
	}
	choices := match.Quoted(recent[:min(len(recent), 5)], func(m item) string { return m.id + " " + m.title(c.env) })
	return "", text.Errorf("no one mail fits %.80q; the nearest are %s", said, choices)
}

// idOf returns the id of the mail that a model means.
func (s *service) idOf(ctx context.Context, env action.Env, said string) (string, error) {
	if _, _, isID := parseID(said); isID || env.Turn == nil {
		return said, nil
	}
	return inSession(s, session.named)(ctx, env, said)
}

func (s *service) resolveRead(ctx context.Context, env action.Env, in idInput) (_ idInput, err error) {
	in.ID, err = s.idOf(ctx, env, in.ID)
	return in, err
}

type replyInput struct {
	Sender string `json:"sender" jsonschema:"a name, or the mail's id"`
	Text   string `json:"text"`
}

func (c session) resolveReply(ctx context.Context, in replyInput) (replyInput, error) {
	words := match.WordsOf(in.Sender, kindWords)
	id, err := c.namedAmong(ctx, in.Sender, func(m item) bool {
		return strings.Contains(in.Sender, "@") || mentions(m.sender(), in.Sender) || mentions(m.sender(), words.String())
	})
	if err != nil && strings.Contains(in.Sender, "@") {
		// They have not written, so there is nothing to answer.
		return in, action.Instead("mail_send", message{To: []string{in.Sender}, Subject: text.Line(in.Text, 60), Text: in.Text})
	}
	if err != nil {
		return in, err
	}
	return in, action.Instead("mail_send", message{Answers: id, Text: in.Text})
}

func (s *service) find(ctx context.Context, env action.Env, search *action.Search) error {
	if !search.Thorough {
		return nil
	}
	_, err := inSession(s, func(c session, ctx context.Context, words string) (none struct{}, _ error) {
		nearest, _, err := c.nearest(ctx, words, anyMail)
		for i, m := range nearest[:min(len(nearest), fewMails)] {
			largest, place := int64(startedMailBytes), "with the id "+m.id
			if i == 0 {
				largest = glancedFileBytes
			}
			start, files := c.startOf(ctx, m, largest)
			if i == 0 {
				place += c.glance(ctx, m.id, files)
			}
			search.Add(action.Found{Kind: "a mail", Place: place, Text: m.title(env) + ": " + start, From: trust.Outside})
		}
		return none, err
	})(ctx, env, search.Words.String())
	return err
}
