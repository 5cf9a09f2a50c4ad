package workdir

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// File is a file that a person keeps in a workspace.
type File struct {
	Name     string
	Size     int64
	Modified time.Time
}

// mostEntries bounds the time that a listing takes in a large folder.
const mostEntries = 2000

// ownPlaces hold what Bridge shows in other ways: tasks, and instructions.
var ownPlaces = []string{"tasks", "skills", "personalities", "SOUL.md", "AGENTS.md"}

// Files lists the ordinary files that are not hidden, the latest changed first. In a large folder
// it leaves out the deepest.
func (r Root) Files() (files []File) {
	seen := 0
	for folders := []string{"."}; len(folders) > 0 && seen < mostEntries; folders = folders[1:] {
		for _, entry := range r.someEntries(folders[0], mostEntries-seen) {
			seen++
			name := path.Join(folders[0], entry.Name())
			if strings.HasPrefix(entry.Name(), ".") || slices.Contains(ownPlaces, name) {
				continue
			}
			if entry.IsDir() {
				folders = append(folders, name)
			} else if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				files = append(files, File{name, info.Size(), info.ModTime()})
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int { return b.Modified.Compare(a.Modified) })
	return files
}

// someEntries lists up to most entries of a folder, and none if it cannot be read.
func (r Root) someEntries(folder string, most int) []fs.DirEntry {
	dir, err := r.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(most)
	return entries
}

// Stem is a path without its extension.
func Stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// IsDocument reports whether a name is that of a format that has to be converted to be read.
func IsDocument(name string) bool {
	extensions := []string{".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".epub", ".eml", ".msg"}
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// binaryExtensions are those of formats that are not text, besides the documents.
var binaryExtensions = strings.Fields(`.doc .xls .ppt .odt .ods .odp .pages .numbers .zip .gz .tar .7z .rar .exe .dll .sqlite
	.docm .dotx .xlsm .xlsb .xltx .pptm .ppsx .odg .mobi .djvu .parquet .bz2 .xz .zst .tgz .jar .apk .dmg .iso .ttf .otf .woff .woff2
	.heif .avif .psd .aac
	.png .jpg .jpeg .gif .webp .bmp .tif .tiff .heic .ico .mp3 .m4a .ogg .oga .opus .wav .flac .mp4 .mov .mkv .webm .avi`)

// IsBinary reports whether a name is that of a format in which plain text would make a broken file.
func IsBinary(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return IsDocument(name) && extension != ".eml" || slices.Contains(binaryExtensions, extension) // a saved mail is text
}

// IsHidden reports whether a file, or a folder above it, has a name that starts with a dot.
func IsHidden(name string) bool { return strings.Contains("/"+name, "/.") }
