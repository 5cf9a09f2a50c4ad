package markup_test

import (
	"strings"
	"testing"

	"bridge/channels"
	"bridge/channels/discord"
	"bridge/channels/markup"
	"bridge/channels/telegram"
)

// The adapters choose the dialects and the limits.
var forTelegram, forDiscord = new(telegram.Bot).Render, new(discord.Bot).Render

func rich(texts []channels.Text) string {
	var all []string
	for _, t := range texts {
		all = append(all, t.Rich)
	}
	return strings.Join(all, "\n=====\n")
}

func check(t *testing.T, render func(string) string, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := render(c[0]); got != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestTelegramGetsItsOwnHTML(t *testing.T) {
	check(t, func(s string) string { return rich(forTelegram(s)) }, [][2]string{
		{"**Ann <ann@example.com>**", "<b>Ann &lt;ann@example.com&gt;</b>"},
		{"List<T> and <std::string>, 1 < 2 & 3", "List&lt;T&gt; and &lt;std::string&gt;, 1 &lt; 2 &amp; 3"},
		{"<div>\n  <b>a &amp; *b*</b>\n</div>", "&lt;div&gt;\n  &lt;b&gt;a &amp;amp; *b*&lt;/b&gt;\n&lt;/div&gt;"},
		{"\ufeffone\r\ntwo  \r\nthree\r\n\r\nfour\r\n", "one\ntwo\nthree\n\nfour"},
		{"# Title\n*a **b** ~~c~~* `d`", "<b>Title</b>\n\n<i>a <b>b</b> <s>c</s></i> <code>d</code>"},
		{"```go\na < b\n```", `<pre><code class="language-go">a &lt; b</code></pre>`},
		{"```\"><b\nx\n```", "<pre>x</pre>"},
		{"> a\n> > b", "<blockquote>a\n\nb</blockquote>"},
		{"- a\n  - b\n    c\n- [x] d\n- [ ] e", "• a\n   • b\n      c\n☑ d\n☐ e"},
		{"1. a\n1. b\n\nso\n\n3) c\n2) d", "1. a\n2. b\n\nso\n\n3) c\n2) d"},
		{"1. run\n   ```\n   ls\n   ```\n2. done", "1. run\n<pre>ls</pre>\n2. done"},
		{"[a](https://example.com/?x=1&copy=2)", `<a href="https://example.com/?x=1&amp;copy=2">a</a>`},
		{"[a](tg://user?id=1) [](https://example.com)", "a (tg://user?id=1) https://example.com"},
		{"![cat](https://example.com/c.png)", `<a href="https://example.com/c.png">cat</a>`},
		{"see [1]\n\n[1]: https://example.com", "see [1]\n\n[1]: https://example.com"},
		{"| a | 名前 |\n|--:|---|\n| 100 | `x\\|y` |", "<pre>  a | 名前\n----+-----\n100 | x|y</pre>"},
		{"| a |\n|---|\n| b | extra |", "| a |\n|---|\n| b | extra |"},
		{`\*a\* &lt; \&lt; &notes;`, "*a* &lt; &amp;lt; &amp;notes;"},
		{"a\x00b\xffc", "a\\x00b\ufffdc"},
		{"#", "#"},
		{"```", "```"},
		{" \n\t", ""},
	})
}

func TestDiscordGetsLiteralTextEscaped(t *testing.T) {
	check(t, func(s string) string { return rich(forDiscord(s)) }, [][2]string{
		{"**a *b* c** ~~d~~", "**a *b* c** ~~d~~"},
		{`snake_case \*x\* ||y|| <@1>`, `snake\_case \*x\* \|\|y\|\| \<@1>`},
		{"\\# a\n-# b\n\\> c\n3.5 d", "\\# a\n\\-# b\n\\> c\n3.5 d"},
		{"https://example.com/a_b_c and [x](https://example.com/(y))", "https://example.com/a_b_c and [x](<https://example.com/(y)>)"},
		{"> a\n> b\n\nc", "> a\n> b\n\nc"},
		{"``a`b``", "`` a`b ``"},
		{"````md\n```\nx\n````", "```md\n`\u200b``\nx\n```"},
	})
}

func TestMailLoadsNothingAndLinksSafely(t *testing.T) {
	check(t, func(s string) string { return strings.TrimSpace(markup.HTML(s).Rich) }, [][2]string{
		{"a\nb", "<p>a<br>\nb</p>"},
		{`<img src="https://example.com/x">`, "<p>&lt;img src=&quot;https://example.com/x&quot;&gt;</p>"},
		{"![](https://example.com/x)", `<p><a href="https://example.com/x">https://example.com/x</a></p>`},
		{"[a](javascript:alert(1)) [b](mailto:b@example.com)", `<p>a (javascript:alert(1)) <a href="mailto:b@example.com">b</a></p>`},
		{"5. **a**", "<ol><li value=\"5\"><strong>a</strong></li>\n</ol>"},
		{"#", "<p>#</p>"},
		{"\n", ""},
	})
	check(t, func(s string) string { return markup.HTML(s).Plain }, [][2]string{
		{"**See** [this](https://example.com)\n\n> a\n> b", "See this (https://example.com)\n\n> a\n> b"},
	})
}

func TestTerminalColoursDiffsAndObeysNoInput(t *testing.T) {
	check(t, func(s string) string { return markup.Terminal(s).Rich }, [][2]string{
		{"**a\nb**", "\x1b[1ma\x1b[0m\n\x1b[1mb\x1b[0m"},
		{"```diff\n-a\n+b\n c\n```", "\x1b[31m-a\x1b[0m\n\x1b[32m+b\x1b[0m\n c"},
		{"a\x1b[2J&#27;\u009b\rb", `a\x1b[2J\x1b\u009b\rb`},
	})
}

func TestSpeechIsWordsAlone(t *testing.T) {
	check(t, markup.Speech, [][2]string{
		{"# Hi\n**Run** `ls`, see [this](https://example.com).\n```\nls\n```\n- [x] a\n- b", "Hi\nRun ls, see this.\na\nb"},
		{"| a | b |\n|-|-|\n| 1 | 2 |", "a, b\n1, 2"},
		{"```\nls\n```", ""},
	})
}

func TestHiddenCharactersAreSpelledOutOnCards(t *testing.T) {
	shown := func(quote func(string) string) func(string) string {
		return func(s string) string { return markup.Terminal(quote(s)).Plain }
	}
	check(t, shown(markup.Code), [][2]string{{"a\nb\u202etxt.exe`", "a\\nb\\u202etxt.exe`"}})
	check(t, shown(markup.Escape), [][2]string{{"    1. a\n# b\u202e", `1. a # b\u202e`}})
	check(t, shown(func(s string) string { return markup.Block("diff", s) }), [][2]string{
		{"+a\r\n```\n\t\u2066b\n", "+a\\r\n```\n\t\\u2066b"},
	})
}
