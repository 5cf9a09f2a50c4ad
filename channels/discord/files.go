package discord

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/voice/audio"
)

// refLayout is a File's Ref: the channel, the message, the attachment and its signed address.
const refLayout = "%d/%d/%s %s"

var errFileGone = &channels.Refused{Reason: text.Key("the file is no longer on Discord")}

// filesOf lists the attachments of m, which is holder itself or something that it forwards.
func filesOf(holder, m message, forwarded bool) []channels.File {
	var files []channels.File
	for _, a := range m.Attachments {
		files = append(files, channels.File{
			Name:      a.Filename,
			MIME:      a.ContentType,
			Size:      int64(a.Size),
			Speech:    m.Flags&discordgo.MessageFlagsIsVoiceMessage != 0 || channels.IsAudio(a.Filename, a.ContentType),
			Forwarded: forwarded,
			Ref:       fmt.Sprintf(refLayout, holder.Channel, holder.ID, a.ID, a.URL),
		})
	}
	return files
}

// Open implements [channels.Channel]. Once the address in the Ref has expired, reading the
// message again gives a new one.
func (b *Bot) Open(ctx context.Context, file channels.File) (io.ReadCloser, error) {
	var chat, holder uint64
	var id, address string
	if _, err := fmt.Sscanf(file.Ref, refLayout, &chat, &holder, &id, &address); err != nil {
		return nil, &channels.Refused{Reason: "not a reference to a Discord file"}
	}
	body, err := b.download(ctx, address)
	if !errors.Is(err, errFileGone) {
		return body, err
	}
	m, err := get[message](ctx, b.rest, fmt.Sprintf("channels/%d/messages/%d", chat, holder))
	if err != nil {
		return nil, err
	}
	attachments := m.Attachments
	for _, forward := range m.Forwards {
		attachments = append(attachments, forward.Message.Attachments...)
	}
	for _, a := range attachments {
		if a.ID == id {
			return b.download(ctx, a.URL)
		}
	}
	return nil, errFileGone
}

func (b *Bot) download(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errFileGone
	}
	response, err := b.downloads.Do(request)
	if err != nil {
		return nil, redact.WithoutURL(err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}, response.StatusCode) {
		return nil, errFileGone
	}
	return nil, statusError(response.StatusCode)
}

// asVoice describes Ogg/Opus as a voice message must: by its length, and its loudness over time.
func asVoice(ctx context.Context, ogg []byte) (_ upload, ok bool) {
	if !bytes.HasPrefix(ogg, []byte("OggS")) {
		return upload{}, false
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := audio.Open(ctx, io.NewSectionReader(bytes.NewReader(ogg), 0, int64(len(ogg))), time.Hour)
	if err != nil {
		return upload{}, false
	}
	// A waveform has a point for each 100 ms, but no more than 256.
	seconds := stream.Length.Seconds()
	waveform := make([]byte, min(max(int(math.Round(seconds*10)), 1), 256))
	step := int(seconds*audio.Rate)/len(waveform) + 1
	for n := 0; ; {
		samples, err := stream.Next()
		if err != nil {
			return upload{Name: "voice-message.ogg", Seconds: seconds, Waveform: waveform}, errors.Is(err, io.EOF) && n > 0
		}
		for _, sample := range samples {
			point := &waveform[min(n/step, len(waveform)-1)]
			*point = max(*point, byte(min(math.Abs(float64(sample)), 1)*math.MaxUint8))
			n++
		}
	}
}
