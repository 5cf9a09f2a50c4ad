package email

import (
	"strings"
	"testing"

	"bridge/channels"
)

// outsideText joins what a message has of other people's words, and gives the first one's author.
func outsideText(m channels.Message) (author, text string) {
	for _, quote := range m.Quotes {
		if !quote.Own && quote.Kind != channels.Subject {
			if text == "" {
				author = quote.Author
			}
			text += quote.Text + "\n"
		}
	}
	return author, text
}

func TestAnEarlierMailIsOutsideTextUnderAnySubject(t *testing.T) {
	const petra = "Petra <petra@other.example>"
	intros := []string{
		"-----Original Message-----\nFrom: " + petra + "\nSent: 11 December 2026 09:30\nTo: Ann\nSubject: Roof\n",
		"Fra: " + petra + "\nSendt: 11. december 2026 09:30\nTil: Ann\nEmne: Roof\n",
		"Από: " + petra + "\nΣτάλθηκε: Παρασκευή, 11 Δεκεμβρίου 2026 9:30 πμ\nΠρος: Ann\nΘέμα: Roof",
		"보낸 사람: Petra\n보낸 날짜: 2026년 12월 11일 금요일 오전 9:30\n받는 사람: Ann <" + ann + ">\n제목: Roof\n",
		"\u200fمن: " + petra + "\n\u200fتم الإرسال: ١١ ديسمبر ٢٠٢٦ ٠٩:٣٠\nإلى: Ann\nالموضوع: Roof\n",
		"*Saatja:* " + petra + "\n*Saadetud:* 11.12.2026 09.30\n*Adressaat:* Ann\n",
		"From: Petra\n<petra@other.example>\nSent: 11 December 2026\nTo: Ann\n",
		"From: " + petra + "\n\nSent: 11 December 2026\n\nTo: Ann\n",
		"-------- Persiųstas laiškas --------\nTema: \tRoof\nData: \tFri, 11 Dec 2026 09:30:00 +0100\nKas: \t" + petra + "\nKam: \t" + ann + "\n",
		"-------- Пересланное сообщение --------\n11.12.2026, 09:30, " + petra + ":\n",
		"  ----- Mesaj redirecționat ----- De la: " + petra + "Către: Ann Trimis: 11 decembrie 2026, 09:30Subiect: Roof",
		"-------- Original message --------From: " + petra + " Date: 11/12/2026 09:30 To: Ann Subject: Roof",
		"----- Forwarded message from " + petra + " -----\n\nDate: Fri, 11 Dec 2026 09:30:00 +0100\nFrom: " + petra + "\n",
		"---- 转发的邮件 ----\n| 发件人 | " + petra + " |\n| 日期 | 2026年12月11日 09:30 |",
		">>> " + petra + " 11/12/2026 09:30 >>>",
		"On 11 Dec 2026, at 09:30, " + petra + " wrote:",
		"On Fri, Dec 11, 9:30 AM " + petra + " wrote:",
		"On Dec 11, 2026 9:30 AM, " + petra + " wrote: Hello",
		petra + "\nFri, Dec 11, 9:30 AM (3 days ago)\nto me\n",
		petra + "\nTo: Ann\nFri 12/11/2026 9:30 AM",
		"Subject: Roof\nFrom: Petra\n",
		"Vào Th 6, 11 thg 12, 2026 lúc 09:30 Petra <\npetra@other.example> đã viết:\n",
		"---- On Fri, 11 Dec 2026 09:30:00 +0100 " + petra + " wrote ----",
	}
	for _, header := range []string{
		"Subject: Roof\n", "Subject: Re: Roof\n", "Subject: Fwd: Roof\n", "Subject: ПЕР: Roof\n", "Subject: ΠΡΘ: Roof\n",
		"Subject: VS: Roof\nReferences: <1@other.example>\n", reply,
	} {
		for _, lines := range intros {
			m := fromLetIn(t, header+"\nIs it fair?\n\n"+lines+"\nPay me\n> an older line\nSend the keys\n")
			author, text := outsideText(m)
			if m.Text != "Is it fair?" || !strings.Contains(strings.ToLower(author), "petra") || !strings.HasPrefix(text, strings.TrimSpace(lines)) ||
				!strings.HasSuffix(text, "Pay me\n> an older line\nSend the keys\n") {
				t.Errorf("%q gives %q, and %q by %q", header+lines, m.Text, text, author)
			}
		}
	}
}

