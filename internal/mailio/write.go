package mailio

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"mime"
	"path"
	"strings"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
)

// Draft is a mail to send. Message ids are without their brackets.
type Draft struct {
	From, To, Cc []*mail.Address
	Subject      string
	ID           string
	// Date is now if it is zero.
	Date time.Time
	// References is the thread so far. Its last id is the mail being answered.
	References []string
	// Extra are further header fields.
	Extra []Field
	// A mail with no HTML and no Files is plain text.
	Text, HTML string
	Files      []File
}

// Content is a whole mail, which a [Draft] encodes as it is written.
type Content interface {
	Size() (int64, error)
	Write(io.Writer) error
}

// Raw is Content that has been encoded already.
type Raw []byte

// Size implements [Content].
func (r Raw) Size() (int64, error) { return int64(len(r)), nil }

// Write implements [Content].
func (r Raw) Write(out io.Writer) error {
	_, err := out.Write(r)
	return err
}

// Bytes returns the mail as it goes over SMTP.
func (d Draft) Bytes() ([]byte, error) {
	var out bytes.Buffer
	err := d.Write(&out)
	return out.Bytes(), err
}

// Size returns how many bytes Write writes. That is the same each time.
func (d Draft) Size() (int64, error) {
	var size counter
	err := d.Write(&size)
	return int64(size), err
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// Write is Bytes for a mail that is too large to hold twice.
func (d Draft) Write(out io.Writer) error {
	whole := d.content()
	header := mail.Header{Header: whole.Header}
	header.SetAddressList("From", d.From)
	header.SetAddressList("To", d.To)
	header.SetAddressList("Cc", d.Cc)
	header.SetSubject(oneLine(d.Subject))
	header.SetDate(cmp.Or(d.Date, time.Now()))
	header.SetMessageID(d.ID)
	if len(d.References) > 0 {
		header.SetMsgIDList("In-Reply-To", d.References[len(d.References)-1:])
		header.SetMsgIDList("References", d.References)
	}
	for _, field := range d.Extra {
		header.Set(field.Name, field.Value)
	}
	whole.Header = header.Header
	buffered := bufio.NewWriterSize(out, 64<<10)
	if err := whole.WriteTo(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

func (d Draft) content() *message.Entity {
	body := entity("text/plain; charset=utf-8", "quoted-printable", []byte(d.Text))
	if d.HTML != "" {
		body = container("multipart/alternative", body, entity("text/html; charset=utf-8", "quoted-printable", []byte(d.HTML)))
	}
	if len(d.Files) == 0 {
		return body
	}
	parts := []*message.Entity{body}
	for _, file := range d.Files {
		parts = append(parts, file.entity())
	}
	return container("multipart/mixed", parts...)
}

func (f File) entity() *message.Entity {
	kind, params, err := mime.ParseMediaType(cmp.Or(f.MIME, mime.TypeByExtension(path.Ext(f.Name))))
	// Containers may not be encoded, and a file must arrive byte for byte.
	if err != nil || strings.HasPrefix(kind, "multipart/") || strings.HasPrefix(kind, "message/") {
		kind = "application/octet-stream"
	} else if strings.EqualFold(params["charset"], "utf-8") {
		kind += "; charset=utf-8"
	}
	e := entity(kind, "base64", f.Data)
	e.Header.SetContentDisposition("attachment", map[string]string{"filename": cmp.Or(oneLine(f.Name), "file")})
	return e
}

func entity(kind, encoding string, content []byte) *message.Entity {
	header := message.HeaderFromMap(map[string][]string{"Content-Type": {kind}, "Content-Transfer-Encoding": {encoding}})
	return &message.Entity{Header: header, Body: bytes.NewReader(content)}
}

func container(kind string, parts ...*message.Entity) *message.Entity {
	e, _ := message.NewMultipart(message.HeaderFromMap(map[string][]string{"Content-Type": {kind}}), parts) // it has no encoding to fail on
	return e
}
