package e2e

import (
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"strings"

	"bridge/agent/action"
)

// writingScene makes new files. The largest input still fits in one argument of a command.
func writingScene(s *stage) (probes []probe) {
	prose, rows := s.markdown(1000*s.scale), 10*s.scale
	for _, d := range []struct {
		format, unit, content string
		size                  int
	}{{"DOCX", "kB", prose, s.scale}, {"PDF", "kB", prose, s.scale}, {"XLSX", "rows", s.csv(rows), rows}} {
		probes = append(probes, probe{
			title: "Writing a document, " + d.format, size: d.size, unit: d.unit, proof: "Saved", noChats: d.format != "DOCX",
			action: "write_file",
			input:  fmt.Sprintf(`{"path":"new-%s.%s","content":%s}`, serial, strings.ToLower(d.format), action.Keep(d.content)),
		})
	}
	s.open()
	return probes
}

func addingScene(s *stage) []probe {
	lines, rows := 200*s.scale, 100*s.scale
	s.write("list.md", "- "+strings.Join(s.lines(lines), "\n- ")+"\n")
	s.write("costs.xlsx", s.xlsx(rows))
	s.open()
	return []probe{{
		title: "Adding to a list", size: lines, unit: "lines", proof: proof,
		action: "add_to_file", input: `{"path":"list.md","items":["` + proof + serial + `"]}`,
	}, {
		title: "Adding a row to a workbook", size: rows, unit: "rows", proof: proof, noChats: true,
		action: "add_to_file", input: `{"path":"costs.xlsx","items":["` + serial + `;2026-03-06;4.20;` + proof + `"]}`,
	}}
}

// changesScene copies the records of one real change.
func changesScene(s *stage) []probe {
	changes := 100 * s.scale
	s.open()
	s.fetch(http.StatusOK, "POST", "/api/actions/write_file", `{"path":"`+s.word()+`.md","content":"milk"}`)
	s.sql(fmt.Sprintf(`
		INSERT INTO cards OVERRIDING SYSTEM VALUE
		SELECT copy.* FROM cards, generate_series(2, %d) AS n, jsonb_populate_record(cards, jsonb_build_object('id', -n)) AS copy;
		INSERT INTO calls OVERRIDING SYSTEM VALUE
		SELECT copy.* FROM calls, cards, json_populate_record(calls, json_build_object('id', cards.id, 'card_id', cards.id)) AS copy
		WHERE cards.id < 0;
		ANALYZE`, changes))
	return []probe{{
		title: "The day's changes", size: changes, unit: "changes", proof: fmt.Sprint(changes, " changes"),
		action: "list_changes", input: "{}", command: "/changes",
	}}
}

// folderScene uses the console's Files page. An upload goes into the large folder, and ends with its page.
func folderScene(s *stage) []probe {
	files, kB := 100*s.scale, 200*s.scale
	for n := range files {
		s.write(fmt.Sprintf("many/%s-%d.md", s.word(), n), s.sentence())
	}
	s.write("many/0-"+proof+".md", s.sentence())
	noise := make([]byte, 1000*kB)
	for i := range noise {
		noise[i] = byte(s.Uint32())
	}
	content := string(noise) + proof
	s.write("scan.bin", content)
	s.open()
	get := func(path string) func() string { return func() string { return s.console.get(http.StatusOK, path) } }
	upload := func() string {
		var body strings.Builder
		form := multipart.NewWriter(&body)
		file, _ := form.CreateFormFile("upload", fmt.Sprint(serials.Add(1), ".bin"))
		_, err := io.WriteString(file, content)
		succeed(s.t, err, form.WriteField("folder", "many"), form.Close())
		page, _ := s.console.fetch(http.StatusOK, "POST", "/do/upload_file?to=/files?path=many", body.String(),
			"Content-Type", form.FormDataContentType())
		return page
	}
	return []probe{
		{title: "Files: a folder's first page", size: files, unit: "files", proof: proof, visit: get("/files?path=many")},
		{title: "Files: an upload to that folder", size: kB, unit: "kB", proof: "Uploaded", visit: upload},
		{title: "Files: a download", size: kB, unit: "kB", proof: proof, visit: get("/download/file?path=scan.bin")},
	}
}

func importScene(s *stage) []probe {
	notes, source := s.notes(10*s.scale), s.t.TempDir()
	succeed(s.t, os.Rename(s.path("notes"), source+"/memory"))
	return []probe{{
		title: "Import from OpenClaw", size: notes, unit: "notes", proof: fmt.Sprint("files: ", notes, "."),
		run: func() string { return s.run("", importing(source, "--yes")...).stdout },
	}}
}
