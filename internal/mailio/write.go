package mailio

import (
	"bytes"
	"cmp"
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
	// References is the thread so far. Its last id is the mail being answered.
	References []string
	// Extra are further header fields.
	Extra []Field
	// A mail with no HTML and no Files is plain text.
	Text, HTML string
	Files      []File
}

// Bytes returns the mail as it goes over SMTP.
func (d Draft) Bytes() ([]byte, error) {
	whole := d.content()
	header := mail.Header{Header: whole.Header}
	header.SetAddressList("From", d.From)
	header.SetAddressList("To", d.To)
	header.SetAddressList("Cc", d.Cc)
	header.SetSubject(oneLine(d.Subject))
	header.SetDate(time.Now())
	header.SetMessageID(d.ID)
	if len(d.References) > 0 {
		header.SetMsgIDList("In-Reply-To", d.References[len(d.References)-1:])
		header.SetMsgIDList("References", d.References)
	}
	for _, field := range d.Extra {
		header.Set(field.Name, field.Value)
	}
	whole.Header = header.Header
	var out bytes.Buffer
	err := whole.WriteTo(&out)
	return out.Bytes(), err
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
