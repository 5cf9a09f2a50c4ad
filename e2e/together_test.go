package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
	"bridge/internal/backoff"
)

// inView is all the text of a request's history.
func inView(r model.Request) string {
	var all strings.Builder
	for _, m := range r.Messages {
		all.WriteString(m.Text + "\n")
	}
	return all.String()
}

// answersAfter is a model that looks at images at once, and takes a while for any other answer.
func answersAfter(delay time.Duration) func(model.Request) model.Response {
	return func(r model.Request) model.Response {
		if len(r.Last().Images) > 0 || asked("sync")(r) {
			return withEyes(r)
		}
		select {
		case <-time.After(delay):
		case <-r.Ctx.Done():
		}
		return model.Response{Text: "The answer."}
	}
}

// answersOnlyWith is a model that is still thinking until it has all the texts in view.
func answersOnlyWith(texts ...string) func(model.Request) model.Response {
	return func(r model.Request) model.Response {
		if len(r.Last().Images) == 0 && !says(texts...)(fake.Message{Text: inView(r)}) {
			return hang(r)
		}
		return answersAfter(0)(r)
	}
}

// wantOneAnswer returns what the model had in view for the only answer.
func wantOneAnswer(b *bridge, u *user) string {
	b.t.Helper()
	u.sees("The answer.")
	seen := inView(b.lastRequest())
	u.sync()
	u.wantOnce("The answer.")
	return seen
}

func postAlbum(t *testing.T, tg *telegram.Server, gap time.Duration) {
	t.Helper()
	photo := &fake.File{Name: "photo.png", Data: widePhoto(t)}
	tg.Private(1).Post(t, 1, telegram.Post{File: photo, Album: "1", Text: "Which is cheapest?"})
	for range 2 {
		_ = backoff.Sleep(t.Context(), gap)
		tg.Private(1).Post(t, 1, telegram.Post{File: photo, Album: "1"})
	}
}

func wantWholeAlbum(t *testing.T, seen string) {
	t.Helper()
	if n := strings.Count(seen, "A pear, 1568 wide. Asked: Which is cheapest?"); n != 3 {
		t.Fatalf("%d photos were looked at with the caption, want 3:\n%s", n, seen)
	}
}

func TestAnAlbumGetsOneAnswer(t *testing.T) {
	for _, gap := range []time.Duration{50 * time.Millisecond, 300 * time.Millisecond} {
		for _, delay := range []time.Duration{0, 1500 * time.Millisecond} {
			t.Run(fmt.Sprint(gap, " apart, model takes ", delay), func(t *testing.T) {
				b, tg, owner := onTelegram(t)
				b.model.Script(answersAfter(delay))
				postAlbum(t, tg, gap)
				wantWholeAlbum(t, wantOneAnswer(b, owner))
				if n := len(b.model.Requests()); n != 5 {
					t.Fatalf("%d requests, want one for each photo, the answer and the sync", n)
				}
			})
		}
	}
}

func TestAnAlbumThatWaitsOutlastsAKill(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.model.Script(answersAfter(0))
	postAlbum(t, tg, 0)
	tg.WaitConfirmed(t)
	b.kill()
	b.start()
	wantWholeAlbum(t, wantOneAnswer(b, owner))
}

func TestATextThatTelegramSplitGetsOneAnswer(t *testing.T) {
	t.Run("at the limit", func(t *testing.T) {
		b, _, owner := onTelegram(t)
		b.model.Script(answersAfter(0))
		for _, piece := range []string{strings.Repeat("one ", 1024), strings.Repeat("two ", 1000), "the end"} {
			owner.say(piece)
			_ = backoff.Sleep(t.Context(), 300*time.Millisecond)
		}
		want(t, "the request", wantOneAnswer(b, owner), "one one", "two two", "the end")
	})
	t.Run("at an earlier break", func(t *testing.T) {
		b, _, owner := onTelegram(t)
		b.model.Script(answersOnlyWith("one one", "the end"))
		owner.say(strings.Repeat("one ", 600))
		b.model.Wait(t, asked("one one"))
		owner.say("the end")
		wantOneAnswer(b, owner)
	})
}

func TestAForwardJoinsTheCommentThatIsBeingAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		file *fake.File
		seen string
	}{
		"text":  {nil, "Bike for sale"},
		"photo": {&fake.File{Name: "bike.png", Data: widePhoto(t)}, "A pear, 1568 wide. Asked: Is this a good offer?"},
	} {
		t.Run(name, func(t *testing.T) {
			b, tg, owner := onTelegram(t)
			b.model.Script(answersOnlyWith("Is this a good offer?", c.seen))
			owner.say("Is this a good offer?")
			b.model.Wait(t, asked("good offer"))
			tg.Private(1).Post(t, 1, telegram.Post{Text: "Bike for sale, 200 euros", File: c.file, ForwardedFrom: "A seller"})
			wantOneAnswer(b, owner)
		})
	}
}

func TestOnDiscordAForwardAndItsCommentJoinInEitherOrder(t *testing.T) {
	for _, first := range []string{"Bike for sale", "good offer"} {
		t.Run(first, func(t *testing.T) {
			b, d := newBridge(t), discord.New(t)
			b.connect(d, 1)
			b.start()
			b.model.Script(answersOnlyWith("Bike for sale", "good offer"))
			posts := []discord.Post{{User: 1, Forward: d.SayIn(t, 3, d.NewChannel(), "Bike for sale")}, {User: 1, Text: "A good offer?"}}
			if first == "good offer" {
				slices.Reverse(posts)
			}
			d.Post(t, posts[0])
			b.model.Wait(t, asked(first))
			d.Post(t, posts[1])
			wantOneAnswer(b, newUser(t, d, 1))
		})
	}
}

