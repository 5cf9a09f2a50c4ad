package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"mime"
	"net/mail"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/xuri/excelize/v2"

	"bridge/db/dbtest"
	fakemail "bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/radicale"
	"bridge/features/calendar"
	"bridge/features/tasks"
	"bridge/internal/mailio"
)

// belongings is what a person has before an errand.
type belongings struct {
	Name  string
	Files map[string]string
	// Actions are taken in order, each written "ACTION JSON".
	Actions []string
	Mails   []householdMail
}

// householdMail is in the inbox if it has From, and in Sent if it has To. Holds is the text of its attached File.
type householdMail struct{ From, To, Subject, Text, File, Holds string }

// householdServices outlast an errand, and are emptied for the next.
type householdServices struct {
	calendar *radicale.Server
	mailbox  *fakemail.Server
	all      map[string]belongings
}

func startHouseholdServices(t *testing.T) householdServices {
	s := householdServices{radicale.Start(t), fakemail.New(t), readErrandFile[map[string]belongings](t, "households")}
	s.calendar.Do(t, "MKCALENDAR", "/ann/home/", "")
	s.mailbox.Create(t, "Sent")
	s.mailbox.Create(t, "Drafts")
	return s
}

// household is a running Bridge with one person's belongings. It is about noon there.
type household struct {
	*bridge
	mailbox  *fakemail.Server
	language string
	began    time.Time
	threads  int
}

func (s householdServices) household(t *testing.T, language string, modelSettings []string) *household {
	zone := middayZone()
	h := &household{bridge: newSerialHome(t), mailbox: s.mailbox, language: language, began: time.Now().In(zone)}
	h.database = dbtest.Migrated(t)
	box, own := s.mailbox.Settings(), s.all[language]
	h.set(modelSettings...)
	h.set("BRIDGE_DATABASE_URL="+h.database, "BRIDGE_HTTP_TOKEN="+apiToken, zoneSetting(zone),
		"BRIDGE_MODULES_CALENDAR_URL="+s.calendar.URL, "BRIDGE_MODULES_CALENDAR_USERNAME=ann",
		"BRIDGE_MODULES_CALENDAR_PASSWORD="+radicale.Password,
		"BRIDGE_MODULES_MAIL_ADDRESS="+box.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+box.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+box.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+box.SMTPURL)

	s.calendar.Do(t, "DELETE", "/ann/home/", "")
	s.calendar.Do(t, "MKCALENDAR", "/ann/home/", "")
	s.mailbox.Empty(t, "INBOX", "Sent", "Drafts")
	for i, m := range own.Mails {
		h.deliver(m, time.Duration(i+1)*time.Hour)
	}
	for name, content := range own.Files {
		h.write(name, document(t, name, content))
	}
	h.start()
	h.sql(fmt.Sprintf("UPDATE people SET name = '%s', language = '%s', language_chosen = true", own.Name, language))
	for _, call := range h.fillAll(own.Actions) {
		h.act(call)
	}
	return h
}

func (h *household) deliver(m householdMail, ago time.Duration) {
	other, err := mail.ParseAddress(m.From + m.To)
	succeed(h.t, err)
	folder, draft := "INBOX", mailio.Draft{
		From: []*mail.Address{other}, To: []*mail.Address{{Address: fakemail.Bot}},
		Subject: m.Subject, Text: h.fill(m.Text), ID: fmt.Sprint(ago, "@people.example"),
	}
	if m.To != "" {
		folder, draft.From, draft.To = "Sent", draft.To, draft.From
	}
	if m.File != "" {
		content := document(h.t, m.File, h.fill(m.Holds))
		draft.Files = []mailio.File{{Name: m.File, MIME: mime.TypeByExtension(path.Ext(m.File)), Data: []byte(content)}}
	}
	raw, err := draft.Bytes()
	succeed(h.t, err)
	h.mailbox.Put(h.t, folder, raw, h.began.Add(-ago))
}

// prepare gives the household what only one errand needs. A scripted model answers the earlier dialog.
func (h *household) prepare(t *testing.T, e errand) *household {
	for i, m := range e.Mails {
		h.deliver(m, time.Duration(i+20)*time.Hour)
	}
	if len(e.Earlier) == 0 {
		return h
	}
	listener, own := model.New(t), slices.Clone(h.env)
	listener.Script(func(model.Request) model.Response { return model.Response{Text: "👍"} })
	h.stop()
	h.unset("BRIDGE_LLM_")
	h.set(listener.Env()...)
	h.start()
	for _, text := range e.Earlier {
		h.send(text)
	}
	h.stop()
	h.sql(`UPDATE messages SET created_at = created_at - interval '7 days'`)
	h.env = own
	h.start()
	eventually(t, "the index", func() bool { return h.count("claims WHERE kind = 'search_index'") == 0 })
	return h
}

// act takes an action through the API, and confirms its card if it has one.
func (h *household) act(call string) {
	id, input, _ := strings.Cut(call, " ")
	response := h.request(apiToken, "POST", "/api/actions/"+id, input) //nolint:bodyclose // request does
	var card struct{ Ref string }
	if err := json.NewDecoder(response.Body).Decode(&card); err != nil || response.StatusCode/100 != 2 {
		h.t.Fatalf("%s: %s %v", call, response.Status, err)
	}
	if response.StatusCode == 202 {
		h.fetch(200, "POST", "/api/cards/"+card.Ref+"/decision", `{"decision":"confirm"}`)
	}
}

