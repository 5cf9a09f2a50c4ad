package granite

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bridge/internal/fetch"
	"bridge/internal/onnx"
)

const (
	repository, revision = "ibm-granite/granite-embedding-107m-multilingual", "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"

	// Name changes with the revision, and whenever the import or the vectors change.
	Name = "granite-embedding-107m-multilingual-d6cffd33-v1"

	tokenizerFile, weightsFile           = "tokenizer.json", "model.safetensors"
	graphFile, tableFile, vocabularyFile = "model.onnx", "tokens.bin", "vocabulary.gob"

	// rowSize is the bytes of a token's row in the table: a scale, and then a level for each dimension.
	rowSize = 4 + width
)

var pinned = []struct{ file, sum string }{
	{tokenizerFile, "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78"},
	{weightsFile, "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283"},
}

// Download fetches the files for [Import] into a folder.
func Download(ctx context.Context, to string) error {
	for _, p := range pinned {
		address := fetch.OnHub(repository, revision, p.file)
		if err := fetch.Download(ctx, address, p.sum, filepath.Join(to, p.file), func(_, _ int64) {}); err != nil {
			return fmt.Errorf("%s: %w", p.file, err)
		}
	}
	return nil
}

// Import converts the download in one folder into files for [Load] in another.
func Import(ctx context.Context, from, to string) error {
	if err := importVocabulary(filepath.Join(from, tokenizerFile), filepath.Join(to, vocabularyFile)); err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(from, weightsFile))
	if err != nil {
		return err
	}
	defer file.Close()
	weights, err := onnx.ReadCheckpoint(file, "", func(_, _ int64) error { return ctx.Err() })
	if err != nil {
		return err
	}
	n := network{onnx.NewGraph(filepath.Join(to, graphFile)), weights}
	n.write()
	err = errors.Join(n.Close(), importTable(weights, filepath.Join(to, tableFile)))
	return cmp.Or(weights.Err(), err)
}

func importVocabulary(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	pieces, err := parseVocabulary(data)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(pieces); err != nil {
		return err
	}
	return os.WriteFile(to, encoded.Bytes(), 0o644)
}

// importTable writes the tokens' rows a few at a time, since all of them would take 384 MB.
func importTable(weights *onnx.Checkpoint, to string) error {
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	const step = 1024
	for first := 0; first < tokenCount && err == nil && weights.Err() == nil; first += step {
		var block []byte
		rows := weights.Rows("embeddings.word_embeddings.weight", first, min(step, tokenCount-first), tokenCount, width)
		for row := range slices.Chunk(rows, width) {
			levels, scale := onnx.Quantise[int8](row, width, 127, 0)
			block = append(append(block, onnx.Bytes(scale)...), onnx.Bytes(levels)...)
		}
		_, err = file.Write(block)
	}
	return errors.Join(err, file.Close())
}
