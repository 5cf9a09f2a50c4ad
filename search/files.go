package search

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"bridge/db"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

const (
	// mostNoteBytes is how much of a workspace's latest text files is searched.
	mostNoteBytes = 8 << 20
	// mostConverted is how many documents a search converts, if the background has not yet.
	mostConverted = 8
)

// file is a note or a document.
type file struct {
	workdir.File
	kind  Kind
	stamp string
}

// filesOf lists the files that are searched, the latest first.
func filesOf(root workdir.Root) (files []file) {
	left := int64(mostNoteBytes)
	for _, f := range root.Files() {
		kind := Note
		switch {
		case !utf8.ValidString(f.Name):
			continue
		case workdir.IsDocument(f.Name):
			kind = Document
		case workdir.IsBinary(f.Name) || f.Size > left:
			continue
		default:
			left -= f.Size
		}
		files = append(files, file{f, kind, fmt.Sprint(f.Size, "-", f.Modified.UnixNano())})
	}
	return files
}

func (r refreshing) readFiles(ctx context.Context) error {
	if r.query.Kinds&(Note|Document) == 0 {
		return nil
	}
	root, err := r.scope.Folder.Open()
	if err != nil {
		return nil // The rest is still searched, and the turn reports the folder.
	}
	defer root.Close()
	var documents []file
	for _, f := range filesOf(root) {
		key := sourceKey{kind: f.kind, path: f.Name}
		switch s := r.sources[key]; {
		case s != nil && s.stamp == f.stamp:
			s.seen = r.refreshes
		case r.query.Kinds&f.kind == 0 || workdir.InInbox(f.Name) && !r.query.MayReadPrivate || r.late():
		case f.kind == Document:
			documents = append(documents, f)
		default:
			content, outside := r.ReadNote(ctx, root, f.Name)
			r.addFile(f, content, outside)
		}
	}
	return r.readDocuments(ctx, root, documents)
}

func (r refreshing) readDocuments(ctx context.Context, root workdir.Root, documents []file) error {
	if len(documents) == 0 {
		return nil
	}
	rows, err := converted(ctx, r.q, r.key.workspace, documents...)
	if err != nil {
		return err
	}
	left := mostConverted
	for _, f := range documents {
		if i := slices.IndexFunc(rows, func(row db.ListConvertedDocumentsRow) bool { return row.Path == f.Name }); i >= 0 {
			r.addFile(f, r.Redactor.Text(rows[i].Text), true)
		} else if !r.query.Quick && left > 0 {
			left--
			content, err := r.convert(ctx, r.q, r.key.workspace, root, f)
			if err != nil {
				return err
			}
			r.addFile(f, content, true)
		}
	}
	return nil
}

func (r refreshing) addFile(f file, content string, outside bool) {
	s := r.open(source{sourceKey: sourceKey{kind: f.kind, path: f.Name}, stamp: f.stamp, title: f.Name, text: content, outside: outside})
	r.add(&item{source: s, id: r.key.workspace, at: f.Modified.Unix(), private: workdir.InInbox(f.Name)}, content)
}

// converted returns the stored texts of those documents that have not changed since.
func converted(ctx context.Context, q *db.Queries, workspace int64, documents ...file) ([]db.ListConvertedDocumentsRow, error) {
	var paths, stamps []string
	for _, f := range documents {
		paths, stamps = append(paths, f.Name), append(stamps, f.stamp)
	}
	return q.ListConvertedDocuments(ctx, workspace, paths, stamps)
}

// convert stores a document's text. One that cannot be read has none, and reading it says why.
func (x *Index) convert(ctx context.Context, q *db.Queries, workspace int64, root workdir.Root, f file) (string, error) {
	content, _ := x.ReadDocument(ctx, root, f.Name)
	content = db.Clean(text.Clip(content, mostText))
	return content, q.KeepConvertedDocument(ctx, db.KeepConvertedDocumentParams{
		WorkspaceID: workspace, Path: f.Name, Stamp: f.stamp, Text: content,
	})
}
