package docs

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// outline returns a page's link targets, and its headings' anchors as GitHub spells them.
func outline(t *testing.T, page string) (links, anchors []string) {
	t.Helper()
	source, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		case *ast.Heading:
			title := strings.ToLower(string(node.Lines().Value(source)))
			anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return links, anchors
}

func pagesIn(t *testing.T, dir string) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(dir, "*.md"))
	if len(pages) == 0 {
		t.Fatalf("no pages in %s: %v", dir, err)
	}
	return pages
}

func TestEveryLinkLeadsToAFileAndItsHeading(t *testing.T) {
	for _, page := range slices.Concat(pagesIn(t, "."), pagesIn(t, "..")) {
		links, own := outline(t, page)
		for _, link := range links {
			to, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", page, err)
			} else if to.IsAbs() {
				continue
			}
			anchors := own
			if to.Path != "" {
				target := filepath.Join(filepath.Dir(page), to.Path)
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s: %v", page, err)
					continue
				} else if to.Fragment != "" {
					_, anchors = outline(t, target)
				}
			}
			if to.Fragment != "" && !slices.Contains(anchors, to.Fragment) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	links, _ := outline(t, "../README.md")
	for _, page := range pagesIn(t, ".") {
		if !slices.Contains(links, "docs/"+page) {
			t.Errorf("README.md has no link to docs/%s", page)
		}
	}
}