// document turns lines of text into a file of the kind that its name says.
func document(t testing.TB, name, content string) string {
	lines := strings.Split(strings.TrimSpace(content), "\n")
	switch path.Ext(name) {
	case ".pdf":
		return pdfOf(lines)
	case ".docx":
		body := "<p><r><t>" + strings.Join(lines, "</t></r></p><p><r><t>") + "</t></r></p>"
		return office(map[string]string{"word/document.xml": "<document><body>" + body + "</body></document>"})
	case ".xlsx":
		book := excelize.NewFile()
		for i, line := range lines {
			if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), new(strings.Split(line, ","))); err != nil {
				t.Fatal(err)
			}
		}
		packed, err := book.WriteToBuffer()
		if err != nil {
			t.Fatal(err)
		}
		return packed.String()
	}
	return content
}

var (
	dayMark  = regexp.MustCompile(`\{(|weekday|date)\+(\d+)\}`)
	waitMark = regexp.MustCompile(`\{in (\d+)\}`)

	weekdaysIn = map[string][]string{
		"en": strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday"),
		"ru": {"в воскресенье", "в понедельник", "во вторник", "в среду", "в четверг", "в пятницу", "в субботу"},
		"zh": strings.Fields("周日 周一 周二 周三 周四 周五 周六"),
	}
	russianMonths = strings.Fields("января февраля марта апреля мая июня июля августа сентября октября ноября декабря")
)

// fill puts in the days and times that depend on when the errand runs.
func (h *household) fill(text string) string {
	text = dayMark.ReplaceAllStringFunc(text, func(mark string) string {
		parts := dayMark.FindStringSubmatch(mark)
		days, _ := strconv.Atoi(parts[2])
		switch day := h.began.AddDate(0, 0, days); {
		case parts[1] == "":
			return day.Format(time.DateOnly)
		case parts[1] == "weekday":
			return weekdaysIn[h.language][day.Weekday()]
		case h.language == "ru":
			return fmt.Sprint(day.Day(), " ", russianMonths[day.Month()-1])
		case h.language == "zh":
			return day.Format("1月2日")
		default:
			return day.Format("January 2")
		}
	})
	return waitMark.ReplaceAllStringFunc(text, func(mark string) string {
		wait, _ := time.ParseDuration(waitMark.FindStringSubmatch(mark)[1] + "m")
		var minutes []string
		for at := h.began.Truncate(time.Minute); at.Before(time.Now()); at = at.Add(time.Minute) {
			minutes = append(minutes, at.Add(wait).Format(stateTime))
		}
		return "(" + strings.Join(minutes, "|") + ")"
	})
}

func (h *household) fillAll(texts []string) (filled []string) {
	for _, text := range texts {
		filled = append(filled, h.fill(text))
	}
	return filled
}

const stateTime = "2006-01-02 15:04"

// state is all that the person has, in a line for each thing.
func (h *household) state() []string {
	lines := append(h.fileLines(), h.storedLines()...)
	for _, t := range decoded[tasks.TaskPage](h.t, h.fetch(200, "GET", "/api/tasks", "")).Tasks {
		lines = append(lines, fmt.Sprintf("task: %s | %s | %s | %s", t.Title, t.Status, t.Due, t.Priority))
	}
	span := h.fill("/api/calendar/agenda?from={+0}&to={+360}")
	for _, e := range decoded[calendar.Agenda](h.t, h.fetch(200, "GET", span, "")).Events {
		lines = append(lines, fmt.Sprintf("event: %s | %s-%s", e.Title, e.Start.Format(stateTime), e.End.Format("15:04")))
	}
	for folder, kind := range map[string]string{"INBOX": "inbox", "Sent": "sent", "Drafts": "draft"} {
		for _, m := range h.mailbox.Folder(h.t, folder) {
			to, subject := m.Header.Text("To")+m.Header.Text("Cc")+m.Header.Text("Bcc"), m.Header.Text("Subject")
			body := strings.TrimSpace(m.Text)
			for _, file := range m.Files {
				body += " [" + file.Name + "]"
			}
			lines = append(lines, fmt.Sprintf("%s: %s | %s | %s", kind, to, subject, body))
		}
	}
	return lines
}

func (h *household) fileLines() (lines []string) {
	folder := os.DirFS(h.path(""))
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, "tasks/") {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		if book, err := excelize.OpenReader(bytes.NewReader(content)); err == nil {
			rows, _ := book.GetRows(book.GetSheetName(0))
			content = nil
			for _, row := range rows {
				content = fmt.Appendln(content, strings.Join(row, ","))
			}
		} else if !utf8.Valid(content) || path.Ext(name) == ".pdf" {
			content = fmt.Appendf(nil, "%.8x", sha256.Sum256(content))
		}
		for line := range strings.Lines(string(content)) {
			if line = strings.Trim(line, "-* \r\n"); line != "" {
				lines = append(lines, "file "+name+": "+line)
			}
		}
		return err
	})
	if err != nil {
		h.t.Fatal(err)
	}
	return lines
}

// storedLines has the reminders and the facts, and a line for any change that no other line shows.
func (h *household) storedLines() []string {
	rows, _ := h.reader().Query(h.t.Context(), `
			SELECT format('reminder: %s | %s | %s', text, to_char(due_at AT TIME ZONE $1, 'YYYY-MM-DD HH24:MI'), repeat)
			FROM reminders WHERE due_at IS NOT NULL
			UNION ALL SELECT 'fact: ' || text FROM memories
			UNION ALL SELECT 'other: ' || action FROM calls WHERE state = 'done' AND (preview->>'risk')::int > 0
				AND (preview->>'capability' NOT IN ('files', 'memory', 'reminders', 'tasks', 'calendar', 'mail')
					OR action IN ('schedule_prompt', 'delegate_task', 'mail_flag'))`,
		h.began.Location().String())
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	succeed(h.t, err)
	return lines
}
