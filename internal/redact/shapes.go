package redact

import (
	"regexp"
	"strings"

	"bridge/internal/lazy"
)

// shape is a kind of secret that begins at the start of a word.
type shape struct {
	kind string
	// starts lists, with spaces between, how the word may begin. The pattern runs only then.
	starts  string
	pattern func() *regexp.Regexp
}

// anchored makes a pattern whose first group is the secret.
func anchored(pattern string) func() *regexp.Regexp { return lazy.Regexp(`^(?:` + pattern + `)`) }

// whole makes a pattern for a secret that ends where a word does.
func whole(pattern string) func() *regexp.Regexp { return anchored(`(` + pattern + `)(?:[^\w-]|$)`) }

const (
	// gap is a line's end or a space, also as a quoted string spells it.
	gap    = `(?:\s|\\[nr])+`
	base64 = `[A-Za-z0-9+/=]`
	digits = "1 2 3 4 5 6 7 8 9"
)

var shapes = []shape{
	{apiKey, "sk- xai- gsk_ pplx- tvly- nvapi-", whole(`[\w-]*[A-Za-z0-9]{16}[\w-]*`)},
	{apiKey, "sk_live_ sk_test_ rk_live_ rk_test_ whsec_ GOCSPX-", whole(`[\w-]{28,}`)},
	{apiKey, "AKIA ASIA", whole(`[A-Z0-9]{20}`)},
	{apiKey, "AIza", whole(`[\w-]{39}`)},
	{apiKey, "SG.", whole(`SG\.[\w-]{22}\.[\w-]{43}`)},
	{token, "ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_", whole(`[a-z]+_[A-Za-z0-9]{30,}`)},
	{token, "github_pat_ glpat- xoxb- xoxp- xoxa- xapp- pypi-AgE dop_v1_ ya29.", whole(`(?:ya29\.)?[\w-]{26,}`)},
	{token, "bridge_", whole(`bridge_[A-Z2-7]{26}`)},                                     // a sign-in link of the console
	{token, "eyJ", whole(`[\w-]{10,}\.eyJ[\w-]{7,}\.[\w-]{16,}`)},                        // a JWT
	{token, "MT Mj Mz ND NT Nj Nz OD OT", whole(`[\w-]{24,28}\.[\w-]{6}\.[\w-]{27,40}`)}, // Discord
	{token, "bot " + digits, anchored(`(?:bot)?(\d{6,12}:A[\w-]{34,})`)},                 // Telegram
	{token, "perm: perm-", whole(`perm[:-]` + base64 + `+\.` + base64 + `+\.\w{20,}`)},   // YouTrack
	{privateKey, "-----BEGIN", anchored(`(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:` + gap + `[\w-]+: [^\n\\]{1,80}){0,3}` +
		`(?:` + gap + base64 + `{32,})+(?:(?:` + gap + base64 + `+){0,2}` + gap + `-----END [A-Z0-9 ]+-----)?)`)},
	{privateKey, "AGE-SECRET-KEY-1", whole(`[\w-]{74}`)},
}

type prefix struct {
	text string
	*shape
}

var prefixes = func() (byFirstByte [256][]prefix) {
	for i := range shapes {
		for text := range strings.FieldsSeq(shapes[i].starts) {
			byFirstByte[text[0]] = append(byFirstByte[text[0]], prefix{text, &shapes[i]})
		}
	}
	return byFirstByte
}()

var inWord = func() (table [256]bool) {
	for c := range byte(128) {
		table[c] = isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '-'
	}
	return table
}()

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// findShapes looks at each word once, and returns spans in order.
func findShapes(s string) (found []span) {
	done := 0
	for at := 0; at < len(s); {
		if !inWord[s[at]] {
			if s[at] == '\\' && at+1 < len(s) && strings.IndexByte("nrt", s[at+1]) >= 0 {
				at++
			}
			at++
			continue
		}
		end := at
		for end < len(s) && inWord[s[end]] {
			end++
		}
		if secret := shapeAt(s[done:at], s[at:end], s[at:]); secret.kind != "" {
			done, end = at+secret.to, at+secret.to
			found = append(found, span{at + secret.from, end, secret.kind})
		}
		at = end
	}
	return found
}

