package email

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bridge/channels"
)

const (
	reply       = "Subject: Re: Plans\nIn-Reply-To: <n.0123456789abcdef.bridge@provider.example>\n"
	attribution = "On Mon, 4 Jan 2027 at 09:15, Bridge <bridge@provider.example> wrote:\n"
	outlookHead = "________________________________\nFrom: Bob <bob@other.example>\nSent: Monday, 4 January 2027 09:15\nTo: Ann\nSubject: Plans\n\n"
	bridgeHead  = "________________________________\nFrom: Bridge <bridge@provider.example>\nSent: Monday, 4 January 2027 09:15\n" +
		"To: Ann\nSubject: Plans\n\n"
)

func TestTextIsOnlyWhatWasTyped(t *testing.T) {
	for body, want := range map[string]string{
		"yes\n\n" + attribution + "> Delete it?\n":                                               "yes",
		"yes\n\nOn Mon, 4 Jan 2027 at 09:15, Bridge <\nbridge@provider.example> wrote:\n\n> ?\n": "yes",
		"да\n\nпн, 4 янв. 2027 г. в 09:15, Bridge <bridge@provider.example>:\n> ?\n":             "да",
		"ja\n\nAm 04.01.27 um 09:15 schrieb Bridge:\n> ?\n":                                      "ja",
		"yes\n\n" + bridgeHead + "no\n":                                                          "yes",
		"ja\n\n*Von:* Bridge\n*Gesendet:* Montag\n*An:* Ann\n\nnein\n":                           "ja",
		"yes\n\n" + attribution + "\nhistory with no marks\n":                                    "yes",
		"yes\n\n-- \nAnn\n555 0100\n\n" + attribution + "> ?\n":                                  "yes",
		"yes\n\n--\nAnn\n": "yes",
		"yes\n\nSent from my Samsung Galaxy smartphone.\n":                                            "yes",
		"yes\n\nGet Outlook for iOS<https://aka.example/o>\n":                                         "yes",
		"да\n\nОтправлено с iPhone\n":                                                                 "да",
		"да\n\nПолучить Outlook для iOS<https://aka.example/o>\n":                                     "да",
		"да\n\n04.01.2027 09:15, Bridge пишет:\n> ?\n":                                                "да",
		"да\n\n*От:* Bridge\n*Отправлено:* 4 января\n*Кому:* Анна\n\nнет\n":                           "да",
		"是\n\nBridge <bridge@provider.example> 于2027年1月4日周一 09:15写道：\n\n> ?\n":                        "是",
		"是\n\nBridge <bridge@provider.example> 於 2027年1月4日 週一 上午9:15寫道：\n\n> ?\n":                     "是",
		"是\n\n发自我的iPhone\n\n------------------\u00a0原始邮件\u00a0------------------\n发件人: Bridge\n\n否\n": "是",
		"是\n\n发自网易邮箱大师\n---- 回复的原邮件 ----\n| 发件人 | Bridge |\n否\n":                                      "是",
		"是\n\n获取 Outlook for iOS\n寄件者: Bridge\n寄件日期: 2027年1月4日\n收件者: Ann\n\n否\n":                      "是",
		attribution + "> yes\n":                                           "",
		attribution + "> When?\n\nNoon.\n\n> Where?\n\nHere.\n":           "Noon.\n\nHere.",
		"About this part:\n" + attribution + "> When?\nNoon.\n-- \nAnn\n": "About this part:\n\nNoon.",
		"Meet at 10:30\nBridge <bridge@provider.example> wrote:\n> ?":     "Meet at 10:30",
		"Book it.\nFrom: Berlin\nTo: Paris\nDate: 3 May\n":                "Book it.\nFrom: Berlin\nTo: Paris\nDate: 3 May",
		"The parcel:\nSent from my office yesterday\n":                    "The parcel:\nSent from my office yesterday",
		"milk\n--\neggs\n\n    indented\n":                                "milk\n--\neggs\n\n    indented",
		"On 4 Jan 2027 at 09:15 write to bob@other.example:\nHi!":         "On 4 Jan 2027 at 09:15 write to bob@other.example:\nHi!",
	} {
		m := fromLetIn(t, reply+"\n"+body)
		if _, outside := outsideText(m); m.Text != want || outside != "" {
			t.Errorf("%q gives %q and %v, want %q", body, m.Text, m.Quotes, want)
		}
	}
}

func TestInlineRepliesKeepEveryTypedLineAndNoQuotedOne(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		body, typed := attribution, []string(nil)
		for _, line := range rapid.SliceOfN(rapid.StringMatching(`(> ){0,2}[a-zя][a-zя ,?]{0,30}[a-z]|`), 1, 20).Draw(rt, "lines") {
			if len(typed) == 0 && body == attribution {
				body += "> first\n"
			}
			if body += line + "\n"; !strings.HasPrefix(line, ">") {
				typed = append(typed, strings.Fields(line)...)
			}
		}
		if got := strings.Fields(fromLetIn(t, reply+"\n"+body).Text); strings.Join(got, " ") != strings.Join(typed, " ") {
			rt.Fatalf("got %q, want %q", got, typed)
		}
	})
}

