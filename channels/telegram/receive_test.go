package telegram_test

import (
	"io"
	"reflect"
	"strings"
	"testing"

	"bridge/channels"
	"bridge/e2e/fake"
	faketelegram "bridge/e2e/fake/telegram"
)

const (
	ann       = `{"id":11,"first_name":"Ann"}`
	bob       = `{"id":12,"first_name":"Bob"}`
	bridge    = `{"id":700000001,"is_bot":true,"first_name":"Bridge"}`
	inPrivate = `"date":1,"from":` + ann + `,"chat":{"id":11,"type":"private"}`
	inGroup   = `"date":1,"from":` + ann + `,"chat":{"id":-5,"type":"supergroup"}`
	mention   = `"text":"@bridge_test_bot hi","entities":[{"type":"mention","offset":0,"length":16}]`
	toBridge  = `"reply_to_message":{"message_id":9,"from":` + bridge + `,"text":"Done."}`
	location  = `"location":{"latitude":38.7,"longitude":-9.14}`
	venue     = location + `,"venue":{"title":"Café","address":"1 Quay",` + location + `}`
	point     = "latitude 38.700000, longitude -9.140000"
)

func TestMessagesAreReadForWhatTheyHold(t *testing.T) {
	type (
		message = channels.Message
		quotes  = []channels.Quote
		files   = []channels.File
	)
	done := quotes{{Kind: channels.Quoted, Author: "Bridge", Text: "Done.", Own: true}}
	voice := files{{Ref: "f", Name: "voice.ogg", MIME: "audio/ogg", Speech: true}}
	theirVoice := files{{Ref: "f", Name: "voice.ogg", MIME: "audio/ogg", Speech: true, Forwarded: true}}
	r := start(t, faketelegram.New(t))
	for name, c := range map[string]struct {
		fields string
		want   *message
	}{
		"hidden link": {inPrivate + `,"text":"😀 see this","entities":[{"type":"bold","offset":3,"length":8},{"type":"text_link","offset":7,"length":4,"url":"https://example.com"}]`,
			&message{Text: "😀 see this (https://example.com)"}},
		"entity out of range": {inPrivate + `,"text":"a","entities":[{"type":"text_link","offset":1,"length":9},{"type":"mention","offset":-1,"length":1}]`, &message{Text: "a"}},
		"forwarded command": {inPrivate + `,"text":"/undo","forward_origin":{"type":"channel","chat":{"title":"News"}}`,
			&message{Quotes: quotes{{Kind: channels.Forwarded, Author: "News", Text: "/undo"}}}},
		"forward of an unknown kind": {inPrivate + `,"text":"a","forward_origin":{"type":"new"}`, &message{Quotes: quotes{{Kind: channels.Forwarded, Text: "a"}}}},
		"inline bot's text": {inPrivate + `,"text":"a","via_bot":{"id":3,"first_name":"Wiki"}`,
			&message{Quotes: quotes{{Kind: channels.Forwarded, Author: "Wiki", Text: "a"}}}},
		"forwarded voice": {inPrivate + `,"voice":{"file_id":"f"},"forward_origin":{"type":"user","sender_user":` + bob + `}`, &message{Files: theirVoice}},
		"reply to own forward": {inPrivate + `,"text":"why","reply_to_message":{"from":` + ann + `,"text":"b","forward_origin":{"type":"user","sender_user":` + bob + `}}`,
			&message{Text: "why", Quotes: quotes{{Kind: channels.Quoted, Author: "Bob", Text: "b"}}}},
		"quote from another chat": {inPrivate + `,"text":"why","quote":{"text":"b"},"external_reply":{"origin":{"type":"user","sender_user":` + bob + `}}`,
			&message{Text: "why", Quotes: quotes{{Kind: channels.Quoted, Author: "Bob", Text: "b"}}}},
		"audio":          {inPrivate + `,"audio":{"file_id":"f","file_name":"a.mp3","file_size":3}`, &message{Files: files{{Ref: "f", Name: "a.mp3", Size: 3, Speech: true}}}},
		"audio document": {inPrivate + `,"document":{"file_id":"f","file_name":"A.WAV"}`, &message{Files: files{{Ref: "f", Name: "A.WAV", Speech: true}}}},
		"video note":     {inPrivate + `,"video_note":{"file_id":"f"}`, &message{Files: files{{Ref: "f", Name: "video-note.mp4", MIME: "video/mp4", Speech: true}}}},
		"video":          {inPrivate + `,"video":{"file_id":"f"}`, &message{Files: files{{Ref: "f", Name: "video.mp4"}}}},
		"photo": {inPrivate + `,"caption":"look","photo":[{"file_id":"s","width":90},{"file_id":"l","width":900}]`,
			&message{Text: "look", Files: files{{Ref: "l", Name: "photo.jpg", MIME: "image/jpeg"}}}},
		"own forwarded voice": {inPrivate + `,"voice":{"file_id":"f"},"forward_origin":{"type":"user","sender_user":` + ann + `}`,
			&message{Files: files{{Ref: "f", Name: "voice.ogg", MIME: "audio/ogg", Speech: true, Forwarded: true, Own: true}}}},
		"location": {inPrivate + `,` + location, &message{Quotes: quotes{{Kind: channels.Shared, Text: "Location: " + point, Own: true}}}},
		"forwarded location": {inPrivate + `,` + location + `,"forward_origin":{"type":"user","sender_user":` + bob + `}`,
			&message{Quotes: quotes{{Kind: channels.Forwarded, Author: "Bob", Text: "Location: " + point}}}},
		"venue": {inPrivate + `,` + venue, &message{Quotes: quotes{{Kind: channels.Shared, Text: "Place: Café, 1 Quay, at " + point}}}},
		"reply to a venue that the sender picked": {inPrivate + `,"text":"far?","reply_to_message":{"from":` + ann + `,` + venue + `}`,
			&message{Text: "far?", Quotes: quotes{{Kind: channels.Quoted, Author: "Ann", Text: "Place: Café, 1 Quay, at " + point}}}},
		"contact": {inPrivate + `,"contact":{"first_name":"Bob","last_name":"B","phone_number":"+15550100"}`,
			&message{Quotes: quotes{{Kind: channels.Shared, Text: "Contact: Bob B, phone +15550100"}}}},
		"own contact": {inPrivate + `,"contact":{"first_name":"Ann","phone_number":"+15550101","user_id":11}`,
			&message{Quotes: quotes{{Kind: channels.Shared, Text: "Contact: Ann, phone +15550101", Own: true}}}},
		"sticker":             {inPrivate + `,"sticker":{}`, &message{Unusable: "sticker"}},
		"GIF":                 {inPrivate + `,"animation":{},"document":{}`, &message{Unusable: "GIF"}},
		"service":             {inPrivate + `,"message_auto_delete_timer_changed":{}`, nil},
		"pin":                 {inPrivate + `,"pinned_message":{"message_id":3,"date":1,"text":"a"}`, nil},
		"new topic":           {inPrivate + `,"forum_topic_created":{}`, nil},
		"new kind":            {inPrivate + `,"hologram":{}`, &message{Unusable: "unreadable message"}},
		"no content":          {inPrivate, &message{Unusable: "unreadable message"}},
		"new kind in a group": {inGroup + `,"hologram":{}`, nil},
		"rich message": {inGroup + `,"rich_message":{"blocks":[
			{"type":"paragraph","text":[{"type":"mention","text":"@bridge_test_bot"}," see ",{"type":"url","text":{"type":"bold","text":"this"},"url":"https://example.com"}]},
			{"type":"new"},
			{"type":"list","items":[{"label":"1.","blocks":[{"type":"paragraph","text":"a"}]}]},
			{"type":"table","cells":[[{"text":"b"},{"text":"c"}]]},
			{"type":"voice_note","voice_note":{"file_id":"f"},"caption":{"text":"d"}}]}`,
			&message{Text: "see this (https://example.com)\n1. a\nb | c\nd", Files: voice}},

		"chatter":           {inGroup + `,"text":"lunch?"`, nil},
		"group voice":       {inGroup + `,"voice":{"file_id":"f"}`, nil},
		"mention":           {inGroup + `,` + mention, &message{Text: "hi"}},
		"mention by id":     {inGroup + `,"text":"Bridge, hi","entities":[{"type":"text_mention","offset":0,"length":6,"user":` + bridge + `}]`, &message{Text: "hi"}},
		"forwarded mention": {inGroup + `,` + mention + `,"forward_origin":{"type":"hidden_user"}`, nil},
		"voice in reply":    {inGroup + `,"voice":{"file_id":"f"},` + toBridge, &message{Files: voice, Quotes: done, ReplyTo: "700000001:-5:9"}},
		"mention under a voice note": {inGroup + `,` + mention + `,"reply_to_message":{"from":` + bob + `,"voice":{"file_id":"f"}}`,
			&message{Text: "hi", Files: theirVoice}},
		"chatter in the bot's topic": {inGroup + `,"text":"a","reply_to_message":{"from":` + bridge + `,"forum_topic_created":{}}`, nil},
		"another bot's command":      {inGroup + `,"text":"/new@other","entities":[{"type":"bot_command","offset":0,"length":10}],` + toBridge, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r.PushMessage(`{"message_id":1,` + c.fields + `}`)
			var got *message
			for _, m := range r.received(t) {
				got = &message{Text: m.Text, Quotes: m.Quotes, Files: m.Files, Unusable: m.Unusable, ReplyTo: m.ReplyTo}
			}
			if !reflect.DeepEqual(got, c.want) {
				t.Errorf("\n got %+v\nwant %+v", got, c.want)
			}
		})
	}
}

