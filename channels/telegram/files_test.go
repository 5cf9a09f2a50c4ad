package telegram

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"bridge/config"
)

func TestOnlyFilesInTheBotsOwnFolderAreRead(t *testing.T) {
	dir := t.TempDir()
	b := &Bot{token: "1:own", filesDir: dir}
	own, other := filepath.Join(dir, b.token), filepath.Join(dir, "2:other")
	if err := errors.Join(
		os.MkdirAll(own+"/voice", 0o700), os.Mkdir(other, 0o700),
		os.WriteFile(own+"/voice/a", nil, 0o600), os.WriteFile(other+"/b", nil, 0o600),
		os.Symlink(other+"/b", own+"/link"), os.Symlink("../2:other", own+"/up"), syscall.Mkfifo(own+"/pipe", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"voice/a", own + "/voice/a", "/in/a/container/1:own/voice/a"} {
		file, err := b.openOnDisk(path)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		file.Close()
	}
	for _, path := range []string{other + "/b", "../2:other/b", own + "/../2:other/b", own + "/" + other + "/b", "link", "up/b", "pipe", "voice", ""} {
		if _, err := b.openOnDisk(path); !errors.Is(err, errNotInFilesDir) {
			t.Errorf("%q: %v", path, err)
		}
	}
}

func TestTheFolderIsIgnoredWithTelegramsOwnServer(t *testing.T) {
	b, err := New(config.Telegram{Token: "1:own", FilesDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if b.filesDir != "" || b.Limits().Download == 0 {
		t.Errorf("the folder is %q, and the limits are %+v", b.filesDir, b.Limits())
	}
}