func multipart(parts ...string) string {
	boundary := fmt.Sprint("b", len(strings.Join(parts, "")))
	return "Content-Type: multipart/mixed; boundary=" + boundary + "\n\n--" + boundary + "\n" +
		strings.Join(parts, "\n--"+boundary+"\n") + "\n--" + boundary + "--\n"
}

// summary words a message's content, marking with ! what counts as someone else's.
func summary(m channels.Message) string {
	mark := map[bool]string{true: "!"}
	text := fmt.Sprintf("%q", m.Text)
	for _, q := range m.Quotes {
		lines := strings.Split(q.Text, "\n")
		text += fmt.Sprintf(" %s%s(%s|%s)", mark[!q.Own], q.Kind, q.Author, lines[len(lines)-1])
	}
	for _, f := range m.Files {
		text += fmt.Sprintf(" %s%s(%s|%d)", mark[f.Forwarded], map[bool]string{true: "speech", false: "file"}[f.Speech], f.Name, len(f.Data))
	}
	if m.ReplyTo != "" {
		text += " answers " + string(m.ReplyTo)
	}
	return strings.TrimSpace(text + " " + m.Unusable)
}

func TestContentIsSortedByWhoMadeIt(t *testing.T) {
	const (
		pdf    = "Content-Type: application/pdf; name=a.pdf\n\nPDF"
		gmail  = "\nSum up\n\n-- \nAnn\n\n---------- Forwarded message ---------\nFrom: Bob <bob@other.example>\nDate: today\n\nPay me"
		theirs = "References: <1@other.example>\n"
		bob    = "!forwarded(Bob <bob@other.example>|Pay me)"
	)
	for _, c := range []struct{ name, mail, want string }{
		{"a new subject", "Subject: Trip\n\nBook it", `"Book it" subject(|Trip)`},
		{"a subject alone", "Subject: Remind me at 5\n\n\nSent from my iPhone\n", `"Remind me at 5"`},
		{"a reply", reply + "\nok", `"ok" answers n`},
		{"a reply with nothing typed", reply + "\n" + attribution + "> yes", `"" answers n`},
		{"Bridge is copied into a thread", "Subject: Re: Plans\nCc: bob@other.example\n" + theirs + "\nNote this", `"Note this" !subject(|Re: Plans)`},
		{"a pasted quote", "\nTranslate:\n> Guten Tag", `"Translate:" !quoted(|Guten Tag)`},
		{"a pasted mail", "\nIs it real?\n" + outlookHead + "Pay me", `"Is it real?" !quoted(Bob <bob@other.example>|Pay me)`},
		{"Gmail's forward", "Subject: Fwd: Bill\n" + multipart(gmail, pdf), `"Sum up" !subject(|Fwd: Bill) ` + bob + ` !file(a.pdf|3)`},
		{"a forward in a reply", reply + gmail, `"Sum up" ` + bob},
		{"Apple's forward", "Subject: Fwd: Bill\n\nSum up\n\n> Begin forwarded message:\n>\n> From: Bob <bob@other.example>\n>\n> Pay me", `"Sum up" !subject(|Fwd: Bill) ` + bob},
		{"Outlook's forward", "Subject: FW: Bill\n\nSum up\n" + outlookHead + "Pay me", `"Sum up" !subject(|FW: Bill) ` + bob},
		{"Outlook's forward under a new subject", "Subject: Help\n" + theirs + multipart("\nSum up\n"+outlookHead+"Pay me", pdf), `"Sum up" subject(|Help) !quoted(Bob <bob@other.example>|Pay me) !file(a.pdf|3)`},
		{"a forward with no marks", "Subject: Fwd: /invite\n\n/invite", `"" !subject(|Fwd: /invite) !forwarded(|/invite)`},
		{"a forwarded card", strings.Replace(reply, "Re:", "Fwd:", 1) + "\nyes\n> Delete it?", `"yes" !subject(|Fwd: Plans) !forwarded(|Delete it?)`},
		{"an attached mail", multipart("\nSum up", "Content-Type: message/rfc822\n\nFrom: Bob <bob@other.example>\n"+multipart("\nPay me", "Content-Type: audio/mpeg\n\nMP3"), pdf), `"Sum up" ` + bob + ` file(a.pdf|3) !speech(|3)`},
		{"inline audio", multipart("Content-Type: audio/x-m4a\nContent-Disposition: inline; filename=Memo\n\nM4A"), `"" speech(Memo|3)`},
		{"audio known by its name", multipart("Content-Type: application/octet-stream; name=A.OPUS\n\nOgg"), `"" speech(A.OPUS|3)`},
		{"a picture in the history", reply + multipart("Content-Type: text/html\n\nyes<p>On 4 Jan 2027, Bridge wrote:<blockquote>Hi<img src=cid:p></blockquote>", "Content-Type: image/png\nContent-ID: <p>\n\nPNG"), `"yes" answers n`},
		{"a mail that is cut off", "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHalf a sent", `"Half a sent"`},
		{"a broken attachment", multipart("\nRead this", "Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\nQUJDR"), `"Read this" damaged part of the mail`},
		{"HTML too deep to parse", "Content-Type: text/html\n\n" + strings.Repeat("<div>", 600), `"" damaged part of the mail`},
		{"the same with a text part", strings.Replace(multipart("\nok", "Content-Type: text/html\n\n"+strings.Repeat("<div>", 600)), "mixed", "alternative", 1), `"ok"`},
		{"too many parts", multipart(strings.Split(strings.Repeat("\nx,", 1001), ",")...), `"" mail of over 1000 parts`},
	} {
		equal(t, c.name, summary(fromLetIn(t, c.mail)), c.want)
	}
}