var (
	urlPassword = anchored(`://[^\s/:@"'<>\[]*:([^\s/?#,"'<>\\\x60]+)@[\w\[]`)
	placeholder = lazy.Regexp(`(?i)^([$%{*\[(].*|\.+|x+|pass|pwd|secret|.*password)$`)
	bearerValue = anchored(` ([\w.~+/-]{20,}=*)`)
	namedValue  = anchored(`\\?["']? ?[:=] ?\\?["']?([\w+/-]{20,}=*)(?:[\s"'\\,;&]|$)`)
	secretNames = strings.Fields("api_key api-key apikey secret secret_key access_key password access_token auth_token refresh_token")
)

// shapeAt returns the secret at the start of rest, which begins with word. The span's kind is empty if there is none.
func shapeAt(before, word, rest string) span {
	after := rest[len(word):]
	for _, p := range prefixes[word[0]] {
		// Numbers are common, and only one before a colon can be a token.
		if !strings.HasPrefix(rest, p.text) || isDigit(word[0]) && !strings.HasPrefix(after, ":A") {
			continue
		}
		if at := p.pattern().FindStringSubmatchIndex(rest); at != nil {
			return span{at[2], at[3], p.kind}
		}
	}
	following := func(kind string, pattern func() *regexp.Regexp, accept func(string) bool) span {
		if at := pattern().FindStringSubmatchIndex(after); at != nil && accept(after[at[2]:at[3]]) {
			return span{len(word) + at[2], len(word) + at[3], kind}
		}
		return span{}
	}
	switch {
	case strings.HasPrefix(after, "://"):
		return following(password, urlPassword, func(value string) bool {
			// One that repeats the user's name is a sample, and could be read there anyway.
			return !placeholder().MatchString(value) && !strings.HasPrefix(after, "://"+value+":")
		})
	case isDigit(word[0]):
		return cardAt(before, word, rest)
	case word == "Bearer" || word == "bearer":
		return following(token, bearerValue, looksRandom)
	case namesSecret(word):
		return following(knownSecret, namedValue, looksRandom)
	}
	return span{}
}

func namesSecret(word string) bool {
	for _, name := range secretNames {
		if len(word) >= len(name) && word[len(word)-1]|0x20 == name[len(name)-1] && strings.EqualFold(word[len(word)-len(name):], name) {
			return true
		}
	}
	return false
}

// looksRandom reports whether a value looks like a key. In a program's identifiers, digits and letters seldom alternate.
func looksRandom(value string) bool {
	changes := 0
	for i := 1; i < len(value); i++ {
		if isDigit(value[i]) != isDigit(value[i-1]) {
			changes++
		}
	}
	return changes >= 4
}

var (
	cardLayout = whole(`\d{15,16}|\d{4}(?:[ \x{a0}-]\d{4}){3}|\d{4}[ \x{a0}-]\d{6}[ \x{a0}-]\d{5}`)
	// Visa, Mastercard, Mir, JCB, Discover, UnionPay, and American Express.
	issuer = lazy.Regexp(`^(?:4\d{15}|(?:5[1-5]|2[3-6]|62|65)\d{14}|(?:22[2-9]|27[01]|35[3-8]|64[4-9])\d{13}|` +
		`(?:220[0-4]|2720|352[89]|6011)\d{12}|3[47]\d{13})$`)
	// continued is the end of a path, of a number's whole part, of a row of numbers, or of an id's label.
	continued = lazy.Regexp(`(?:/|\d\.|\d{4} |(?:(?:\b|_)(?:id|ID)|Id)\W{1,4})$`)
	fraction  = anchored(`\.\d`)
)

func cardAt(before, word, rest string) span {
	if size := len(word); word[0] < '2' || word[0] > '6' || size != 4 && (size < 15 || size > 19) {
		return span{}
	}
	at := cardLayout().FindStringSubmatchIndex(rest)
	if at == nil {
		return span{}
	}
	number := strings.Join(strings.FieldsFunc(rest[:at[3]], func(r rune) bool { return r < '0' || r > '9' }), "")
	if !luhn(number) || !issuer().MatchString(number) ||
		continued().MatchString(before[max(0, len(before)-8):]) || fraction().MatchString(rest[at[3]:]) {
		return span{}
	}
	return span{0, at[3], cardNumber}
}

func luhn(number string) bool {
	sum := 0
	for i := range len(number) {
		digit := int(number[len(number)-1-i]-'0') << (i % 2)
		sum += digit/10 + digit%10
	}
	return sum%10 == 0
}
