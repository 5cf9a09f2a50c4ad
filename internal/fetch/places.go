package fetch

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"bridge/internal/text"
)

// InCache returns the path of a folder in one part of Bridge's cache.
func InCache(part, name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", text.Errorf("there is no cache folder for local models; set HOME or XDG_CACHE_HOME")
	}
	return filepath.Join(cache, "bridge", part, name), nil
}

// OnHub returns the address of a model's file at Hugging Face, or at the mirror in HF_ENDPOINT.
func OnHub(repository, revision, file string) string {
	hub := strings.TrimRight(cmp.Or(strings.TrimSpace(os.Getenv("HF_ENDPOINT")), "https://huggingface.co"), "/")
	return hub + "/" + repository + "/resolve/" + revision + "/" + file
}
