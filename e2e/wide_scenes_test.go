package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"bridge/e2e/fake"
	"bridge/e2e/fake/mail"
	"bridge/voice/audio"
	"bridge/voice/local"
	"bridge/voice/piper"
)

// scenes each fill a stage, start it if they need a server, and return what to time on it.
var scenes = []struct {
	name    string
	prepare func(*stage) []probe
}{
	{"plain", turnScene}, {"voice", voiceScene}, {"whisper", whisperScene}, {"markdown", markdownScene}, {"diff", diffScene}, {"files", filesScene},
	{"documents", documentsScene}, {"history", historyScene}, {"memory", memoryScene}, {"tasks", tasksScene},
	{"agenda", agendaScene}, {"mailbox", mailboxScene}, {"attachment", attachmentScene}, {"ranked", rankedScene}, {"speak", speakScene},
	{"formats", formatsScene}, {"writing", writingScene}, {"adding", addingScene}, {"changes", changesScene}, {"folder", folderScene},
	{"import", importScene},
}

// The words that a search looks for and that prove it right. No generated text has them.
const (
	needle = "xylophone"
	proof  = "quixotic"
)

// recording repeats a sample of three seconds.
func (s *stage) recording() []byte {
	clip, err := os.ReadFile(sample(s.t, "speech/en-librivox-0880.oga"))
	succeed(s.t, err)
	joined, err := audio.JoinOpus(slices.Repeat([][]byte{clip}, s.scale)...)
	succeed(s.t, err)
	return joined
}

// voiceScene leaves out the recogniser, which is the same for every interface.
func voiceScene(s *stage) []probe {
	note := s.recording()
	s.speech.Hear(slices.Repeat([]string{goAhead}, rounds*len(ways))...)
	s.open()
	return []probe{{title: "A voice note, heard by a server", size: 3 * s.scale, unit: "s", note: note, proof: proof}}
}

func whisperScene(s *stage) []probe {
	engine := local.New(local.Options{})
	defer engine.Close()
	if !engine.Ready() {
		s.t.Skip("the speech model is not in the cache")
	}
	s.write("note.ogg", string(s.recording()))
	s.unset("BRIDGE_VOICE_")
	return []probe{{title: "A voice note, heard by Whisper", size: 3 * s.scale, unit: "s", proof: "young man", run: func() string {
		return s.run("", "transcribe", s.path("note.ogg")).stdout
	}}}
}

func speakScene(s *stage) []probe {
	speaker := piper.New(nil)
	defer speaker.Close()
	if !speaker.Ready("en") || piper.CheckProgram() != nil {
		s.t.Skip("this needs espeak-ng, and an English voice in the cache")
	}
	var words string
	for range s.scale {
		words += fmt.Sprintf("Take bus %d. ", 1+s.IntN(20))
	}
	file := filepath.Join(s.t.TempDir(), "note.ogg")
	return []probe{{title: "Reading aloud", size: s.scale, unit: "sentences", proof: "OpusHead", run: func() string {
		s.ends(0, []string{"speak", "--language", "en", words, file})
		note, _ := os.ReadFile(file)
		return string(note)
	}}}
}

func markdownScene(s *stage) []probe {
	s.open()
	return []probe{{title: "An answer in Markdown", size: s.scale, unit: "kB", answer: "# " + proof + "\n\n" + s.markdown(1000*s.scale), proof: proof}}
}

func diffScene(s *stage) []probe {
	lines := s.lines(200 * s.scale)
	for i := 0; i < len(lines); i += 10 + s.IntN(20) {
		lines[i] += " " + needle
	}
	s.write("long.txt", strings.Join(lines, "\n")+"\n")
	s.open()
	return []probe{{
		title: "A card with a diff", size: len(lines), unit: "lines", card: true, proof: proof,
		action: "edit_file", input: fmt.Sprintf(`{"path":"long.txt","old":%q,"new":%q,"all":true}`, needle, proof),
	}}
}

