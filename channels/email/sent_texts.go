package email

import (
	"html"
	"strings"
	"sync"

	"bridge/channels"
	"bridge/internal/lazy"
)

// sentTexts remembers digests of what Bridge has sent since it started. Outlook puts no marks
// on its copy of a mail, so only a comparison shows that nothing was typed into it.
type sentTexts struct {
	mu      sync.Mutex
	digests map[string]bool
}

// maxSentTexts bounds the memory. If a mail is forgotten, its copy in a reply is merely passed on too.
const maxSentTexts = 20_000

var (
	htmlTag = lazy.Regexp(`<[^>]*>`)
	// decoration is what a mail program adds or changes when it turns HTML into text.
	decoration = lazy.Regexp(`(?m)<(https?|mailto):[^>]*>|^[ \t]*\d+\.[ \t]|[\s\p{Z}\p{Cf}*_|•·-]`)
)

func textDigest(text string) string { return shortHash(decoration().ReplaceAllString(text, "")) }

func (s *sentTexts) add(body channels.Text) {
	plain, rich := textDigest(body.Plain), textDigest(html.UnescapeString(htmlTag().ReplaceAllString(body.Rich, "")))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.digests == nil || len(s.digests) >= maxSentTexts {
		s.digests = map[string]bool{}
	}
	s.digests[plain], s.digests[rich] = true, true
}

// has reports whether these lines are a whole mail of Bridge's, and nothing more.
func (s *sentTexts) has(lines []string) bool {
	digest := textDigest(strings.Join(lines, "\n"))
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.digests[digest]
}
