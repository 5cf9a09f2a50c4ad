package openclaw

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"bridge/internal/lazy"
	"bridge/internal/redact"
	"bridge/internal/workdir"
)

var (
	// A directive that is no longer in force stands below a comment that says so.
	comment = lazy.Regexp(`(?s)<!--[^>]*status: *superseded[^>]*-->\s*[-*] [^\n]*|<!--.*?-->`)
	heading = lazy.Regexp(`^(#{1,6}) +(.*)`)
	bullet  = lazy.Regexp(`^\s*(?:[-*+•]|\d+[.)]) +`)
	// field starts an item as a bullet does.
	field = lazy.Regexp(`^(?:\||\*\*|[\p{L} ]{1,24}[:：])`)

	// hint is what a template has in place of a value.
	hint = lazy.Regexp(`(?m)\s*[_*]\([^\n]*\)[_*][ \t]*$`)
	// empty is a rule, a label with no value, or a placeholder.
	empty = lazy.Regexp(`(?i)^(?:[^:：]{0,40}[:：])?[\s_*|:-]*(?:\[[^\]]*\]|<[^>@]*>|\{\{.*\}\}|tbd|todo|unknown|n/a|\?+|` +
		`\(?(?:optional|not set|to be filled.*)\)?|(?:prefer )?(?:\.\.\.|…))?[\s_*.]*$`)
	// stock has words from each sentence by which a template explains itself.
	stock = lazy.Regexp(`(?i)^_?(?:fill this in|this isn't just metadata|save this file|for avatars|avatar:|learn about the person|` +
		`the more you know, the better|store stable user|use one directive|begin each directive|keep only current directives|` +
		`record the observation date|when a preference changes|keep stable communication|replace the example|want a sharper version|` +
		`this file is yours|this folder is home|this is a starting point|you're not a chatbot)|\]\(/(?:concepts|reference)/`)
	// ownSection is a heading under which the templates describe OpenClaw's workings.
	ownSection = lazy.Regexp(`(?i)^\PL*(?:first run|every session|session startup|memory|continuity|tools|group chats|related|` +
		`external vs internal|existing solutions preflight|heartbeats?\b.*)$`)
	ownWords = lazy.Regexp(`(?i:\bheartbeat|openclaw|clawdbot|moltbot|clawhub)|NO_REPLY|sessions_(?:spawn|send)|memory_(?:search|get)|` +
		`\bmemory/|\b(?:SOUL|USER|IDENTITY|AGENTS|MEMORY|TOOLS|BOOT|BOOTSTRAP)\.md`)
	plainHeading = lazy.Regexp(`(?i)^(?:context|directives|notes|profile|identity|basics|about.*)$`)
	sentence     = lazy.Regexp(`.+?(?:[.!?;] |[。！？]|$)`)
)

// item is a paragraph, a bullet with all that is indented below it, or a block of code.
type item struct {
	// heading is the nearest one below the file's title.
	heading, text string
	// ownSection names the section about OpenClaw that it is in, if any.
	ownSection string
}

// items splits a file, and drops what its template left there and what held a secret.
func items(markdown string) (all []item) {
	_, body := workdir.SplitFrontMatter(markdown)
	var now item
	var ownLevel int
	var inCode, titled bool
	finish := func() {
		now.text = strings.TrimSpace(hint().ReplaceAllString(now.text, ""))
		if bare := plain(now.text); !empty().MatchString(bare) && !stock().MatchString(bare) && !redact.Marked(bare) {
			all = append(all, now)
		}
		now.text = ""
	}
	for line := range strings.Lines(comment().ReplaceAllString(body, "")) {
		indented := line[0] == ' ' || line[0] == '\t'
		fence := strings.HasPrefix(strings.TrimSpace(line), "```")
		switch title := heading().FindStringSubmatch(line); {
		case inCode:
		case title != nil:
			finish()
			level := len(title[1])
			if now.heading = plain(title[2]); level == 1 && !titled {
				now.heading = ""
			}
			if level <= ownLevel {
				now.ownSection = ""
			}
			if now.ownSection == "" && ownSection().MatchString(now.heading) {
				now.ownSection, ownLevel = now.heading, level
			}
			titled = true
			continue
		case strings.TrimSpace(line) == "", !indented && (fence || bullet().MatchString(line) || field().MatchString(line)):
			finish()
		}
		inCode = inCode != fence
		now.text += line
	}
	finish()
	return all
}

// plain puts an item on one line, without its bullets and bold type.
func plain(markdown string) (joined string) {
	for line := range strings.Lines(strings.ReplaceAll(markdown, "**", "")) {
		if bullet().MatchString(line) && joined != "" && !strings.HasSuffix(joined, ":") {
			joined += ";"
		}
		joined += " " + strings.TrimSpace(bullet().ReplaceAllString(line, ""))
	}
	return strings.Join(strings.Fields(joined), " ")
}

// instructions returns what belongs in the prompt, up to room bytes. It names what is about OpenClaw, and what has no room.
func instructions(markdown string, room int) (kept string, foreign, excess []string) {
	var lastHeading string
	for _, it := range items(markdown) {
		addition := it.text + "\n"
		if it.heading != lastHeading {
			addition = "## " + it.heading + "\n" + addition
		}
		switch {
		case it.ownSection != "" || ownWords().MatchString(addition):
			foreign = append(foreign, cmp.Or(it.ownSection, plain(it.text)))
		case len(kept)+len(addition) > room:
			excess = append(excess, cmp.Or(it.heading, plain(it.text)))
		default:
			kept, lastHeading = kept+addition, it.heading
		}
	}
	return kept, foreign, excess
}

const maxFactCharacters = 400

// factsOf returns the facts of a USER.md, each under its heading, and the sentences that are too long to be one.
func factsOf(markdown string) (facts, tooLong []string) {
	fits := func(fact string) bool { return utf8.RuneCountInString(fact) <= maxFactCharacters }
	for _, it := range items(markdown) {
		if strings.HasPrefix(it.text, "```") {
			continue
		}
		label, parts := "", []string{plain(it.text)}
		if it.heading != "" && !plainHeading().MatchString(it.heading) {
			label = strings.TrimSuffix(it.heading, ":") + ": "
		}
		if !fits(label + parts[0]) {
			parts = sentence().FindAllString(parts[0], -1)
		}
		for _, part := range parts {
			if fact := label + strings.TrimSpace(part); fits(fact) {
				facts = append(facts, fact)
			} else {
				tooLong = append(tooLong, fact)
			}
		}
	}
	return facts, tooLong
}
