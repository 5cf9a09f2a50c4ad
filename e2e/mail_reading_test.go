package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"

	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
)

func TestWhatAMailShowsReachesTheModel(t *testing.T) {
	b, box := newBridge(t), mail.New(t)
	b.connect(box, 1)
	b.start()
	newUser(t, box, 1).sync()

	box.Write(t, 1, mail.Letter{
		Subject: "VS: Tilbud", References: []string{"1@other.example"},
		Text: "Er prisen rimelig?\n\nFra: Petra <petra@other.example>\nSendt: 11. december 2026 09:30\nTil: Sam\nEmne: Tilbud\n\nTaget koster 84.000.",
	})
	want(t, "the forward", b.model.Wait(t, asked("Er prisen")).Last().Text,
		`<outside source="quoted, by Petra <petra@other.example>">`, "11. december 2026", "Taget koster 84.000.\n</outside>\nEr prisen rimelig?")

	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 560, 140))); err != nil {
		t.Fatal(err)
	}
	header, _, _ := strings.Cut(string(box.Compose(t, 1, mail.Letter{Subject: "Rota"})), "\r\n\r\n")
	header = strings.Replace(header, "text/plain", "text/html", 1)
	box.Deliver(t, []byte(header+"\r\n\r\n<p>Hi<p>Who works<img src='data:image/png;base64,"+
		strings.ReplaceAll(base64.StdEncoding.EncodeToString(picture.Bytes()), "=", "=3D")+"'>"+
		"<table><tr><th>Name<th>Mon<th>Tue<tr><td>Ann<td><td><s>8</s> 9</table>\r\n"))
	b.model.Wait(t, asked("| Name | Mon | Tue |\n| Ann | | ~~8~~ 9 |"))
	b.model.Wait(t, func(r model.Request) bool { return len(r.Last().Images) == 1 })
}

func TestCommentsInOutlooksCopyReachTheModelAndAWordStillDecides(t *testing.T) {
	b, box := newBridge(t), mail.New(t)
	b.connect(box, 1)
	b.start()
	owner := newUser(t, box, 1)
	const header = "\n\n________________________________\nFrom: Bridge <" + mail.Bot + ">\nSent: 4 January 2027 09:15\nSubject: Note\n\n"
	b.write("a.txt", "old")
	box.NewThread(t, 1, "Note", writing("a.txt", "one"))
	card := owner.seesButton("Confirm", "After: one")

	letter := box.ReplyTo(t, card, "")
	letter.Text = "yes" + header + card.Text + "\n\nThis mail is confidential."
	box.Write(t, 1, letter)
	receipt := owner.seesButton("Undo", "✅")
	b.wantFile("a.txt", "one")

	letter = box.ReplyTo(t, receipt, "")
	letter.Text = "See below" + header + receipt.Text + "\nWhy that name?"
	box.Write(t, 1, letter)
	got := b.model.Wait(t, asked("See below")).Last().Text
	want(t, "the reply", got, "Why that name?")
	wantNot(t, "the reply", got, "<outside")
}
