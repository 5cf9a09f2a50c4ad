package markup_test

import (
	"flag"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bridge/channels"
	"bridge/channels/markup"
)

// TestMain fixes the seed of the property tests, unless the command line gives one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var splitters = map[string]func(string) []channels.Text{"Telegram": forTelegram, "Discord": forDiscord}

func units(s string) int { return len(utf16.Encode([]rune(s))) }

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

func TestBlocksThatFitAMessageStayWhole(t *testing.T) {
	prose := strings.Repeat("Some words. ", 150) + "\n\n"
	for _, block := range []string{
		"```\n" + strings.Repeat("kept\n\n", 250) + "```",
		"| kept | b |\n|-|-|\n" + strings.Repeat("| kept | 名前 |\n", 120),
		strings.Repeat("kept ", 300),
	} {
		for name, render := range splitters {
			holders := 0
			for _, text := range render(prose + prose + block + "\n\n" + prose) {
				if strings.Contains(text.Plain, "kept") {
					holders++
				}
			}
			if holders != 1 {
				t.Errorf("%s put %.20q in %d messages", name, block, holders)
			}
		}
	}
}

func TestALongBlockIsCutAtLinesAndFencedAgain(t *testing.T) {
	code := strings.TrimSuffix(strings.Repeat("\tx := a * b\n", 500), "\n")
	var parts []string
	for _, text := range forDiscord("```go\n" + code + "\n```") {
		if text.Rich != "```go\n"+text.Plain+"\n```" {
			t.Errorf("got %q", text.Rich)
		}
		parts = append(parts, text.Plain)
	}
	if strings.Join(parts, "\n") != code || len(parts) != 4 {
		t.Errorf("got %d parts: %q", len(parts), parts)
	}
}

func TestGraphemesAreNeverCut(t *testing.T) {
	for _, grapheme := range []string{"👩‍👩‍👧", "🇩🇪", "e\u0301\u0323", "名"} {
		for name, render := range splitters {
			for _, text := range render("x" + strings.Repeat(grapheme, 5000)) {
				if rest := strings.ReplaceAll(text.Plain, grapheme, ""); rest != "" && rest != "x" {
					t.Errorf("%s cut %q, leaving %q", name, grapheme, rest)
				}
			}
		}
	}
}

func TestAMessageIsFilledToItsLimit(t *testing.T) {
	for name, limit := range map[string]int{"Telegram": 4096, "Discord": 2000} {
		full := strings.Repeat("😀", limit/2)
		if one, two := splitters[name](full), splitters[name](full+"a"); len(one) != 1 || len(two) != 2 || two[1].Plain != "a" {
			t.Errorf("%s gave %d and %d messages", name, len(one), len(two))
		}
	}
}

var (
	telegramTag = regexp.MustCompile(`<(/?)(b|i|s|code|pre|blockquote|a)(?: (?:href="https?://|class="language-)[^"<>]*")?>`)
	mailTag     = regexp.MustCompile(`</?(?:p|br|hr|h\d|ul|ol|li|em|strong|del|code|pre|blockquote|table|t[rhd]|a)` +
		`(?: (?:href="(?i:https?://|mailto:)|(?:style|border|cellpadding|align|value)=")[^"<>]*")*>`)
	ansiStyle = regexp.MustCompile("\x1b\\[[0-9]+m")
)

// fault returns the first promise that rendering some input breaks.
func fault(markdown string) string {
	blank := strings.TrimSpace(strings.TrimPrefix(markdown, "\ufeff")) == ""
	for name, render := range splitters {
		texts := render(markdown)
		if blank != (len(texts) == 0) {
			return fmt.Sprintf("%s gave %d messages", name, len(texts))
		}
		for _, text := range texts {
			switch {
			case !utf8.ValidString(text.Rich), strings.TrimSpace(text.Plain) == "",
				name == "Discord" && max(units(text.Rich), units(text.Plain)) > 2000,
				name == "Telegram" && !validOnTelegram(text):
				return fmt.Sprintf("%s would refuse %q", name, text.Rich)
			}
		}
	}
	terminal := markup.Terminal(markdown)
	if shown := terminal.Plain + ansiStyle.ReplaceAllString(terminal.Rich, ""); strings.ContainsFunc(shown, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}) {
		return fmt.Sprintf("the terminal would obey %q", shown)
	}
	if mail := markup.HTML(markdown).Rich; strings.Contains(mailTag.ReplaceAllString(mail, ""), "<") || blank != (mail == "") {
		return fmt.Sprintf("the mail is %q", mail)
	}
	return ""
}

func validOnTelegram(text channels.Text) bool {
	var open []string
	tags := telegramTag.FindAllStringSubmatch(text.Rich, -1)
	for _, tag := range tags {
		switch last := len(open) - 1; {
		case tag[1] == "":
			open = append(open, tag[2])
		case last >= 0 && open[last] == tag[2]:
			open = open[:last]
		default:
			return false
		}
	}
	bare := telegramTag.ReplaceAllString(text.Rich, "")
	entities := len(tags)/2 - strings.Count(text.Rich, "<pre><code")
	return len(open) == 0 && entities <= 100 && !strings.Contains(bare, "<") && len(text.Rich) <= 32768 &&
		max(units(html.UnescapeString(bare)), units(text.Plain)) <= 4096
}