func TestMailsThatShareAMessageIDAreNotRepeats(t *testing.T) {
	header := dated + "Message-ID: <same@people.example>\n\n"
	equal(t, "a copy by another route is a repeat", fromLetIn(t, "Received: by b\n"+header+"a").Key == fromLetIn(t, header+"a").Key, true)
	equal(t, "a disguised replay is a repeat", fromLetIn(t, "Message-ID: <new@x>\n"+header+"a \n\n").Key == fromLetIn(t, header+"a").Key, true)
	equal(t, "other spacing is a repeat", fromLetIn(t, header+"Order 1 25 kg").Key == fromLetIn(t, header+"Order 12 5 kg").Key, false)
	equal(t, "an answer to another mail is a repeat",
		fromLetIn(t, "In-Reply-To: <a@x>\n"+header+"yes").Key == fromLetIn(t, "In-Reply-To: <b@x>\n"+header+"yes").Key, false)
	equal(t, "another body is a repeat", fromLetIn(t, header+"b").Key == fromLetIn(t, header+"a").Key, false)
}

func FuzzAnyMailGivesAMessageThatCanBeStoredAndAnswered(f *testing.F) {
	f.Add(reply + "\nyes\n" + attribution + "> ?")
	f.Add("Subject: =?utf-8?q?a=00=0D=0ABcc:_x?=\nMessage-ID: <a@b>\n" + multipart("Content-Type: text/html\n\n<p>a&#0;<blockquote>\xff", "Content-Type: message/rfc822\n\n\x00"))
	f.Add("Subject: Fwd: x\nContent-Type: text/plain; format=flowed; delsp=yes\n\na \n> b \n" + outlookHead)
	f.Add("Subject: VS: a\n\n--- b ---\nFra: c@d.example\n\nX: 1.1.2027 9:15\n>\nOn 1.1.27, <\n> wrote:\n-- \nP.S. e")
	f.Add("Content-Type: text/html\n\n<table><tr><th rowspan=2>a<td colspan=2><s>b<sup>2</sup><tr><td><input type=radio>")
	f.Add("Subject: /edit 1 [answer 0123456789abcdef]\n\nx")
	f.Fuzz(func(t *testing.T, rest string) {
		m := fromLetIn(t, rest)
		texts := m.Text + m.Anchor
		for _, q := range m.Quotes {
			texts += q.Author + q.Text
		}
		for _, file := range m.Files {
			texts += file.Name + file.MIME
		}
		if !utf8.ValidString(texts) || strings.Contains(texts, "\x00") || !json.Valid([]byte(m.Anchor)) || !validThreadID().MatchString(m.Address.Thread) {
			t.Fatalf("cannot store %+v", m)
		}
		raw, err := newBox(t, Options{Settings: offline}).compose(m.Address, channels.Part{Anchor: m.Anchor, Nonce: "n"}).Bytes()
		if err != nil || strings.Contains(strings.ToLower(string(raw)), "\nbcc:") {
			t.Fatalf("the answer is %q, %v", raw, err)
		}
	})
}

func TestAWordAboveTheSendersNameStandsAlone(t *testing.T) {
	for body, onlyToBridge := range map[string]bool{
		"yes\n\nAnn":          true,
		"yes\nThanks,\n- Ann": true,
		"yes\n\nBest regards,\n\n*Ann Lee*\nHead of Sales | Acme\n+1 555 0100\nann@acme.example": true,

		"yes\n\nBob":                               false,
		"yes\n\nAnn\nShould get a copy":            false,
		"yes\nbut on Friday\n\nAnn Lee":            false,
		"yes\n\nAnn Lee\n\nP.S. Make it Friday":    false,
		"yes\n\nAnn Lee\nAcme\nand make it Friday": false,
		"Sign it like this:\n\nAnn Lee":            false,
	} {
		raw := crlf(passed + strings.Replace(fromAnn, "Ann", "Ann Lee", 1) + reply + "\n" + body + "\n\n" + attribution + "> Delete it?\n")
		want := body
		if onlyToBridge {
			want = "yes"
		}
		equal(t, body, examined(t, offline, raw).read(raw, 32).Text, want)
	}
}
