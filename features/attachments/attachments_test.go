package attachments

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
	"bridge/db/dbtest"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

func asPNG(t *testing.T, picture image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func shrunk(t *testing.T, original []byte, side int) ([]byte, image.Image) {
	t.Helper()
	small, err := shrink(original, side)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := jpeg.Decode(bytes.NewReader(small))
	if err != nil {
		t.Fatal(err)
	}
	return small, picture
}

func filled(width, height int, c color.Color) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	return picture
}

func isLight(c color.Color) bool { return color.GrayModel.Convert(c).(color.Gray).Y > 200 }

func TestEachOrientationPutsTheFirstCornerInItsPlace(t *testing.T) {
	stored := filled(400, 200, color.White)
	draw.Draw(stored, image.Rect(0, 0, 100, 100), image.Black, image.Point{}, draw.Src)
	for i, dark := range []image.Point{{0, 0}, {99, 0}, {99, 49}, {0, 49}, {0, 0}, {49, 0}, {49, 99}, {0, 99}} {
		exif := fmt.Sprintf("Exif\x00\x00II\x2a\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00%c\x00\x00\x00", i+1)
		start := slices.Concat([]byte{0xff, 0xd8, 0xff, 0xe0, 0, 2, 0xff, 0xe1, 0, byte(len(exif) + 2)}, []byte(exif))
		upright := fit(stored, 100, orientation(start))
		size := upright.Bounds().Size()
		if (size.X == 50) != (i >= 4) || !dark.In(upright.Bounds()) || isLight(upright.At(dark.X, dark.Y)) {
			t.Errorf("orientation %d gives %v, and is light at %v", i+1, size, dark)
		}
		for length := range start {
			if got := orientation(start[:length]); got != 0 {
				t.Errorf("the first %d bytes give orientation %d", length, got)
			}
		}
	}
}

func TestAPhotoIsTurnedUprightScaledAndStripped(t *testing.T) {
	sideways := filled(400, 200, color.White)
	draw.Draw(sideways, image.Rect(0, 0, 200, 200), image.Black, image.Point{}, draw.Src)
	var plain bytes.Buffer
	if err := jpeg.Encode(&plain, sideways, nil); err != nil {
		t.Fatal(err)
	}
	// Orientation 6 says that the left side is the top.
	exif := "Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00taken at home"
	photo := slices.Concat([]byte{0xff, 0xd8, 0xff, 0xe1, 0, byte(len(exif) + 2)}, []byte(exif), plain.Bytes()[2:])

	small, picture := shrunk(t, photo, 100)
	if picture.Bounds().Size() != image.Pt(50, 100) || isLight(picture.At(25, 10)) || !isLight(picture.At(25, 90)) {
		t.Errorf("it is %v, from %v at the top to %v", picture.Bounds(), picture.At(25, 10), picture.At(25, 90))
	}
	if bytes.Contains(small, []byte("Exif")) || bytes.Contains(small, []byte("at home")) {
		t.Error("the metadata is still there")
	}
}

func TestASmallTransparentImageKeepsItsSizeOnWhite(t *testing.T) {
	if _, picture := shrunk(t, asPNG(t, filled(20, 10, color.Transparent)), 100); picture.Bounds().Dx() != 20 || !isLight(picture.At(5, 5)) {
		t.Errorf("it is %v, in %v", picture.Bounds(), picture.At(5, 5))
	}
}