var fragments = []string{
	" ", "  ", "\n", "\n\n", "\r\n", "\t", "*", "**", "_", "~~", "`", "```", "\n```\n", "\n~~~go\n", "\n> ", "\n- ", "\n7. ", "\n# ",
	"[", "]", "](", ")", "](https://example.com/?a=1&b=\")", "![", "<", ">", "<b>", "<!--", "&", "&amp;", "&#27;", "\\", "|", "\n|-|-|\n",
	"---", "===", "[x] ", ":", "!", "😀", "名前", "\u0301", "\x00", "\x1b", "\xff", "\u202e", "a",
}

// soup is short runs of markup, some of them repeated to fill several messages.
var soup = rapid.Custom(func(t *rapid.T) string {
	var b strings.Builder
	for _, run := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 8), 0, 8).Draw(t, "runs") {
		b.WriteString(strings.Repeat(strings.Join(run, ""), rapid.SampledFrom([]int{1, 1, 1, 2, 300}).Draw(t, "times")))
	}
	return b.String()
})

func TestEveryMessageIsOneThePlatformTakes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if fault := fault(soup.Draw(t, "markdown")); fault != "" {
			t.Fatal(fault)
		}
	})
}

func TestNoWordIsLostRepeatedOrMoved(t *testing.T) {
	word := regexp.MustCompile(`Q[0-9]+Z`)
	rapid.Check(t, func(t *rapid.T) {
		var markdown, want string
		for i, s := range rapid.SliceOfN(soup, 1, 4).Draw(t, "between") {
			// An unfinished line could make the word a code block's language or a link's title.
			markdown += fmt.Sprintf("%s\n\nQ%dZ ", s, i)
			want += fmt.Sprintf("Q%dZ", i)
		}
		for name, render := range splitters {
			var shown strings.Builder
			for _, text := range render(markdown) {
				shown.WriteString(text.Plain)
			}
			if got := strings.Join(word.FindAllString(shown.String(), -1), ""); got != want {
				t.Fatalf("%s shows %q, want %q", name, got, want)
			}
		}
	})
}

func TestUntrustedTextStaysText(t *testing.T) {
	var printable []string
	for _, f := range fragments {
		if utf8.ValidString(f) && !strings.ContainsAny(f, "\x00\x1b\r\t\u202e") {
			printable = append(printable, f)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(printable), 0, 12).Draw(t, "text"), "") + "."
		shown := func(markdown string) string { return markup.Terminal(markdown).Rich }
		if got := shown(markup.Escape(s)); got != strings.ReplaceAll(strings.TrimSpace(s), "\n", " ") {
			t.Fatalf("Escape shows %q", got)
		}
		if got := shown("a " + markup.Code(s) + " b"); got != "a \x1b[36m"+strings.ReplaceAll(s, "\n", `\n`)+"\x1b[0m b" {
			t.Fatalf("Code shows %q", got)
		}
		card := "a\n" + markup.Block("", s) + "\n**b**"
		if got := shown(card); squeeze(got) != squeeze("a"+s+"\x1b[1mb\x1b[0m") {
			t.Fatalf("Block shows %q", got)
		}
		if got := forDiscord(card)[0].Rich; strings.Count(got, "```") != 2 {
			t.Fatalf("Discord gets %q", got)
		}
	})
}

func FuzzRender(f *testing.F) {
	f.Add(strings.Join(fragments, ""))
	f.Add("# a\n> - [x] **b** [c](https://example.com)\n\n| a | b |\n|-|-:|\n| `c` | <d> |\n\n```go\ne\n```")
	f.Fuzz(func(t *testing.T, markdown string) {
		if fault := fault(markdown); fault != "" {
			t.Fatal(fault)
		}
	})
}

func BenchmarkOneParagraph(b *testing.B) {
	for b.Loop() {
		forTelegram("The file is **ready**, and I have put it in `notes/today.md`. Tell me if you want more.")
	}
}

// BenchmarkPathological shows growth: the two sizes of each input should have one throughput.
func BenchmarkPathological(b *testing.B) {
	for _, unit := range []string{
		"a", "\u0301", "> ", "- ", "- a\n", "[", "[a](", "[a](<", "![[]", "*a ", "a* ", "*a_ ", "**a** ", "`a``", "<!--", "a <!--", "a <a b=\"", "&", "\\",
		"a\n", "a\n\n", "*a*\n", "|", "a|b\n-|-\n", "|-\n", "a\n=\n", "```\n", "[a]: b\n", "> - > - a\n", "[a](https://example.com) ",
	} {
		for _, size := range []int{128 << 10, 1 << 20} {
			markdown := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					forTelegram(markdown)
					forDiscord(markdown)
					markup.HTML(markdown)
				}
			})
		}
	}
}
