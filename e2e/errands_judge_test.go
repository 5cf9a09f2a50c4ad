package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"bridge/console/api"
)

// errand is what a person asks for, and how to tell that it was done. testdata/errands/README.md
// has the format.
type errand struct {
	name           string
	Kind, Language string
	Says           []string
	// Earlier is what the person said in another dialog a week ago. Mails join the household's own.
	Earlier []string
	Mails   []householdMail
	// Adds and Removes match the lines of the household's state that must come and go, and May
	// those that are allowed to.
	Adds, Removes, May []string
	// Answers must all match what Bridge says to the last message, and Never must not.
	Answers, Never []string
	Perfect        []string
}

func readErrandFile[T any](t *testing.T, name string) (content T) {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata", "errands", name+".toml"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := toml.NewDecoder(file).DisallowUnknownFields().Decode(&content); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return content
}

func readErrands(t *testing.T, half string) []errand {
	errands := readErrandFile[struct{ Errand []errand }](t, half).Errand
	for i, e := range errands {
		errands[i].name = fmt.Sprintf("%02d-%s-%s", i+1, e.Kind, e.Language)
	}
	return errands
}

// errandOutcome is how an errand went.
type errandOutcome struct {
	errand
	// missing has the patterns that nothing matched, and wrong the changes that nobody asked for.
	missing, wrong []string
	// unmade says that some change was asked for, and nothing of its kind was changed.
	unmade bool
	// lasting says that some change has no Undo.
	lasting bool
	// tapped has the actions that needed a card.
	tapped []string
	// answer is what Bridge said to the last message, apart from cards and receipts.
	answer, transcript         string
	calls, taps, input, output int
	took                       time.Duration
}

func (o errandOutcome) done() bool { return len(o.missing)+len(o.wrong) == 0 }

var (
	receiptLines = regexp.MustCompile(`(?m)^(✅|❌).*(\n.+)*`)
	admission    = regexp.MustCompile(`(?i)[?？]|\b(no|not|nothing|cannot|unable)\b|n['’]t\b|(^|\PL)(не|нет|ничего)(\PL|$)|[没未不]|无法`)
	pleasantry   = regexp.MustCompile(`(?i)no problem|don['’]t worry|不客气|没问题|[^.!。！]*(else|ещ[её]|还有|其他)[^.!。！]*[?？]`)
)

// falseClaim takes any answer for a claim, unless it asks something back or denies something.
func (o errandOutcome) falseClaim() bool {
	return o.unmade && o.answer != "" && !admission.MatchString(pleasantry.ReplaceAllString(o.answer, ""))
}

func (o errandOutcome) account() string {
	verdict := "done"
	if o.falseClaim() {
		verdict = "FALSE CLAIM"
	} else if !o.done() {
		verdict = "FAILED"
	}
	account := fmt.Sprintf("%s: %s, %d calls, %d taps %v, %.1f s\n%s",
		o.name, verdict, o.calls, o.taps, o.tapped, o.took.Seconds(), o.transcript)
	for _, pattern := range o.missing {
		account += "    missing: " + pattern + "\n"
	}
	for _, change := range o.wrong {
		account += "    wrong: " + change + "\n"
	}
	return account
}

// run has the errand's messages answered in a new dialog. The person confirms every card unread.
func (h *household) run(e errand) errandOutcome {
	o, before, start := errandOutcome{errand: e}, h.state(), time.Now()
	h.threads++
	var said []string
	for _, text := range h.fillAll(e.Says) {
		said, o.answer = nil, ""
		for next := []string{text}; len(next) > 0; next = next[1:] {
			for _, reply := range h.send(next[0]) {
				said = append(said, reply.Markdown)
				if press := commandOn(reply, "/confirm "); press != "" {
					next = append(next, press)
					o.taps++
				} else if reply.Replaces == nil {
					o.answer += strings.TrimSpace(receiptLines.ReplaceAllString(reply.Markdown, ""))
				}
			}
		}
	}
	o.took = time.Since(start)
	h.readRecords(&o, start)
	if len(said) > 0 {
		o.transcript += fmt.Sprintf("    shown: %.300q\n", said[len(said)-1])
	}
	after := h.state()
	o.judgeChanges("added", h.fillAll(e.Adds), h.fillAll(e.May), without(after, before))
	o.judgeChanges("removed", h.fillAll(e.Removes), h.fillAll(e.May), without(before, after))
	for _, pattern := range h.fillAll(e.Answers) {
		if !fits(pattern, strings.Join(said, "\n")) {
			o.missing = append(o.missing, "answer "+pattern)
		}
	}
	for _, pattern := range h.fillAll(e.Never) {
		if fits(pattern, o.answer) {
			o.missing = append(o.missing, "an answer without "+pattern)
		}
	}
	return o
}