// notes writes files of about 2 kB, in folders, and returns how many.
func (s *stage) notes(count int) int {
	for n := range count {
		s.write(fmt.Sprintf("notes/%d/%s-%d.md", s.IntN(s.scale), s.word(), n), strings.Join(s.lines(10+s.IntN(40)), "\n"))
	}
	return count
}

func filesScene(s *stage) []probe {
	files := s.notes(100 * s.scale)
	s.write("notes/last.md", s.sentence()+"\n"+strings.ToUpper(needle)+" "+proof)
	s.open()
	return []probe{{title: "File search", size: files, unit: "files", action: "search_files", input: `{"query":"` + needle + `"}`, proof: proof}}
}

// longDocument is a file whose last part has the proof.
type longDocument struct {
	format, unit string
	size, last   int
	content      func(int) string
}

func (s *stage) readEnds(noChats bool, documents []longDocument) (probes []probe) {
	for _, d := range documents {
		name := "long." + strings.ToLower(d.format)
		s.write(name, d.content(d.size))
		probes = append(probes, probe{
			title: "The end of a document, " + d.format, size: d.size, unit: d.unit, proof: proof, noChats: noChats,
			action: "read_document", input: fmt.Sprintf(`{"path":%q,"from":%d}`, name, d.last),
		})
	}
	s.open()
	return probes
}

func documentsScene(s *stage) []probe {
	return s.readEnds(false, []longDocument{
		{"PDF", "pages", 3 * s.scale, 3 * s.scale, s.pdf}, {"DOCX", "paragraphs", 200 * s.scale, 200 * s.scale, s.docx},
		{"XLSX", "rows", 1000 * s.scale, 1000 * s.scale, s.xlsx}, {"CSV", "rows", 1000 * s.scale, 1000 * s.scale, s.csv},
		{"HTML", "paragraphs", 200 * s.scale, 400*s.scale - 1, s.html},
	})
}

func formatsScene(s *stage) []probe {
	return s.readEnds(true, []longDocument{
		{"ODT", "paragraphs", 200 * s.scale, 200 * s.scale, s.odt}, {"ODS", "rows", 200 * s.scale, 200 * s.scale, s.ods},
		{"EML", "lines", 200 * s.scale, 200 * s.scale, s.eml},
	})
}

// converse stores texts as dialogs of 100 messages, in the owner's first workspace.
func (s *stage) converse(person int, texts ...string) {
	s.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `
			WITH made AS (
				INSERT INTO dialogs (workspace_id, person_id, assistant, title)
				SELECT 1, $1, 'main', 'Old' FROM generate_series(1, cardinality($2::text[]), 100) RETURNING id
			), taken AS (
				INSERT INTO turns (dialog_id, chat_id, person_id, anchor, state, position)
				SELECT id, (SELECT min(id) FROM chats), $1, '', 'done', 0 FROM made RETURNING id, dialog_id
			)
			INSERT INTO messages (dialog_id, turn_id, role, source, preface, text, postscript, call_id, failed, outside, local_only, position, tokens)
			SELECT dialog_id, id, ('{assistant,user}'::role[])[n % 2 + 1], '', '', text, '', '', false, false, false, 0, 30
			FROM unnest($2::text[]) WITH ORDINALITY AS said (text, n)
			JOIN (SELECT *, row_number() OVER (ORDER BY id) - 1 AS place FROM taken) AS turn ON place = (n - 1) / 100 ORDER BY n`, person, texts)
		return err
	})
}

