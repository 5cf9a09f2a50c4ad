package documents

import (
	"bytes"
	"io"
	"path"

	"github.com/richardlehane/mscfb"

	"bridge/internal/text"
)

// compound maps paths to the streams of a file in Office's old container format.
type compound map[string]*mscfb.File

func parseCompound(content []byte) (document, error) {
	container, err := mscfb.New(bytes.NewReader(content))
	if err != nil {
		return document{}, errDamaged
	}
	streams := compound{}
	for _, file := range container.File {
		streams[path.Join(path.Join(file.Path...), file.Name)] = file
	}
	switch {
	case streams["EncryptedPackage"] != nil: // a newer file that has a password
		return document{}, errEncrypted
	case streams[msgProperties] != nil:
		return parseMSG(streams)
	case streams["WordDocument"] != nil:
		return document{}, text.Errorf("it is in Word's old format, DOC; save it as DOCX or PDF")
	case streams["Workbook"] != nil || streams["Book"] != nil:
		return document{}, text.Errorf("it is in Excel's old format, XLS; save it as XLSX or CSV")
	case streams["PowerPoint Document"] != nil:
		return document{}, text.Errorf("it is in PowerPoint's old format, PPT; save it as PPTX or PDF")
	}
	return document{}, text.Errorf("it is in an old Office format; save it as PDF")
}

// read returns nil for a stream that is missing, damaged or already read.
func (c compound) read(name string) []byte {
	if c[name] == nil {
		return nil
	}
	content, err := io.ReadAll(c[name])
	if err != nil {
		return nil
	}
	return content
}
