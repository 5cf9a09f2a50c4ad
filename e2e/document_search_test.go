package e2e

import (
	"archive/zip"
	"strings"
	"testing"
)

func TestAWordLateInASlidesLineIsFound(t *testing.T) {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"ppt/presentation.xml":            `<presentation><sldIdLst><sldId r:id="a"/></sldIdLst></presentation>`,
		"ppt/_rels/presentation.xml.rels": `<Relationships><Relationship Id="a" Target="slide.xml"/></Relationships>`,
		"ppt/slide.xml":                   "<sld><cSld><sp><p><r><t>" + strings.Repeat("word ", 200) + "zeppelin at nine</t></r></p></sp></cSld></sld>",
	} {
		part, err := archive.Create(name)
		succeed(t, err)
		_, err = part.Write([]byte(content))
		succeed(t, err)
	}
	succeed(t, archive.Close())

	b, _, owner, _ := inDiscord(t)
	b.write("talk.pptx", file.String())
	b.model.Script(perfectly(t, []string{`look_up {"query":"zeppelin"}`, "say At nine."}))
	owner.ask("When does it leave?", "At nine.")
	requests := b.model.Requests()
	want(t, "the search's result", requests[len(requests)-1].Last().Text, "zeppelin at nine")
}