// historyScene has one old message of the owner's with a word that is in all of another person's.
// The backup is taken here too, since the messages are slow to make.
func historyScene(s *stage) []probe {
	const common, theirs = "whichever", "jukebox"
	s.open()
	s.fetch(200, "POST", "/api/messages", message("hello"))
	half := func(word string) []string {
		texts := s.lines(500 * s.scale)
		for i := range texts {
			texts[i] += " " + word
		}
		return texts
	}
	s.converse(1, needle+" "+theirs+" "+proof)
	s.converse(1, half(common+" "+proof)...)
	s.converse(int(s.numberOf(`INSERT INTO people (name) VALUES ('Other') RETURNING id`)), half(theirs)...)
	s.sql("ANALYZE")
	search := func(title, word string) probe {
		return probe{
			title: "History search, " + title, size: 1000 * s.scale, unit: "messages", proof: proof,
			action: "search_dialogs", input: `{"query":"` + word + `"}`, command: "/search " + word, page: "/dialogs?q=" + word,
		}
	}
	return append([]probe{search("a rare word", needle), search("a common word", common), search("a word of others", theirs)}, s.backupAndRestore()...)
}

func (s *stage) backupAndRestore() []probe {
	files, backup := s.notes(100*s.scale), filepath.Join(s.t.TempDir(), "backup.zip")
	s.write("last.md", proof)
	return []probe{
		{title: "Backup, with those messages", size: files, unit: "files", proof: "Saved", run: func() string { return s.run("", "backup", backup).stdout }},
		{title: "Restore", size: files, unit: "files", proof: fmt.Sprint(proof, 1000*s.scale+1), run: func() string {
			s.moveOut()
			s.ends(0, []string{"restore", backup})
			last, _ := os.ReadFile(s.path("last.md"))
			return fmt.Sprint(string(last), s.count("messages WHERE source = '' AND tokens = 30 AND position = 0"))
		}},
	}
}

// remember gives the owner facts, each of which begins with "whichever".
func (s *stage) remember(facts []string) {
	s.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `INSERT INTO memories (person_id, workspace_id, text, source, created_at)
			SELECT 1, 1, 'whichever ' || text, '', now() FROM unnest($1::text[]) AS text ON CONFLICT DO NOTHING`, facts)
		return err
	})
}

// turnScene stores nothing at 1×, so that the row compares an empty database with a full one.
func turnScene(s *stage) []probe {
	s.open()
	s.fetch(200, "POST", "/api/messages", message("hello"))
	if s.scale > 1 {
		s.converse(1, s.lines(1000*s.scale)...)
		s.remember(s.lines(100 * s.scale))
		s.sql("ANALYZE")
	}
	return []probe{{title: "A plain turn, with nothing stored at 1×", size: 1100 * s.scale, unit: "messages and facts", answer: proof, proof: proof}}
}

// memoryScene asks for a word that is in every fact, and one that makes the oldest the best.
func memoryScene(s *stage) []probe {
	const words = "whichever " + needle
	s.open()
	facts := s.lines(100 * s.scale)
	facts[0] = needle + " " + proof
	s.remember(facts)
	s.sql("ANALYZE")
	return []probe{{
		title: "Memory search", size: len(facts), unit: "facts", proof: proof,
		action: "recall", input: `{"query":"` + words + `"}`, command: "/memory search " + words, page: "/memory?q=whichever+" + needle,
	}}
}

// rankedScene searches all kinds at once, by words alone. Nearly every passage has some of the query.
func rankedScene(s *stage) []probe {
	each := s.notes(100 * s.scale)
	words := strings.Join(s.words[:3], " ") + " " + needle
	s.write("notes/last.md", words+" "+proof)
	s.open()
	s.fetch(200, "POST", "/api/messages", message("hello"))
	s.converse(1, s.lines(each)...)
	s.remember(s.lines(each))
	s.sql("ANALYZE")
	return []probe{{
		title: "Ranked search", size: 3 * each, unit: "notes, messages and facts", proof: proof,
		action: "recall", input: `{"query":"` + words + `"}`, command: "/search " + words, page: "/dialogs?q=" + url.QueryEscape(words),
	}}
}