func TestSaysWhyAnImageCannotBeShown(t *testing.T) {
	whole := asPNG(t, filled(20, 10, color.White))
	bomb := slices.Clone(whole)
	binary.BigEndian.PutUint32(bomb[16:], 30_000)
	binary.BigEndian.PutUint32(bomb[20:], 30_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	for fault, content := range map[string][]byte{
		"30000×30000 pixels": bomb, "damaged": whole[:45], "not a JPEG": []byte("\x00\x00\x00\x18ftypavif"),
		"a HEIC image": []byte("\xff\x00\x00\x18ftypheic"), "save it as JPEG": []byte("\x00\x00\x00\x18ftypmif1\x00\x00\x00\x00mif1heix"),
	} {
		if _, err := shrink(content, 100); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
	}
}

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

func envWith(t *testing.T, name, content string) action.Env {
	t.Helper()
	env := action.Env{Folder: workdir.Folder{Dir: t.TempDir(), MaxFile: 1 << 20, Marks: workdir.Marks{}}, Say: text.For("")}
	if err := os.WriteFile(filepath.Join(env.Folder.Dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return env
}

func TestSendsNoSecret(t *testing.T) {
	const secret = "orchard-gate-4471"
	a := attachments{Services: feature.Services{Redactor: redact.New([]string{secret})}}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("код " + secret)
	for _, c := range []struct{ name, content, sentAs, start, result string }{
		{"a.csv", "\ufeffa;b\r\n", "a.csv", "\ufeffa;b\r\n", "Sent."},
		{"a.txt", "key " + secret, "a (redacted).txt", "key [redacted", "redacted"},
		{"wide.txt", wide, "wide (redacted).txt", "код [redacted", "redacted"},
		{"a.log", "\x01 ghp_" + strings.Repeat("aB3dE6gH9", 4), "a (redacted).log", "\x01 [redacted", "redacted"},
		{"old.txt", "\xea\xee\xe4 " + secret, "old (redacted).txt", "\xea\xee\xe4 [redacted", "redacted"},
	} {
		out, err := a.send(t.Context(), envWith(t, c.name, c.content), sendInput{c.name})
		if err != nil || out.Files[0].Name != c.sentAs || !strings.HasPrefix(string(out.Files[0].Data), c.start) || !strings.Contains(out.Text, c.result) {
			t.Errorf("%s: %+v, %v", c.name, out, err)
		}
	}
	for _, c := range [][3]string{{"a", "\x00\xff" + secret, "secrets"}, {"a", "", "empty"}, {"../a", "x", "outside the workspace"}} {
		if out, err := a.send(t.Context(), envWith(t, "a", c[1]), sendInput{c[0]}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %+v, %v", c, out, err)
		}
	}
}

func TestSavingOverwritesNothingAndUndoLosesNothing(t *testing.T) {
	env := envWith(t, "a.png", "pixels")
	store, err := db.Open(t.Context(), dbtest.Migrated(t))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	env.DB = store.Queries
	if err := store.Pool.QueryRow(t.Context(), `WITH p AS (INSERT INTO people DEFAULT VALUES RETURNING id)
		INSERT INTO workspaces (folder, name, person_id) SELECT 'w', 'w', id FROM p RETURNING id`).Scan(&env.Workspace.ID); err != nil {
		t.Fatal(err)
	}
	for to, fault := range map[string]string{"a.png": "exists already", "AGENTS.md": "instructions", "../b.png": "outside"} {
		if _, err := save(t.Context(), env, saveInput{"a.png", to}); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("to %s: %v", to, err)
		}
	}
	in := saveInput{"a.png", "b.png"}
	preview, err := save(t.Context(), env, in)
	if err != nil {
		t.Fatal(err)
	}
	out, err := preview.Apply()
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(env.Folder.Dir, in.To), []byte("retouched"), 0o600); err != nil {
		t.Fatal(err)
	}
	if unsave(t.Context(), env, in, action.Saved{Stamp: out.Stamp}) == nil {
		t.Error("an undo removed a changed file")
	}
}

func TestASmallModelIsOfferedALookOnlyOnceAPhotoHasCome(t *testing.T) {
	var registry action.Registry
	registry.Add(New(feature.Services{}, "recent").Actions...)
	env := action.Env{Policy: db.GetPolicyRow{LetIn: true}, Turn: &action.Turn{Small: true}}
	before, _ := registry.Offer(t.Context(), env, nil)
	after, _ := registry.Offer(t.Context(), env, []string{capability.Name})
	if len(after) != len(before)+1 || after[len(before)].Name != "view_image" {
		t.Errorf("%d tools became %v", len(before), after)
	}
}