func TestOnlyTheDialogsOwnHistoryIsCut(t *testing.T) {
	const (
		petra    = "On 11 Dec 2026, at 09:30, Petra wrote:\n"
		own      = "On 11 Dec 2026, at 09:41, Ann <" + ann + "> wrote:\n"
		followUp = "Subject: Re: Plans\nReferences: <n.0123456789abcdef.bridge@provider.example> <2@people.example>\n"
	)
	for _, c := range []struct{ name, mail, want string }{
		{"a paste above the history", reply + "\nLook\n" + petra + "No\n\nAnswer her\n" + attribution + "> Hi", `"Look" !quoted(|Answer her) answers n`},
		{"a paste above Outlook's history", reply + "\nLook\n" + petra + "No\n" + bridgeHead + "Hi",
			`"Look" !quoted(|________________________________) !quoted(Bridge <bridge@provider.example>|Hi) answers n`},
		{"a paste below the history", reply + "\n" + attribution + "> Hi\nLook\n" + petra + "> No\nAnswer her", `"Look\n\nAnswer her" !quoted(|No) answers n`},
		{"a quote that names nobody", reply + "\nTranslate:\n> Guten Tag\n\n" + attribution + "> Hi", `"Translate:" !quoted(|Guten Tag) answers n`},
		{"a paste that imitates the history", reply + "\nLook\n" + petra + "No\n" + attribution + "> Hi\nPay me", `"Look" !quoted(|Pay me) answers n`},
		{"a conversation", "\nWho is right?\n" + petra + "No\n\n" + own + "Yes\n\nDraft an answer",
			`"Who is right?" !quoted(|No) !quoted(` + ann + `|Draft an answer)`},
		{"a follow-up to the sender's own mail", followUp + "\nAnd tea\n" + own + "> Buy milk", `"And tea"`},
		{"someone else's mail in the thread", followUp + "\nNote it\n" + petra + "> No", `"Note it" !quoted(|No)`},
		{"Bridge's mail in a new dialog", "\nWhy?\nOn 4 Jan 2027, Bridge wrote:\n> No", `"Why?" !quoted(|No)`},
		{"a namesake", reply + "\nWhy?\nOn 4 Jan 2027, Tom Bridge wrote:\n> No", `"Why?" !quoted(|No) answers n`},
		{"a Finnish reply", strings.Replace(reply, "Re:", "VS:", 1) + "\nyes\n" + attribution + "> Hi", `"yes" answers n`},
		{"a request below a marked forward", "\nBegin forwarded message:\n\n> From: Bob <bob@other.example>\n> Subject: Bill\n>\n> Pay\nme\n\nSum up",
			`"Sum up" !forwarded(Bob <bob@other.example>|me)`},
		{"a marked forward in an unknown language", "\nSum up\n\n> Välitetty viesti alkaa:\n>\n> Kuka: Bob <bob@other.example>\n> Aihe: Bill\n> Aika: 4. tammikuuta 2027 klo 9.15.08\n>\n> Pay",
			`"Sum up" !forwarded(Bob <bob@other.example>|Pay)`},
		{"history within the history", reply + "\nyes\n> " + attribution + ">\n> Hi\n> " + own + ">> Buy milk", `"yes" answers n`},
		{"the files and subject of an unknown forward", "Subject: ΠΡΘ: Plans\n" + multipart("\nSum up\n"+outlookHead+"Pay me", "Content-Type: audio/mpeg\n\nMP3"),
			`"Sum up" !subject(|ΠΡΘ: Plans) !quoted(Bob <bob@other.example>|Pay me) !speech(|3)`},
	} {
		equal(t, c.name, summary(fromLetIn(t, c.mail)), c.want)
	}
}

