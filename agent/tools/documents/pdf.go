package documents

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"bridge/agent/tools/worker"
	"bridge/internal/text"
)

// What stands for a page's text.
const (
	damagedPage = "(this page is damaged)"
	blankPage   = "(no text: blank, or a scan)"
)

// PDFium marks a hyphen at the end of a line with a character of its own.
var pdfMarks = strings.NewReplacer(" \r\n", "\n", "\r\n", "\n", "\x02", "-\n", "\ufffe", "-\n")

// parsePDF runs PDFium as WebAssembly, with no files in its reach. The end of the process frees it.
func parsePDF(content []byte, cacheDir string) (document, error) {
	runtime := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	// Without the cache it is only slower.
	if cache, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil {
		runtime = runtime.WithCompilationCache(cache)
	}
	pool, err := webassembly.Init(webassembly.Config{MaxTotal: 1, RuntimeConfig: runtime, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard})
	if err != nil {
		return document{}, text.Errorf("the PDF reader did not start (%w); delete the cache folder in Bridge's home", err)
	}
	pdfium, err := pool.GetInstance(worker.Deadline)
	if err != nil {
		return document{}, err
	}
	opened, err := pdfium.OpenDocument(&requests.OpenDocument{File: &content})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return document{}, errEncrypted
	} else if err != nil {
		return document{}, errDamaged
	}
	pages, err := pdfium.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return document{}, errDamaged
	}
	texts := map[int]string{}
	pageText := func(n int) string {
		if _, read := texts[n]; !read {
			page, err := pdfium.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: n - 1}}})
			if texts[n] = damagedPage; err == nil {
				texts[n] = cmp.Or(strings.TrimSpace(pdfMarks.Replace(page.Text)), blankPage)
			}
		}
		return texts[n]
	}
	for n := 1; n <= pages.PageCount; n++ {
		if found := pageText(n); found != damagedPage && found != blankPage {
			return document{
				title: "PDF", unit: "page", count: pages.PageCount,
				part:    func(n int) string { return pageText(n) + "\n" },
				heading: func(n int) string { return fmt.Sprintf("--- page %d ---\n", n) },
			}, nil
		}
	}
	return document{}, text.Errorf("it has no text, so it is probably a scan; run it through OCR, or send its pages as photos")
}
