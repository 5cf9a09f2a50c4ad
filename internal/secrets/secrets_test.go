package secrets

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func open(t *testing.T, home string) *Box {
	t.Helper()
	box, err := Open(home)
	if err != nil {
		t.Fatal(err)
	}
	return box
}

func TestSealedValueOpensOnlyUnchangedAndUnderItsName(t *testing.T) {
	home := t.TempDir()
	box, reopened := open(t, home), open(t, home)
	rapid.Check(t, func(t *rapid.T) {
		name, value := rapid.String().Draw(t, "name"), rapid.String().Draw(t, "value")
		sealed := box.Seal(name, value)
		if got, err := reopened.Unseal(name, sealed); got != value || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
		if bytes.Equal(sealed, box.Seal(name, value)) {
			t.Fatal("a nonce was used twice")
		}
		if _, err := box.Unseal(name+"x", sealed); err == nil {
			t.Fatal("opened under another name")
		}
		at := rapid.IntRange(0, len(sealed)-1).Draw(t, "at")
		if _, err := box.Unseal(name, sealed[:at]); err == nil {
			t.Fatal("opened when cut short")
		}
		sealed[at] ^= 1
		if _, err := box.Unseal(name, sealed); err == nil {
			t.Fatal("opened when changed")
		}
	})
}

func TestAnotherKeyNamesTheFix(t *testing.T) {
	_, err := open(t, t.TempDir()).Unseal("llm.api_key", open(t, t.TempDir()).Seal("llm.api_key", "v"))
	if err == nil || !strings.Contains(err.Error(), keyFile) || !strings.Contains(err.Error(), "bring back the key") {
		t.Errorf("got %v", err)
	}
}

func TestSimultaneousFirstUsesShareOnePrivateKey(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	sealed := make([][]byte, 16)
	var group sync.WaitGroup
	for i := range sealed {
		group.Go(func() {
			if box, err := Open(home); err != nil {
				t.Error(err)
			} else {
				sealed[i] = box.Seal("name", "value")
			}
		})
	}
	group.Wait()
	for _, value := range sealed {
		if _, err := open(t, home).Unseal("name", value); err != nil {
			t.Error(err)
		}
	}
	files, _ := os.ReadDir(home)
	if info, err := os.Stat(filepath.Join(home, keyFile)); err != nil || info.Mode() != 0o600 || len(files) != 1 {
		t.Errorf("got %v, %v among %v", info, err, files)
	}
}

func TestDamagedKeyIsReportedAndKept(t *testing.T) {
	for _, damaged := range []string{"", "abcd", strings.Repeat("ab", 16), strings.Repeat("z", 64)} {
		path := filepath.Join(t.TempDir(), keyFile)
		if err := os.WriteFile(path, []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Open(filepath.Dir(path))
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "damaged") || string(after) != damaged {
			t.Errorf("%q gave %v and became %q", damaged, err, after)
		}
	}
}

func TestKeyFromTheEnvironment(t *testing.T) {
	home, elsewhere := t.TempDir(), t.TempDir()
	sealed := open(t, home).Seal("name", "value")
	file, _ := os.ReadFile(filepath.Join(home, keyFile))
	t.Setenv(keyVariable, string(file))
	got, err := open(t, elsewhere).Unseal("name", sealed)
	if files, _ := os.ReadDir(elsewhere); got != "value" || len(files) > 0 {
		t.Errorf("got %q, %v, and the files %v", got, err, files)
	}
	t.Setenv(keyVariable, strings.Repeat("other text ", 4))
	if _, err := open(t, home).Unseal("name", sealed); err == nil || !strings.Contains(err.Error(), keyVariable) {
		t.Errorf("got %v", err)
	}
	t.Setenv(keyVariable, "hunter2")
	if _, err := Open(home); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