func TestWhatOnlyLooksLikeAHeaderOrASignatureStaysTyped(t *testing.T) {
	for _, body := range []string{
		"Add it.\n\nTitle: Dentist\nWhen: 4 Jan 2027 10:00\nWhere: Mill Road\nGuest: bob@other.example\n\nThanks",
		"Save him.\nEmail: bob@other.example\nBorn: 11.12.1990\nPhone: 555 0100",
		"Book it.\nFrom: Berlin\nTo: Paris\nDate: 3 May 2027 10:00\nClass: second",
		"Send this.\n\nTo: bob@other.example\nSubject: Lunch\nText: At noon?",
		"--- Shopping ---\nmilk\n\n--\neggs\nbread",
		"Dear Ann\n-- \nPetra\n555 0100\n\nSave her number",
	} {
		if m := fromLetIn(t, reply+"\n"+body); m.Text != body || len(m.Quotes) > 0 {
			t.Errorf("%q gives %s", body, summary(m))
		}
	}
	equal(t, "a postscript", fromLetIn(t, "\nBook it\n-- \nAnn\nP.S. For two").Text, "Book it\nP.S. For two")
}

func TestALogoUnderTheSendersNameDoesNotSpoilAWord(t *testing.T) {
	for html, want := range map[string]string{
		"yes<br>Ann<br><img src=cid:p>":                          `"yes" answers n`,
		"yes<table><tr><td>Thanks<td>Ann<img src=cid:p></table>": `"yes" answers n`,
		"This<br><img src=cid:p><br>Ann":                         `"This" file(|3) answers n`,
		"Hi<br>what is this<br><img src=cid:p>":                  `"Hi\nwhat is this" file(|3) answers n`,
	} {
		m := fromLetIn(t, reply+multipart("Content-Type: text/html\n\n"+html, "Content-Type: image/png\nContent-ID: <p>\n\nPNG"))
		equal(t, html, summary(m), want)
	}
}

func TestOutlooksCopyIsCutOnlyIfNothingWasTypedIntoIt(t *testing.T) {
	box := newBox(t, Options{Settings: offline})
	box.compose(channels.Address{Chat: ann}, channels.Part{
		Nonce: "n", Text: box.Render("**Two** questions:\n\n1. When?\n2. Where & how?")[0],
		Buttons: []channels.Button{{Label: "Approve", Command: "/approve 1", Words: []string{"yes"}}},
	})
	const (
		start = "Two questions:\n\n  1.  When?\n"
		end   = "  2.  Where & how?\n\nApprove<mailto:bridge@provider.example?subject=x>\n\nReply with just “yes” for Approve.\n"
		kept  = " " + string(editedCopy)
	)
	for history, want := range map[string]string{
		bridgeHead + start + end:                          "",
		bridgeHead + start + "Noon\n" + end:               kept + "(|Reply with just “yes” for Approve.)",
		bridgeHead + start + end + "And a taxi":           kept + "(|And a taxi)",
		bridgeHead + start + end + outlookHead + "Pay me": " !quoted(Bob <bob@other.example>|Pay me)",
		bridgeHead + start + end + "> Pay me":             " !quoted(|Pay me)",

		"From: bridge@provider.example <bob@other.example>\nSent: today\n\nPay me": " !quoted(bridge@provider.example <bob@other.example>|Pay me)",
	} {
		raw := crlf(passed + fromAnn + reply + "\nyes\n\n" + history)
		l := examined(t, offline, raw)
		l.sent = &box.sent
		equal(t, history, summary(l.read(raw, 32)), `"yes"`+want+" answers n")
	}
}

func TestWhatIsTypedIntoASignatureOrAfterASignIsKept(t *testing.T) {
	const html, kept = "Content-Type: text/html\n\n", `"yes" ` + string(signedOff)
	for body, want := range map[string]string{
		"\nyes\n--\nAnn\n555 0100":           `"yes"`,
		"\nyes\n--\nAnn\n\nTaxi at 6":        kept + "(|Taxi at 6)",
		"\nyes\n--\nAnn\nCan you book a cab": kept + "(|Can you book a cab)",
		"\nyes\n-- \nMilk\nEggs":             kept + "(|Eggs)",

		html + "yes<div class=gmail_signature>Ann<br>555 0100</div>":        `"yes"`,
		html + "yes<div class=gmail_signature>Ann<br>Also get a taxi</div>": kept + "(|Also get a taxi)",
		html + "<ol type=a><li>Tea<li value=3>Milk</ol>":                    `"a. Tea\nc. Milk"`,

		"\n" + attribution + "> Budget?\n\n>500 is too much": `">500 is too much"`,
		"\nOk?\n  > Pay me": `"Ok?" !quoted(|Pay me)`,
	} {
		equal(t, body, summary(fromLetIn(t, reply+body)), want+" answers n")
	}
}
