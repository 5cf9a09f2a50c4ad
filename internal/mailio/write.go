package mailio

import (
	"bytes"
	"cmp"
	"errors"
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
	var header mail.Header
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
	var out bytes.Buffer
	err := d.write(&out, header)
	return out.Bytes(), err
}

func (d Draft) write(out io.Writer, header mail.Header) error {
	if len(d.Files) == 0 && d.HTML == "" {
		header.SetContentType("text/plain", map[string]string{"charset": "utf-8"})
		body, err := mail.CreateSingleInlineWriter(out, header)
		if err != nil {
			return err
		}
		return fill(body, []byte(d.Text))
	}
	if len(d.Files) == 0 {
		body, err := mail.CreateInlineWriter(out, header)
		if err != nil {
			return err
		}
		return d.writeBody(body)
	}
	whole, err := mail.CreateWriter(out, header)
	if err != nil {
		return err
	}
	body, err := whole.CreateInline()
	if err != nil {
		return err
	}
	if err := d.writeBody(body); err != nil {
		return err
	}
	for _, file := range d.Files {
		part, err := whole.CreateAttachment(file.header())
		if err != nil {
			return err
		}
		if err := fill(part, file.Data); err != nil {
			return err
		}
	}
	return whole.Close()
}

func (d Draft) writeBody(body *mail.InlineWriter) error {
	for _, form := range []Field{{"text/plain", d.Text}, {"text/html", d.HTML}} {
		var header message.Header
		header.SetContentType(form.Name, map[string]string{"charset": "utf-8"})
		part, err := body.CreatePart(mail.InlineHeader{Header: header})
		if err != nil {
			return err
		}
		if err := fill(part, []byte(form.Value)); err != nil {
			return err
		}
	}
	return body.Close()
}

func (f File) header() mail.AttachmentHeader {
	kind, params, err := mime.ParseMediaType(cmp.Or(f.MIME, mime.TypeByExtension(path.Ext(f.Name))))
	// Containers may not be encoded, and a file must arrive byte for byte.
	if err != nil || strings.HasPrefix(kind, "multipart/") || strings.HasPrefix(kind, "message/") {
		kind, params = "application/octet-stream", nil
	}
	var header mail.AttachmentHeader
	header.SetContentType(kind, nil)
	if strings.EqualFold(params["charset"], "utf-8") {
		header.SetContentType(kind, map[string]string{"charset": "utf-8"})
	}
	header.SetFilename(cmp.Or(oneLine(f.Name), "file"))
	return header
}

func fill(part io.WriteCloser, content []byte) error {
	_, err := part.Write(content)
	return errors.Join(err, part.Close())
}