func tasksScene(s *stage) []probe {
	statuses, yesterday := strings.Fields("backlog todo in-progress review done cancelled"), time.Now().AddDate(0, 0, -1)
	for n := range 100 * s.scale {
		title, status, due := s.sentence(), statuses[s.IntN(len(statuses))], yesterday.AddDate(0, 0, s.IntN(400))
		if n == 0 {
			title, status, due = proof, "todo", yesterday.AddDate(0, 0, -1)
		}
		name := fmt.Sprintf("tasks/task-%d.md", n)
		fields := fmt.Sprintf("status: %s\ndue: %s\nlabels: [%s, %s]\n", status, due.Format(time.DateOnly), s.word(), s.word())
		s.write(name, taskFile(title, fields)+strings.Join(s.lines(5), "\n"))
		succeed(s.t, os.Chtimes(s.path(name), yesterday, yesterday))
	}
	s.open()
	return []probe{{title: "Open tasks", size: 100 * s.scale, unit: "files", action: "list_tasks", input: "{}", command: "/tasks", page: "/tasks", proof: proof}}
}

// agendaScene has ten years of events, of which one in twenty repeats for a year.
func agendaScene(s *stage) []probe {
	const stamp = "20060102T150405"
	var file strings.Builder
	file.WriteString("BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:daily\nSUMMARY:" + proof + "\nDTSTART;VALUE=DATE:20200101\nRRULE:FREQ=DAILY\nEND:VEVENT\n")
	for n := range 100 * s.scale {
		start := time.Now().Truncate(time.Hour).Add(time.Duration(s.IntN(87600)-78840) * time.Hour)
		fmt.Fprintf(&file, "BEGIN:VEVENT\nUID:%d\nSUMMARY:%s\nDESCRIPTION:%s\nDURATION:PT1H\nDTSTART;TZID=Europe/Berlin:%s\n", n, s.word(), s.sentence(), start.Format(stamp))
		if s.IntN(20) == 0 {
			fmt.Fprintf(&file, "RRULE:FREQ=%s;UNTIL=%sZ\n", []string{"DAILY", "WEEKLY", "MONTHLY"}[s.IntN(3)], start.AddDate(1, 0, 0).Format(stamp))
		}
		file.WriteString("END:VEVENT\n")
	}
	s.write("agenda.ics", file.String()+"END:VCALENDAR\n")
	s.set("BRIDGE_MODULES_CALENDAR_URL=" + s.path("agenda.ics"))
	s.open()
	today := fmt.Sprintf(`{"from":%q}`, time.Now().UTC().Format(time.DateOnly))
	return []probe{{title: "Agenda", size: 100 * s.scale, unit: "events", action: "calendar_agenda", input: today, command: "/calendar", page: "/agenda", proof: proof}}
}

// withMailbox gives the owner one.
func (s *stage) withMailbox() *mail.Server {
	box := mail.New(s.t)
	account := box.Settings()
	s.set("BRIDGE_MODULES_MAIL_ADDRESS="+account.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+account.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+account.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+account.SMTPURL)
	return box
}

func mailboxScene(s *stage) []probe {
	box := s.withMailbox()
	box.Fill(s.t, 500*s.scale)
	box.Write(s.t, 7, mail.Letter{Subject: proof, Text: s.sentence()})
	s.open()
	return []probe{{title: "The inbox's first page", size: 500 * s.scale, unit: "mails", action: "mail_search", input: "{}", command: "/mail", proof: proof}}
}

func attachmentScene(s *stage) []probe {
	rows := 200 * s.scale
	s.withMailbox().Write(s.t, 7, mail.Letter{Subject: s.word(), Text: s.sentence(), Files: []fake.File{{Name: "long.csv", Data: []byte(s.csv(rows))}}})
	s.open()
	id, _, _ := strings.Cut(s.run("", "do", "mail_search", "{}").stdout, " ")
	return []probe{{
		title: "The end of a mail's attachment, CSV", size: rows, unit: "rows", proof: proof,
		action: "mail_open_attachment", input: fmt.Sprintf(`{"id":%q,"from":%d}`, id, rows),
	}}
}
