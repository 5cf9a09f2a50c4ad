package mail

import (
	"context"
	"errors"
	"math"
	"net/mail"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/lazy"
	"bridge/internal/mailio"
	"bridge/internal/match"
	"bridge/internal/text"
)

const (
	// comparedSent is how many of the latest sent mails are looked through for a name. Of the older
	// ones, the server finds up to searchedSent.
	comparedSent, searchedSent = 200, 1000

	mostFacts   = 2000
	mostChoices = 8
	// linkWords may stand in a fact between a person and their name or address.
	linkWords = "my our user user's s email e-mail mail address name named called мой моя моего моему пользователя зовут почта адрес " +
		"我 的 是 叫 用户 邮箱 地址"
)

var (
	// addressPattern takes in letters that no usable address has, so that a part of such an address never passes for one.
	addressPattern = lazy.Regexp(strings.ReplaceAll(`[L.+%&-]+(?:'[L.+%&-]+)*@[L-]+(?:\.[L-]+)*`, "L", `\w\p{Latin}\p{Cyrillic}\pM`))
	// nameWord is a run of Chinese, or a word of another script.
	nameWord = lazy.Regexp(`\p{Han}+|[^\PL\p{Han}]+|\d+`)
	// aroundName is what people say before or after a name or a role.
	aroundName = lazy.Regexp(`(?i)^(?:(?:to|my|our|the|user['’]s|мо[йяеию]\pL{0,2}|наш\pL{0,3}) )+|^给?(?:我们?的?)?|['’]s\b|` +
		` (?:e-?mail(?: address)?|address)$|的?(?:邮箱|地址)+$`)
	// denial marks a fact that says who someone is not, or is no longer.
	denial = lazy.Regexp(`(?i)(^|\PL)(not|no|was|were|had|former|previous|old|ex|or|не|или|бывш\pL+|стар(ый|ая))(\PL|$)|不|前`)
	// ownerAfter captures whose someone is, as in "the accountant of Tom".
	ownerAfter = lazy.Regexp(`\b(?:of|for) (\p{Lu}\pL+)`)
	possessive = lazy.Regexp(`(\pL+)['’]s\b`)
)

// AddressOf returns the address that a name, a role such as "my accountant" or an address means, and never guesses.
// If several people fit, its error lists them for the user to choose from. cmd/bridge can pass it to another
// feature, for use in a Resolve. It works with the module off too, and reads the mailbox only for those who may.
func (m Mailbox) AddressOf(ctx context.Context, env action.Env, written string) (string, error) {
	written = strings.TrimSpace(written)
	if strings.Contains(written, "@") {
		return written, m.checkGiven(ctx, env, written)
	}
	facts, err := factsOf(ctx, env)
	if err != nil {
		return "", err
	}
	words := match.WordsOf(written, linkWords)
	facts = slices.DeleteFunc(facts, func(fact string) bool { return !mentions(withoutAddresses(fact), written) })
	var known []*mail.Address
	if m.readable(env) {
		if known, err = inSession(m.service, session.writtenTo)(ctx, env, searchedNames(words, facts)); err != nil {
			return "", err
		}
	}
	fitting := slices.DeleteFunc(slices.Clone(known), func(a *mail.Address) bool { return !mentions(nameOf(a), written) })
	for _, fact := range facts {
		fitting = append(fitting, meantBy(fact, words, known)...)
	}
	switch fitting = distinct(fitting); {
	case len(fitting) == 1:
		return fitting[0].Address, nil
	case len(fitting) > 1:
		var choices []string
		for _, a := range fitting[:min(len(fitting), mostChoices)] {
			choices = append(choices, strings.TrimSpace(text.Line(a.Name, 60)+" "+asChoice(a.Address)))
		}
		return "", trust.Outside.Wrap(text.Errorf("%.80q could be %s; ask the user which", written, strings.Join(choices, ", ")))
	case len(facts) > 0:
		return "", refuse("no address is known for %.80q; a remembered fact says %.200q; ask the user", written, facts[0])
	}
	return "", errUnknownRecipient(written)
}

func (m Mailbox) readable(env action.Env) bool { return m.service != nil && env.May(capability) }

