package db

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"slices"

	"bridge/internal/message"
)

const (
	// inlineBytes is the largest file that stays in its message's JSON, which is copied many times.
	inlineBytes   = 64 << 10
	blobPartBytes = 1 << 20
)

// StoreFiles returns the files with the content of each large one moved to a blob. Unless a row
// comes to name it, a blob is erased after an hour.
func (q *Queries) StoreFiles(ctx context.Context, files []message.File) ([]message.File, error) {
	files = slices.Clone(files)
	for i, file := range files {
		if len(file.Data) <= inlineBytes {
			continue
		}
		id, err := q.StoreBlob(ctx, file.Data)
		if err != nil {
			return nil, err
		}
		files[i].Blob, files[i].Size, files[i].Data = id, int64(len(file.Data)), nil
	}
	return files, nil
}

// StoreBlob returns the unguessable id of a new blob.
func (q *Queries) StoreBlob(ctx context.Context, data []byte) (string, error) {
	id := rand.Text()
	if err := q.CreateBlob(ctx, id); err != nil {
		return "", err
	}
	var number int32
	for part := range slices.Chunk(data, blobPartBytes) {
		if err := q.AddBlobPart(ctx, id, number, part); err != nil {
			return "", err
		}
		number++
	}
	return id, nil
}

// AttachFiles is StoreFiles for a row of this transaction. The blobs last as long as a row names them.
func (tx *Tx) AttachFiles(ctx context.Context, files []message.File) ([]message.File, error) {
	files, err := tx.StoreFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Blob == "" {
			continue
		}
		if err := tx.MarkBlobNamed(ctx, file.Blob); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// CopyFile writes the content of a file that has no Ref.
func (q *Queries) CopyFile(ctx context.Context, to io.Writer, file message.File) error {
	if file.Blob == "" {
		_, err := to.Write(file.Data)
		return err
	}
	for number := int32(0); int64(number)*blobPartBytes < file.Size; number++ {
		part, err := q.GetBlobPart(ctx, file.Blob, number)
		if err != nil {
			return err
		}
		if _, err := to.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// LoadFiles returns the files with their content in Data.
func (q *Queries) LoadFiles(ctx context.Context, files []message.File) ([]message.File, error) {
	files = slices.Clone(files)
	for i, file := range files {
		if file.Blob == "" {
			continue
		}
		content := bytes.NewBuffer(make([]byte, 0, file.Size))
		if err := q.CopyFile(ctx, content, file); err != nil {
			return nil, err
		}
		files[i].Blob, files[i].Data = "", content.Bytes()
	}
	return files, nil
}