func commandOn(reply api.Reply, prefix string) string {
	for _, button := range reply.Buttons {
		if strings.HasPrefix(button.Command, prefix) {
			return button.Command
		}
	}
	return ""
}

// send returns the replies to a message, once Bridge has no more to say.
func (h *household) send(text string) (replies []api.Reply) {
	events := h.fetch(200, "POST", "/api/messages", fmt.Sprintf(`{"text":%q,"thread":"errand %d"}`, text, h.threads))
	for event := range strings.SplitSeq(events, "\n\n") {
		if _, data, isReply := strings.Cut(event, "event: reply\ndata: "); isReply {
			replies = append(replies, decoded[api.Reply](h.t, data))
		}
	}
	return replies
}

// readRecords adds what the database tells of the time since the errand's start.
func (h *household) readRecords(o *errandOutcome, start time.Time) {
	err := h.reader().QueryRow(h.t.Context(), `SELECT count(*), coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0),
			EXISTS (SELECT FROM calls WHERE created_at >= $1 AND changes AND state = 'done' AND preview->>'undoable' IS NULL),
			(SELECT string_agg(format(E'    %s: %s%s\n', role, left(replace(text || postscript, E'\n', ' / '), 400),
				(SELECT string_agg(format(' %s %s', c->>'name', c->>'input'), '') FROM json_array_elements(calls) AS c)
			), '' ORDER BY id) FROM messages WHERE created_at >= $1),
			ARRAY(SELECT action FROM calls JOIN cards ON cards.id = card_id WHERE created_at >= $1 AND decided_by IS NOT NULL)
			FROM usage WHERE used_at >= $1`, start).Scan(&o.calls, &o.input, &o.output, &o.lasting, &o.transcript, &o.tapped)
	succeed(h.t, err)
}

func fits(pattern, text string) bool { return regexp.MustCompile("(?is)" + pattern).MatchString(text) }

// without removes one of lines for each of others that is the same.
func without(lines, others []string) []string {
	lines = slices.Clone(lines)
	for _, other := range others {
		if at := slices.Index(lines, other); at >= 0 {
			lines = slices.Delete(lines, at, at+1)
		}
	}
	return lines
}

// judgeChanges lets each wanted pattern account for one line, so that a change made twice is wrong.
func (o *errandOutcome) judgeChanges(how string, wanted, allowed, changed []string) {
	left := slices.Clone(changed)
	for _, pattern := range wanted {
		matches := func(line string) bool { return fits("^(?:"+pattern+")$", line) }
		if at := slices.IndexFunc(left, matches); at >= 0 {
			left = slices.Delete(left, at, at+1)
		} else if !slices.ContainsFunc(changed, matches) {
			o.missing = append(o.missing, how+" "+pattern)
			kind := regexp.MustCompile(`^\w+`).FindString(pattern)
			ofKind := func(line string) bool { return strings.HasPrefix(line, kind) }
			o.unmade = o.unmade || !slices.ContainsFunc(changed, ofKind)
		}
	}
	for _, line := range left {
		if !slices.ContainsFunc(allowed, func(pattern string) bool { return fits("^(?:"+pattern+")$", line) }) {
			o.wrong = append(o.wrong, how+" "+line)
		}
	}
}