func asChoice(address string) string { return "(" + address + ")" }

type unknownRecipientError struct{ error }

func (e unknownRecipientError) Unwrap() error { return e.error }

func errUnknownRecipient(written string) error {
	return unknownRecipientError{refuse("the user has not written to %.80q before; ask for the address", written)}
}

// mentions reports whether a text has every word of a name, initials included. Only Russian may change an ending,
// since Jan is not Jane. Chinese has to stand in one piece, since 王明 is not 王小明.
func mentions(said, name string) bool {
	said = match.Fold(said)
	have := nameWord().FindAllString(said, -1)
	wanted := nameWord().FindAllString(match.Fold(aroundName().ReplaceAllString(name, " ")), -1)
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(word string) bool {
		switch first, _ := utf8.DecodeRuneInString(word); {
		case isChinese(first):
			return !strings.Contains(strings.ReplaceAll(said, " ", ""), word)
		case unicode.Is(unicode.Latin, first):
			return !slices.Contains(have, word)
		}
		return match.Words{word}.In(have) == nil
	})
}

func isChinese(char rune) bool { return unicode.Is(unicode.Han, char) }

func nameOf(a *mail.Address) string {
	local, _, _ := strings.Cut(a.Address, "@")
	return a.Name + " " + local
}

func withoutAddresses(s string) string { return addressPattern().ReplaceAllString(s, " ") }

// distinct keeps the first of each address, in lower case.
func distinct(all []*mail.Address) (kept []*mail.Address) {
	for _, a := range all {
		if address := strings.ToLower(a.Address); !slices.Contains(addressesIn(kept), address) {
			kept = append(kept, &mail.Address{Name: a.Name, Address: address})
		}
	}
	return kept
}

// factsOf returns the remembered facts that the dialog may see.
func factsOf(ctx context.Context, env action.Env) (facts []string, _ error) {
	if !env.May(action.Capability{Name: "memory"}) {
		return nil, nil
	}
	rows, err := env.DB.ListMemories(ctx, db.ListMemoriesParams{
		Person: env.Dialog.PersonID, ChatGroup: env.Dialog.GroupID, Workspace: env.Workspace.ID, FromID: math.MaxInt64, Most: mostFacts,
	})
	for _, row := range rows {
		facts = append(facts, row.Text)
	}
	return facts, err
}

// without returns the words that others lacks.
func without(words, others match.Words) match.Words {
	shared := words.In(others)
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(shared, word) })
}

// restOf returns what a fact says besides some words, its addresses and the linkWords.
func restOf(fact string, words match.Words) match.Words {
	return without(without(match.WordsOf(withoutAddresses(fact), linkWords), words), match.Words(strings.Fields(linkWords)))
}

// meantBy returns whom a fact gives for the words, if it says no more than who that is. So "My accountant is Ann
// Lee" counts, and neither "Tom's accountant is Ann Lee" nor "My accountant was Ann Lee" does.
func meantBy(fact string, words match.Words, known []*mail.Address) (meant []*mail.Address) {
	said := withoutAddresses(fact)
	if denial().MatchString(said) {
		return nil
	}
	for _, owner := range append(possessive().FindAllStringSubmatch(said, -1), ownerAfter().FindAllStringSubmatch(said, -1)...) {
		if len(restOf(owner[1], words)) > 0 {
			return nil
		}
	}
	rest := restOf(fact, words)
	if addresses := addressPattern().FindAllString(fact, -1); addresses != nil {
		if len(without(rest, match.WordsOf(strings.Join(match.Names(fact), " ")))) > 0 {
			return nil
		}
		for _, address := range addresses {
			meant = append(meant, &mail.Address{Address: address})
		}
		return meant
	}
	return slices.DeleteFunc(slices.Clone(known), func(a *mail.Address) bool {
		// The rest lacks the characters of a Chinese name that are also fillers, so the fact has to hold the whole name.
		if strings.ContainsFunc(rest.String(), isChinese) {
			return !mentions(said, a.Name) || len(without(rest, match.WordsOf(a.Name))) > 0
		}
		return !mentions(nameOf(a), rest.String())
	})
}

