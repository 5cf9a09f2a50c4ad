package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"syscall"

	"codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"bridge/agent/tools/shell/child"
	"bridge/internal/text"
)

// Subcommand is the hidden subcommand of Bridge's own binary that calls [Convert].
const Subcommand = "markdown"

const workerBytes = 512 << 20

// workers bounds the memory of all workers together.
var workers = make(chan struct{}, 2)

// convert leaves HTML to a process of its own, because a few bytes of it, such as a cell that
// spans a billion columns, can take any amount of time and memory.
func convert(ctx context.Context, page string, address *url.URL) (string, error) {
	select {
	case workers <- struct{}{}:
		defer func() { <-workers }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	cmd := child.Bridge(ctx, Subcommand, address.String())
	cmd.Stdin = strings.NewReader(page)
	converted, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("its HTML is too tangled to read (%w)", err)
	}
	return string(converted), nil
}

// Convert turns the HTML on standard input into Markdown. It limits the process for good.
func Convert(address string) error {
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: workerBytes, Max: workerBytes}) // fails if it is lower already
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	converted, err := markdown(os.Stdin, parsed)
	if clipped := text.Clip(converted, maxMiB<<20); clipped != converted {
		converted = clipped + "\n[The rest is left out.]"
	}
	_, writeErr := os.Stdout.WriteString(converted)
	return errors.Join(err, writeErr)
}

// markdown keeps only the article of a page that has one, and all of any other, such as an index.
func markdown(page io.Reader, address *url.URL) (string, error) {
	node, err := html.Parse(page)
	if err != nil {
		return "", err
	}
	var heading string
	if readability.CheckDocument(node) {
		parser := readability.NewParser()
		parser.KeepClasses = true // they name the languages of code blocks
		if article, err := parser.ParseDocument(node, address); err == nil && article.Node != nil {
			if node = article.Node; article.Title() != "" {
				heading = "# " + article.Title() + "\n\n"
			}
		}
	}
	render := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve))))
	render.Register.TagType("img", converter.TagTypeRemove, converter.PriorityEarly)
	body, err := render.ConvertNode(node, converter.WithDomain(address.String()))
	return heading + string(body), err
}
