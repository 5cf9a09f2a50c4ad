package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/sse"

	"bridge/agent/people"
	"bridge/channels"
	"bridge/console/httpchat"
	"bridge/db"
)

// Draft is an answer as far as it has come.
type Draft struct {
	Markdown string `json:"markdown"`
}

// Reply is something that Bridge has said.
type Reply struct {
	ID       int64    `json:"id"`
	Replaces *int64   `json:"replaces,omitempty" doc:"The reply that this one takes the place of, as a receipt does a card's."`
	Markdown string   `json:"markdown"`
	Buttons  []Button `json:"buttons,omitempty"`
	Files    []File   `json:"files,omitempty"`
}

// Button is pressed by sending its command as a message.
type Button struct {
	Label   string `json:"label"`
	Command string `json:"command"`
}

// File is an attachment.
type File struct {
	Name string `json:"name"`
	MIME string `json:"mime,omitempty" doc:"Audio is transcribed."`
	Data []byte `json:"data"`
}

// End closes a stream.
type End struct {
	Error string `json:"error,omitempty" doc:"Set if the stream broke off. Send the message again with the same Idempotency-Key."`
}

type messageInput struct {
	Key  string `header:"Idempotency-Key" maxLength:"200" doc:"A message with a key that has been seen is not taken again."`
	Body struct {
		Text   string `json:"text,omitempty" doc:"A message or a command."`
		Files  []File `json:"files,omitempty"`
		Thread string `json:"thread,omitempty" maxLength:"200" doc:"Each thread has its own dialog."`
	}
}

type repliesInput struct {
	Thread string `query:"thread"`
	After  int64  `query:"after" doc:"The id of the last reply that you have."`
}

// ReplyList is up to 100 replies, oldest first. It ends before their files pass the limit for one.
type ReplyList struct {
	Replies []Reply `json:"replies" nullable:"false"`
}

func (a *api) addMessages() {
	sse.Register(a, huma.Operation{
		OperationID: "send-message", Method: http.MethodPost, Path: "/api/messages", Summary: "Send a message, and stream what Bridge says",
		MaxBodyBytes: int64(a.Limits.FileMiB)<<20*4/3 + int64(a.Limits.MessageKiB)<<10*6,
	}, map[string]any{"draft": Draft{}, "reply": Reply{}, "end": End{}}, func(ctx context.Context, in *messageInput, send sse.Sender) {
		var end End
		if err := a.converse(ctx, in, send); err != nil {
			end.Error = a.Redactor.Text(err.Error())
		}
		_ = send.Data(end) // the client may have gone
	})
	get(a, "/api/replies", "list-replies", "Fetch the last week's replies", a.listReplies)
}

func address(thread string) channels.Address {
	owners := people.LocalAddress(db.Person{IsOwner: true})
	owners.Thread = db.Clean(thread)
	return owners
}

// accept stores a message of the owner's, and returns its chat.
func (a *api) accept(ctx context.Context, m channels.Message) (db.Chat, error) {
	m.Key, m.From = cmp.Or(m.Key, rand.Text()), channels.Sender{ID: "owner", Local: true}
	if err := a.Inbox.Accept(ctx, channels.Batch{Messages: []channels.Message{m}}); err != nil {
		return db.Chat{}, err
	}
	return a.DB.FindChat(ctx, Channel, m.Address.Chat, m.Address.Thread)
}

func (a *api) converse(ctx context.Context, in *messageInput, send sse.Sender) error {
	after, err := a.DB.LastHTTPReply(ctx)
	if err != nil {
		return err
	}
	m := channels.Message{Key: in.Key, Address: address(in.Body.Thread), Text: in.Body.Text}
	for _, file := range in.Body.Files {
		m.Files = append(m.Files, httpchat.Upload(file.Name, file.MIME, file.Data))
	}
	chat, err := a.accept(ctx, m)
	if err != nil {
		return err
	}
	return a.Chats.Follow(ctx, chat, after, httpchat.Follower{
		Draft: func(markdown string) error { return send.Data(Draft{markdown}) },
		Reply: func(row db.HTTPReply) error {
			reply, err := a.replyOf(ctx, row)
			if err != nil {
				return err
			}
			return send(sse.Message{ID: int(row.ID), Data: reply})
		},
	})
}

func (a *api) replyOf(ctx context.Context, row db.HTTPReply) (Reply, error) {
	reply := Reply{ID: row.ID, Replaces: row.Replaces, Markdown: row.Reply.Markdown}
	for _, button := range row.Reply.Buttons {
		reply.Buttons = append(reply.Buttons, Button{button.Label, button.Command})
	}
	files, err := a.DB.LoadFiles(ctx, row.Reply.Files)
	for _, file := range files {
		reply.Files = append(reply.Files, File{file.Name, file.MIME, file.Data})
	}
	return reply, err
}

func (a *api) listReplies(ctx context.Context, in *repliesInput) (*answer[ReplyList], error) {
	at, list := address(in.Thread), ReplyList{Replies: []Reply{}}
	chat, err := a.DB.FindChat(ctx, Channel, at.Chat, at.Thread)
	if err != nil && !db.Missing(err) {
		return nil, err
	}
	rows, err := a.DB.ListHTTPReplies(ctx, chat.ID, in.After)
	if err != nil {
		return nil, err
	}
	room := int64(a.Limits.FileMiB) << 20
	for _, row := range rows {
		for _, file := range row.Reply.Files {
			room -= file.Bytes()
		}
		if room < 0 && len(list.Replies) > 0 {
			break
		}
		reply, err := a.replyOf(ctx, row)
		if err != nil {
			return nil, err
		}
		list.Replies = append(list.Replies, reply)
	}
	return &answer[ReplyList]{list}, nil
}
