package e2e

import "testing"

func TestAFileInAnOldEncodingIsReadAndKeepsIt(t *testing.T) {
	b := newBridge(t)
	const milk, bread = "- \xcc\xee\xeb\xee\xea\xee\r\n", "- \xd5\xeb\xe5\xe1\r\n"
	b.write("list.txt", milk)
	for _, action := range []string{"read_file", "read_document"} {
		b.ends(0, []string{"do", action, `{"path":"list.txt"}`}, "Молоко", "Windows-1251, which is a guess")
	}
	b.ends(0, []string{"do", "add_to_file", `{"path":"list.txt","items":["Хлеб"]}`, "--yes"}, "Windows-1251")
	b.wantFile("list.txt", milk+bread)
	b.ends(1, []string{"do", "edit_file", `{"path":"list.txt","old":"Хлеб","new":"面包"}`, "--yes"}, "lacks some of the new characters")
	b.wantFile("list.txt", milk+bread)

	b.write("card.txt", "Gr\xfc\xdfe aus K\xf6ln\n")
	b.ends(0, []string{"do", "search_files", `{"query":"koln"}`}, "card.txt:1: Grüße aus Köln")

	b.write("wide.txt", "\xff\xfea\x00b\x00")
	b.ends(0, []string{"do", "edit_file", `{"path":"wide.txt","old":"b","new":"я"}`, "--yes"})
	b.wantFile("wide.txt", "\xff\xfea\x00\x4f\x04")
}