// searchedNames returns a word of the name, and one of the name that each of a few facts may give.
func searchedNames(words match.Words, facts []string) []string {
	names := slices.Clone(words[:min(len(words), 1)])
	for _, fact := range facts[:min(len(facts), 2)] {
		if rest := restOf(fact, words); len(rest) > 0 {
			names = append(names, rest[0])
		}
	}
	return names
}

// writtenTo returns the recipients of the latest sent mails, and of older ones that have one of the names.
func (c session) writtenTo(ctx context.Context, names []string) (known []*mail.Address, _ error) {
	folder := []string{c.folders.Find("Sent")}
	sent, err := c.newestOfEach(ctx, folder, comparedSent, imap.SearchCriteria{})
	if err != nil {
		return nil, err
	}
	if len(sent) == comparedSent {
		for _, name := range names {
			older, err := c.newestOfEach(ctx, folder, searchedSent, addressedTo(name))
			if err != nil && !mailio.Refused(err) {
				return nil, err
			}
			sent = append(sent, older...)
		}
	}
	for _, m := range sent {
		known = slices.Concat(known, m.Header.Addresses("To"), m.Header.Addresses("Cc"))
	}
	return known, nil
}

func addressedTo(name string) imap.SearchCriteria {
	return imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{header("To", name), header("Cc", name)}}}
}

// checkGiven refuses an address that a model has made up, or has picked in the user's place.
func (m Mailbox) checkGiven(ctx context.Context, env action.Env, written string) error {
	address, err := mailio.ParseAddress(written)
	if err != nil {
		return refuse("a recipient is no usable address; for each, %w", err)
	} else if env.Turn == nil {
		return nil
	}
	if open, err := env.DB.IsChoiceOpen(ctx, env.Dialog.ID, asChoice(address)); err != nil {
		return err
	} else if open {
		return refuse("several people fit that name, and the user has not chosen yet; ask the user which")
	}
	texts, err := env.DB.ListTextsWithAddress(ctx, env.Dialog.ID, address)
	if err != nil {
		return err
	}
	facts, err := factsOf(ctx, env)
	if snapshot := env.Dialog.Snapshot; snapshot != nil {
		texts = append(texts, *snapshot)
	}
	if who, err := assistant.Load(env.Folder, env.Dialog.Assistant); err == nil {
		texts = append(texts, who.Word(env.Variables(), "").System)
	}
	given := addressPattern().FindAllString(strings.ToLower(strings.Join(append(texts, facts...), "\n")), -1)
	if err != nil || slices.Contains(given, address) {
		return err
	}
	if m.readable(env) {
		if known, err := inSession(m.service, session.knows)(ctx, env, address); known || err != nil {
			return err
		}
	}
	return errUnknownRecipient(address)
}

// knows reports whether an address is the user's own, one that they have written to, or that of a recent sender.
func (c session) knows(ctx context.Context, address string) (bool, error) {
	known, err := c.writtenTo(ctx, []string{address})
	if err != nil {
		return false, err
	}
	received, err := c.newestIn(ctx, "INBOX", imap.SearchCriteria{}, recentMails)
	for _, m := range received {
		known = append(known, m.Header.Addresses("From")...)
	}
	isIt := func(other string) bool { return strings.EqualFold(other, address) }
	return isIt(c.account.Address) || slices.ContainsFunc(addressesIn(known), isIt), err
}

// resolveRecipients replaces names with addresses.
func (s *service) resolveRecipients(ctx context.Context, env action.Env, in message) (_ message, err error) {
	if env.Turn == nil {
		return in, nil // a script writes only to those that it names exactly
	}
	for _, list := range [][]string{in.To, in.Cc, in.Bcc} {
		for i, written := range list {
			list[i], err = Mailbox{service: s}.AddressOf(ctx, env, written)
			// A reply may be what is meant by a new mail, but is no way to forward one.
			if _, unknown := errors.AsType[unknownRecipientError](err); unknown && in.Forwards == "" {
				return in, refuse("the user has not written to %.80q before; "+
					"if they have a mail from them, use mail_reply, or else ask for the address", written)
			} else if err != nil {
				return in, err
			}
		}
	}
	return in, nil
}
