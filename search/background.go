package search

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"bridge/db"
	"bridge/internal/workdir"
	"bridge/work"
)

const (
	// interval is the time between two passes. A file that has changed within it is left for the next.
	interval = time.Minute
	// thoroughInterval is the time between the passes that look at everything, such as a dialog that an Undo has brought back.
	thoroughInterval = 15 * time.Minute
	// longestPause is the longest time for which a model that fails is left alone.
	longestPause = time.Hour
	// These are how many texts go to the model, and how many rows are read, at once.
	textsAtOnce, rowsAtOnce = 16, 64
)

// progress spares most passes a look at all that is stored.
type progress struct {
	thoroughAt time.Time
	// newestMessage was the newest before the last pass that ended well.
	newestMessage int64
	// After failures in a row, nothing is embedded for a pause, until embedAt.
	pause   time.Duration
	embedAt time.Time
}

// Schedule has the engine bring the index up to date at an interval.
func (x *Index) Schedule(engine *work.Engine) {
	engine.Handle("search_index", work.Options{Every: interval}, func(ctx context.Context, _ *work.Claim) error {
		x.pass(ctx)
		return ctx.Err()
	})
}

// pass names a failure in the log once. It tries the model less and less often, since each try may be a large download.
func (x *Index) pass(ctx context.Context) {
	p := &x.progress
	pausing := time.Now().Before(p.embedAt)
	switch err := x.Update(ctx, time.Since(p.thoroughAt) > thoroughInterval); {
	case pausing || ctx.Err() != nil:
	case err == nil:
		p.pause = 0
	default:
		if p.pause == 0 {
			slog.Warn("new texts are found by words only, until indexing works", "error", x.Redactor.Text(err.Error()))
		}
		p.pause = min(max(2*p.pause, interval/2), longestPause)
		p.embedAt = time.Now().Add(p.pause)
	}
}

// Update makes one pass: it converts documents, embeds what has no vectors, and drops the rows of files that have gone.
// One that is not thorough looks only at new messages and at workspaces in use. Two must not run at once.
func (x *Index) Update(ctx context.Context, thorough bool) error {
	if thorough {
		x.progress.thoroughAt, x.progress.newestMessage = time.Now(), 0
	}
	workspaces, err := x.DB.ListWorkspacesToIndex(ctx, thorough, time.Now().Add(-thoroughInterval))
	if err != nil {
		return err
	}
	// The first failure of the model ends the embedding, but files are still converted and dropped.
	var failure error
	embeds := x.Embedder != nil && time.Now().After(x.progress.embedAt)
	if embeds {
		failure = x.embedRows(ctx, thorough)
	}
	for _, w := range workspaces {
		failure = errors.Join(failure, x.updateFiles(ctx, w, embeds && failure == nil))
	}
	return failure
}

