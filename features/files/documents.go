package files

import (
	"context"
	"fmt"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/office"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// writer makes the changes of all rewrites.
type writer struct {
	redactor *redact.Redactor
	// unpackedMiB is limits.unpacked_mib.
	unpackedMiB int
	made        *lastMade
}

// document is what a change to an XLSX, DOCX or PDF file has besides its bytes.
type document struct {
	office.Format
	// added describes the rows that were added to a workbook. It is nil if the whole file is written.
	added *office.Added
}

// planAny works out a change to a document or to a text file.
func (w writer) planAny(ctx context.Context, env action.Env, root workdir.Root, in rewrite) (change, error) {
	name, _ := root.Resolve(in.target()) // plan reports a failure
	format, isDocument := office.FormatOf(name)
	if !isDocument {
		return plan(env, root, in)
	}
	c, err := begin(root, in)
	if err != nil {
		return c, err
	}
	c.document = &document{Format: format}
	if err := w.planDocument(ctx, env, &c, in); err != nil {
		return c, err
	}
	return c, root.CheckSize(c.name, int64(len(c.new)))
}

// planDocument fills in a change to a document. Its newText is the text that is written, and its oldText is not read.
func (w writer) planDocument(ctx context.Context, env action.Env, c *change, in rewrite) error {
	add, adds := in.(addInput)
	write, writes := in.(writeInput)
	if c.effect = replacesAll; adds {
		c.effect = text.Line(strings.Join(add.Items, "; "), 200)
	}
	switch {
	case adds && office.IsWorkbook(c.name) && c.old != nil:
		return w.planRows(ctx, env, c, add)
	case adds && office.IsWorkbook(c.name):
		write.Content = strings.Join(add.Items, "\n")
	case !writes:
		return text.Errorf("%q cannot be changed in place; read it, and write all of it again with write_file", c.name)
	}
	file, err := w.made.of(c, in, func() (madeFile, error) {
		content, err := c.document.Make(office.Source{Text: write.Content, HTML: markup.HTML(write.Content).Rich})
		return madeFile{content: content}, err
	})
	c.new, c.newText = file.content, []byte(write.Content)
	return err
}

func (w writer) planRows(ctx context.Context, env action.Env, c *change, in addInput) error {
	if workdir.InInbox(c.name) {
		if err := env.Disclose(c.name); err != nil {
			return err
		}
	}
	file, err := w.made.of(c, in, func() (madeFile, error) {
		added, err := office.AddRows(ctx, env.Say, c.old, office.Addition{Items: in.Items, UnpackedMiB: w.unpackedMiB})
		return madeFile{added.Workbook, &added}, err
	})
	if err != nil {
		return trust.Outside.Wrap(workdir.Explain(c.name, err))
	}
	c.document.added, c.new, c.newText = file.added, file.content, []byte(strings.Join(file.added.Rows, "\n"))
	return nil
}

// sending is the capability that has send_file.
var sending = action.Capability{Name: "attachments"}

// documentOutcome sends a document that a model has written to the chat.
func (w writer) documentOutcome(env action.Env, c change, outcome action.Outcome) action.Outcome {
	if added := c.document.added; added != nil {
		rows := text.Line(strings.Join(added.Rows, "; "), 200)
		outcome.Text = env.Say.Sprintf("Added from row %d: %s.", added.FirstRow, rows)
		outcome.Receipt = env.Say.Sprintf("Added %s to %s.", action.Stress(rows), c.name)
		if added.FirstOfSeveral {
			outcome.Receipt = env.Say.Sprintf("Added %s to the first sheet of %s.", action.Stress(rows), c.name)
			outcome.Text += " " + env.Say.Sprintf("That is on the first sheet. To choose another, start the items with %q.", "# NAME")
		}
		return outcome
	}
	// A secret could not be redacted in the finished file.
	if written := string(c.newText); env.Turn != nil && env.May(sending) && w.redactor.Text(written) == written {
		outcome.Text = env.Say.Sprintf("Saved, and sent to the chat.")
		outcome.Files = []channels.File{{Name: path.Base(c.name), MIME: c.document.MIME, Data: c.new}}
	}
	return outcome
}

// checkSheetSeen refuses a small model's replacing of a workbook when it has read none.
func checkSheetSeen(ctx context.Context, env action.Env, name string) error {
	if seen, err := env.Returned(ctx, "read_document", "XLSX sheet"); seen || err != nil {
		return err
	}
	return fmt.Errorf("%q exists; add rows to it with add_to_file, or read it before you replace it", name)
}
