package documents

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"bridge/internal/text"
	"bridge/internal/worker"
)

// These replace a page's text, or go above it.
const (
	damagedPage = "(this page is damaged)"
	blankPage   = "(no text: blank, or a scan)"
	scannedPage = "(This page is a scan or a picture, and its content was not read. Only the text below lies on it.)\n"
)

var compiled struct {
	once sync.Once
	pool pdfium.Pool
	err  error
}

// compilePDFium compiles PDFium's WebAssembly once for each process, and gives it no access to files. It is never freed.
func compilePDFium(cacheDir string) (pdfium.Pool, error) {
	compiled.once.Do(func() {
		config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
		// Without the cache, compiling only takes longer.
		if cache, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil {
			config = config.WithCompilationCache(cache)
		}
		compiled.pool, compiled.err = webassembly.Init(webassembly.Config{
			Context:  experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4)),
			MaxTotal: -1, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard,
		})
	})
	return compiled.pool, compiled.err
}

// pdfFile is an open PDF.
type pdfFile struct {
	pdfium.Pdfium
	document references.FPDF_DOCUMENT
	// form is empty if the file has none.
	form references.FPDF_FORMHANDLE
}

func parsePDF(content []byte, cacheDir string) (document, error) {
	pool, err := compilePDFium(cacheDir)
	if err != nil {
		return document{}, text.Errorf("the PDF reader did not start (%w); delete the cache folder in Bridge's home", err)
	}
	reader, err := pool.GetInstance(worker.Deadline)
	if err != nil {
		return document{}, err
	}
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &content})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return document{}, errEncrypted
	} else if err != nil {
		return document{}, errDamaged
	}
	file := pdfFile{Pdfium: reader, document: opened.Document}
	pages, err := file.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file.document})
	if err != nil {
		return document{}, errDamaged
	}
	form, err := file.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: file.document})
	if err == nil && form.FormType != enums.FPDF_FORMTYPE_NONE {
		file.form, err = file.openForm()
	}
	if err != nil {
		return document{}, errDamaged
	}
	doc := inSections("PDF", "page", pages.PageCount, file.pageText)
	if form.FormType == enums.FPDF_FORMTYPE_XFA_FULL {
		doc.notes = "It is an XFA form, whose content is not read. Print it to a new PDF in Adobe Reader.\n"
	}
	for n := 1; n <= pages.PageCount; n++ {
		if found := doc.part(n); found != damagedPage+"\n" && found != blankPage+"\n" {
			return doc, nil
		}
	}
	return document{}, text.Errorf("it has no text, so it is probably a scan; run it through OCR, or send its pages as photos")
}