func (x *Index) embedRows(ctx context.Context, thorough bool) error {
	if thorough {
		if err := x.DB.DropVectorsOfOtherModels(ctx, x.Embedder.Name()); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{x.embedFacts, x.embedMessages, x.embedArtifacts} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// embed returns the encoded vectors of each text's passages.
func (x *Index) embed(ctx context.Context, kind Kind, title string, texts ...string) ([][]byte, error) {
	var passages []string
	var owners []int
	for i, whole := range texts {
		spans := split(kind, whole)
		for _, at := range spans[:min(len(spans), mostEmbedded)] {
			// Part sees a secret that a passage cuts through.
			passages = append(passages, strings.TrimSpace(label(title, at)+"\n"+x.Redactor.Part(whole, at.from, at.to)))
			owners = append(owners, i)
		}
	}
	encoded := slices.Repeat([][]byte{{}}, len(texts))
	for some := range slices.Chunk(passages, textsAtOnce) {
		vectors, err := x.Embedder.Embed(ctx, some)
		if err != nil {
			return nil, err
		} else if len(vectors) != len(some) {
			return nil, fmt.Errorf("the model gave %d vectors for %d texts", len(vectors), len(some))
		}
		for _, values := range vectors {
			encoded[owners[0]], owners = appendEncoded(encoded[owners[0]], values), owners[1:]
		}
	}
	return encoded, nil
}

func (x *Index) embedMessages(ctx context.Context) error {
	newest, err := x.DB.NewestMessage(ctx)
	if err != nil {
		return err
	}
	asked := db.ListUnembeddedMessagesParams{
		After: x.progress.newestMessage, Before: math.MaxInt64, Private: x.Embedder.Local(), Most: rowsAtOnce,
	}
	for {
		rows, err := x.DB.ListUnembeddedMessages(ctx, asked)
		if err != nil {
			return err
		} else if len(rows) == 0 {
			x.progress.newestMessage = newest
			return nil
		}
		texts := make([]string, len(rows))
		for i, row := range rows {
			texts[i], asked.Before = row.Text, row.ID
		}
		vectors, err := x.embed(ctx, Message, "", texts...)
		for i := 0; err == nil && i < len(rows); i++ {
			err = x.DB.AddMessageVectors(ctx, db.AddMessageVectorsParams{
				Key: vectorKey(Message, rows[i].ID, ""), ID: rows[i].ID, Text: rows[i].Text, Model: x.Embedder.Name(), Vectors: vectors[i],
			})
		}
		if err != nil {
			return err
		}
	}
}

func (x *Index) embedFacts(ctx context.Context) error {
	for {
		rows, err := x.DB.ListUnembeddedFacts(ctx, rowsAtOnce)
		if err != nil || len(rows) == 0 {
			return err
		}
		texts := make([]string, len(rows))
		for i, row := range rows {
			texts[i] = row.Text
		}
		vectors, err := x.embed(ctx, Fact, "", texts...)
		for i := 0; err == nil && i < len(rows); i++ {
			err = x.DB.AddFactVectors(ctx, db.AddFactVectorsParams{
				Key: vectorKey(Fact, rows[i].ID, ""), ID: rows[i].ID, Model: x.Embedder.Name(), Vectors: vectors[i],
			})
		}
		if err != nil {
			return err
		}
	}
}

// embedArtifacts keeps those with outside text from a remote model, since they may quote a received file.
func (x *Index) embedArtifacts(ctx context.Context) error {
	ids, err := x.DB.ListUnembeddedArtifacts(ctx, x.Embedder.Local())
	if err != nil {
		return err
	}
	for some := range slices.Chunk(ids, artifactsAtOnce) {
		artifacts, err := x.DB.ListArtifactsToSearch(ctx, some)
		if err != nil {
			return err
		}
		for _, a := range artifacts {
			if a.Outside && !x.Embedder.Local() {
				continue // It has changed since it was listed.
			}
			vectors, err := x.embed(ctx, Artifact, a.Name, x.Redactor.Text(a.Body))
			if err == nil {
				err = x.DB.AddArtifactVectors(ctx, db.AddArtifactVectorsParams{
					Key: vectorKey(Artifact, a.ID, ""), ID: a.ID, Version: a.Version, Model: x.Embedder.Name(), Vectors: vectors[0],
				})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *Index) updateFiles(ctx context.Context, w db.ListWorkspacesToIndexRow, embeds bool) error {
	rows, err := x.DB.ListIndexedFiles(ctx, w.ID)
	if err != nil {
		return err
	}
	var files []file
	root := workdir.Root{MaxFile: x.MaxFile}
	if root.Root, err = os.OpenRoot(workdir.Path(x.Workspaces, w.Folder)); err == nil { // A missing folder is not made.
		defer root.Close()
		files = filesOf(root)
	}
	stamps := map[string]string{}
	for _, f := range files {
		stamps[f.Name] = f.stamp
	}
	stored := map[db.ListIndexedFilesRow]bool{}
	for _, row := range rows {
		if stored[row] = true; stamps[row.Path] == row.Stamp {
			continue
		}
		gone := db.DropIndexedFileParams{ID: w.ID, Path: row.Path, Stamp: row.Stamp, Key: vectorKey(Note, w.ID, row.Path)}
		if err := x.DB.DropIndexedFile(ctx, gone); err != nil {
			return err
		}
	}
	for _, f := range files {
		if time.Since(f.Modified).Abs() < interval {
			continue
		}
		if f.kind == Document && !stored[db.ListIndexedFilesRow{Path: f.Name, Stamp: f.stamp}] {
			if _, err := x.convert(ctx, x.DB.Queries, w.ID, root, f); err != nil {
				return err
			}
		}
		embedded := stored[db.ListIndexedFilesRow{Embedded: true, Path: f.Name, Stamp: f.stamp}]
		if embeds && !embedded && (x.Embedder.Local() || !workdir.InInbox(f.Name)) {
			if err := x.embedFile(ctx, w.ID, root, f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *Index) embedFile(ctx context.Context, workspace int64, root workdir.Root, f file) error {
	var content string
	if f.kind == Note {
		content, _ = x.ReadNote(ctx, root, f.Name)
	} else if rows, err := converted(ctx, x.DB.Queries, workspace, f); err != nil || len(rows) == 0 {
		return err
	} else {
		content = x.Redactor.Text(rows[0].Text)
	}
	vectors, err := x.embed(ctx, f.kind, f.Name, content)
	if err != nil {
		return err
	}
	return x.DB.AddFileVectors(ctx, db.AddFileVectorsParams{
		Key: vectorKey(f.kind, workspace, f.Name), ID: workspace, Stamp: f.stamp, Model: x.Embedder.Name(), Vectors: vectors[0],
	})
}