func TestAPartInterruptsNoOlderAnswerAndNobodyElses(t *testing.T) {
	for name, sender := range map[string]int{"older": 1, "another person's": 2} {
		t.Run(name, func(t *testing.T) {
			b, tg, _ := onTelegram(t)
			group, finish := tg.NewGroup(), make(chan struct{})
			b.model.Script(func(r model.Request) model.Response {
				if asked("Bike")(r) {
					return model.Response{Text: "About the bike."}
				}
				return model.Response{Text: "A long story.", Hold: finish}
			})
			group.Post(t, 1, telegram.Post{Text: "Tell a story", Mention: true})
			b.model.Wait(t, asked("story"))
			if sender == 1 {
				b.sql(`UPDATE inbox SET received_at = received_at - interval '1 minute'`)
			}
			group.Post(t, sender, telegram.Post{Text: "Bike", Mention: true, Album: "1", File: &fake.File{Name: "bike.txt", Data: []byte("a")}})
			b.awaitPrepared(2)
			close(finish)
			b.model.Wait(t, asked("Bike"))
			if requests := b.model.Requests(); len(requests) != 2 || !strings.Contains(inView(requests[1]), "A long story.") {
				t.Fatalf("%d requests, and the last had in view:\n%s", len(requests), inView(b.lastRequest()))
			}
		})
	}
}

// awaitPrepared returns once n messages are ready for their dialog.
func (b *bridge) awaitPrepared(n int) {
	b.t.Helper()
	eventually(b.t, "the messages to be prepared", func() bool {
		var ready int
		b.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
			return conn.QueryRow(ctx, `SELECT count(*) FROM inbox WHERE lane = 'dialog'`).Scan(&ready)
		})
		return ready == n
	})
}

func TestAPhotoCanBeAskedAboutForADay(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		b.model.Script(withEyes)
		owner.Attach(t, 1, "receipt.png", widePhoto(t), "How much was this?")
		owner.sees("A pear", "How much")
		again := `call view_image {"path":"image:1","question":"The date?"}`
		owner.ask(again, "A pear, 1568 wide", "The date?")
		if tools := b.lastRequest().Tools; !slices.Contains(tools, "view_image") {
			t.Fatalf("the model is offered only %v", tools)
		}

		b.sql(`UPDATE attachments SET received_at = received_at - interval '25 hours'`)
		owner.sync()
		b.wantAttachments("image/png")
		owner.ask(again, "was erased")
	})
}

func TestPhotosUploadedTogetherGetOneAnswerAndCanBeAskedAboutAgain(t *testing.T) {
	b, _, _ := onTelegram(t, "BRIDGE_HTTP_TOKEN="+apiToken)
	b.model.Script(withEyes)
	photo := fmt.Sprintf(`{"name":"a.png","mime":"image/png","data":%q}`, base64.StdEncoding.EncodeToString(widePhoto(t)))
	b.fetch(200, "POST", "/api/messages", fmt.Sprintf(`{"text":"Which is cheapest?","files":[%[1]s,%[1]s,%[1]s]}`, photo))
	wantWholeAlbum(t, inView(b.lastRequest()))
	want(t, "the answer", b.fetch(200, "POST", "/api/messages", message(`call view_image {"path":"image:2"}`)), "A pear, 1568 wide")
}

func TestTheModelGetsALocationAndAContact(t *testing.T) {
	b, tg, owner := onTelegram(t)
	tg.Private(1).Post(t, 1, telegram.Post{Location: &telegram.Location{Latitude: 38.7075, Longitude: -9.1364}})
	owner.sees("You said")
	want(t, "the request", b.lastRequest().Last().Text, `[shared: "Location: latitude 38.707500, longitude -9.136400"]`)

	tg.Private(1).Post(t, 1, telegram.Post{Contact: &telegram.Contact{Name: "The plumber", Phone: "+15550100"}})
	owner.sees("You said")
	want(t, "the request", b.lastRequest().Last().Text, "The plumber", "+15550100", "<outside")
}

func TestOnlyAPersonsOwnForwardedSpeechIsTheirOwn(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.speech.Hear("Remind me to water the plants")
	b.model.Script(func(r model.Request) model.Response {
		if r.Last().Role == "user" {
			return model.Response{Calls: []model.Call{{Name: "add_reminder", Input: `{"text":"water the plants","at":"2099-01-02T09:00"}`}}}
		}
		return model.Response{Text: "The answer."}
	})
	b.run("", "chat", "/timezone UTC")
	voice := &fake.File{Data: note, Voice: true}
	tg.Private(1).Post(t, 1, telegram.Post{File: voice, OwnForward: true})
	owner.seesButton("Undo", "water the plants")
	wantNot(t, "the request", b.model.Requests()[0].Last().Text, "<outside")

	b.speech.Hear("Remind me to sell the plants")
	tg.Private(2).Post(t, 2, telegram.Post{File: voice, ForwardedFrom: "User 2"})
	b.model.Wait(t, asked("<outside"))
}