func TestOnlyWhatIsLikelyToHaveMoreBehindItWaits(t *testing.T) {
	r := start(t, faketelegram.New(t))
	for name, c := range map[string]struct {
		post       faketelegram.Post
		part, more bool
	}{
		"text":              {post: faketelegram.Post{Text: strings.Repeat("я", 2000)}},
		"file":              {post: faketelegram.Post{File: &fake.File{Name: "a"}}},
		"forward":           {post: faketelegram.Post{Text: "a", ForwardedFrom: "Bob"}, part: true},
		"long text":         {post: faketelegram.Post{Text: strings.Repeat("a", 2500)}, part: true},
		"text at the limit": {post: faketelegram.Post{Text: strings.Repeat("😀", 2048)}, part: true, more: true},
		"item of an album":  {post: faketelegram.Post{File: &fake.File{Name: "a"}, Album: "1"}, part: true, more: true},
	} {
		r.Private(1).Post(t, 1, c.post)
		if m := r.one(t); m.Part != c.part || m.More != c.more {
			t.Errorf("%s: Part is %v, and More is %v", name, m.Part, m.More)
		}
	}
}

func TestTheStepsOfALiveLocationAreNotMessages(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.Private(1).Post(t, 1, faketelegram.Post{Location: &faketelegram.Location{Latitude: 1, Longitude: 2}})
	r.one(t)
	r.EditLast(t, 1, "")
	if got := r.received(t); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestTheBotsNameIsTakenOutOfGroupText(t *testing.T) {
	r := start(t, faketelegram.New(t))
	group := r.NewGroup()
	for typed, want := range map[string]string{
		"/new@Bridge_Test_Bot now":      "/new now",
		"😀 ask @bridge_test_bot about":  "😀 ask about",
		"@bridge_test_bot: /status":     "/status",
		"@bridge_test_bot":              "@bridge_test_bot",
		"/new":                          "",
		"hi @bridge_test_bot_two":       "",
		"mail me@bridge_test_bot today": "",
	} {
		group.Post(t, 1, faketelegram.Post{Text: typed})
		got := ""
		for _, m := range r.received(t) {
			got = m.Text
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestOnlyATopicIsAThread(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.PushMessage(`{"message_id":1,"message_thread_id":7,` + inGroup + `,` + mention + `}`)
	r.PushMessage(`{"message_id":2,"message_thread_id":7,"is_topic_message":true,` + inGroup + `,` + mention + `}`)
	if got := r.received(t); got[0].Address.Thread != "" || got[1].Address.Thread != "7" || !got[1].Group {
		t.Errorf("got %+v", got)
	}
}

func TestAnonymousAdminsAndBotsAreDoubted(t *testing.T) {
	r := start(t, faketelegram.New(t))
	for _, sender := range []string{`"sender_chat":{"id":-5}`, `"from":{"id":11,"is_bot":true}`} {
		r.PushMessage(`{"message_id":1,` + inGroup + `,` + mention + `,` + sender + `}`)
		if m := r.one(t); m.From.Doubt == "" {
			t.Errorf("%s is believed", sender)
		}
	}
}

func TestOneCaptionServesAWholeAlbum(t *testing.T) {
	r := start(t, faketelegram.New(t))
	group := r.NewGroup()
	var names []string
	for _, name := range []string{"a", "b", "c", "other"} {
		post := faketelegram.Post{File: &fake.File{Name: name}, Album: "1", Mention: name == "b"}
		if name == "other" {
			post.Album = "2"
		}
		group.Post(t, 1, post)
		for _, m := range r.received(t) {
			names = append(names, m.Files[0].Name)
		}
	}
	if got := strings.Join(names, " "); got != "a b c" {
		t.Errorf("got %q", got)
	}
}

func TestAPressIsItsButtonsCommand(t *testing.T) {
	r := start(t, faketelegram.New(t))
	group := r.NewGroup()
	to := channels.Address{Chat: group.ID(), Thread: "2"}
	id := send(t, r.bot, to, card)
	r.Press(t, 2, group.Topic(2).Messages()[0], "Confirm")
	m := r.one(t)
	if !m.Pressed || m.Text != "/confirm 1" || m.Address != to || m.From.ID != r.UserID(2) || m.ReplyTo != id {
		t.Errorf("got %+v", m)
	}
	if err := r.bot.Acknowledge(t.Context(), m.Ack, strings.Repeat("😀", 150)); err != nil {
		t.Fatal(err)
	}
	if got := r.Notes(2); got[0] != strings.Repeat("😀", 99)+"…" {
		t.Errorf("got %q", got)
	}

	r.PushPress(`{"id":"9","from":` + ann + `,"data":"/undo","message":{"message_id":3,"date":0,"chat":{"id":-5,"type":"group"}}}`)
	if old := r.one(t); old.Text != "/undo" || old.Address.Chat != "-5" || !old.Group || old.Key == m.Key {
		t.Errorf("a press on an inaccessible message gave %+v", old)
	}
}

func TestFilesAreFetchedOnlyWhenOpened(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.Attach(t, 1, "notes.txt", []byte("heron"), "read this")
	file := r.one(t).Files[0]
	if r.Downloads() != 0 {
		t.Error("the file was fetched unasked")
	}
	body, err := newBot(t, r.Server).Open(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if data, err := io.ReadAll(body); err != nil || string(data) != "heron" {
		t.Errorf("got %q, %v", data, err)
	}

	r.Attach(t, 1, "big.bin", make([]byte, r.bot.Limits().Download+1), "")
	_, err = r.bot.Open(t.Context(), r.one(t).Files[0])
	wantRefused(t, err)
}

func TestAnEditIsANewMessageThatNamesItsOriginal(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.Say(t, 1, "add mlik")
	r.Say(t, 1, "and bread")
	originals := r.received(t)
	r.EditEarlier(t, 1, "mlik", "add milk")
	r.EditEarlier(t, 1, "milk", "add tea")
	r.EditLast(t, 1, "and jam")
	r.Redeliver(t, 1)
	got := r.received(t)
	if len(got) != 4 || got[0].Text != "add milk" || got[0].Edits != originals[0].Key || got[2].Edits != originals[1].Key ||
		got[0].Key == originals[0].Key || got[0].Key == got[1].Key || got[2].Key != got[3].Key {
		t.Errorf("got %+v", got)
	}

	r.NewGroup().Post(t, 1, faketelegram.Post{Text: "chatter"})
	r.EditLast(t, 1, "more chatter")
	r.EditLast(t, 1, "@"+faketelegram.Username+" now for you")
	if m := r.one(t); m.Text != "now for you" || m.Anchor != m.Edits || !m.Group {
		t.Errorf("got %+v", m)
	}
}
