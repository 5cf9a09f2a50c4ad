package task

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"bridge/internal/lazy"
)

var (
	// fieldLine captures the indent, the name and the value. The colon may be full-width, and needs no space after it.
	fieldLine = lazy.Regexp(`^([ \t]*)(\pL[\pL\pN_ -]*?)[ \t]*[:：](.*)$`)
	// colonInText matches a line whose first colon is part of an address or a time.
	colonInText = lazy.Regexp(`^[^:]*(://| \d\d?:\d\d)`)
	// simpleValue and simpleList need no closer look.
	simpleValue = lazy.Regexp(`^[\pL\pN][^:]*$`)
	simpleList  = lazy.Regexp(`^\[[\pL\pN][\pL\pN, ]*\]$`)
	// hashLabel matches an item of a list that YAML would take for a comment.
	hashLabel = lazy.Regexp(`(?m)^\s*-\s+#\S`)
	listMark  = lazy.Regexp(`^\s*(-\s+|-$)`)
)

// typedField is a field's first line, and the lines that belong to it.
type typedField struct {
	indent, name, value string
	rest                []string
}

// asYAML rewrites front matter as people type it, such as "title: Call the bank: ask", into YAML that
// says what they mean. Every field stays on its line, and what YAML reads rightly stays as it is.
func asYAML(front string) string {
	front = strings.ReplaceAll(front, "\u00a0", " ")
	var out []string
	var fields []typedField
	for line := range strings.SplitSeq(front, "\n") {
		text := strings.TrimLeft(line, " \t")
		line = strings.ReplaceAll(line[:len(line)-len(text)], "\t", "  ") + text
		switch parts := fieldLine().FindStringSubmatch(line); {
		case parts != nil && startsField(fields, parts[1], parts[2], parts[3]):
			fields = append(fields, typedField{indent: parts[1], name: parts[2], value: strings.TrimSpace(parts[3])})
		case len(fields) > 0:
			last := &fields[len(fields)-1]
			last.rest = append(last.rest, line)
		default:
			out = append(out, line)
		}
	}
	if slices.ContainsFunc(out, hasContent) {
		return front // it is not a list of fields
	}
	for _, field := range fields {
		for _, line := range field.lines(front) {
			out = append(out, fields[0].indent+line)
		}
	}
	return strings.Join(out, "\n")
}

// startsField tells a new field from a line of the one before. One of a task's own fields may be indented by mistake.
func startsField(before []typedField, indent, name, value string) bool {
	if len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	if len(indent) <= max(len(last.indent), len(before[0].indent)) {
		return !colonInText().MatchString(name + ":" + value)
	}
	return ownField(name) != "" && last.value != "" && !strings.ContainsAny(last.value[:1], "|>{#&")
}

// ownField returns the field of a task that a name stands for, if any.
func ownField(name string) string {
	name = Fold(name)
	for _, field := range []string{"title", "status", "priority", "due", "assignee", "labels"} {
		if name == field || slices.Contains(otherNames[field], name) {
			return field
		}
	}
	return ""
}

func hasContent(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && !strings.HasPrefix(line, "#")
}

// lines returns the field without its indent, and with its value in quotes if it needs them.
func (f typedField) lines(front string) []string {
	lines := []string{f.name + ": " + f.value}
	for _, line := range f.rest {
		lines = append(lines, strings.TrimPrefix(line, f.indent))
	}
	isList := ownField(f.name) == "labels"
	simple := simpleValue().MatchString(f.value) || isList && simpleList().MatchString(f.value)
	if simple && !slices.ContainsFunc(f.rest, hasContent) || f.readsAsMeant(strings.Join(lines, "\n"), front) {
		return lines
	}
	value, remark, hasRemark := strings.Cut(f.value, " # ")
	for i, line := range lines[1:] {
		if !hasContent(line) {
			continue
		}
		if !strings.HasPrefix(line, " ") && !listMark().MatchString(line) {
			break // it belongs to no field, which YAML reports
		}
		if isList {
			line = "," + listMark().ReplaceAllString(line, "")
		}
		value, lines[1+i] = value+" "+strings.TrimSpace(line), ""
	}
	if isList {
		value = strings.NewReplacer("[", "", "]", "", `"`, "").Replace(value)
	}
	lines[0] = f.name + ": " + strconv.Quote(strings.TrimSpace(value))
	if hasRemark {
		lines[0] += " # " + remark
	}
	return lines
}

// readsAsMeant reports whether YAML takes the field, and takes none of a task's text for syntax.
func (f typedField) readsAsMeant(written, front string) bool {
	if anchor, ok := strings.CutPrefix(f.value, "*"); ok && anchor != "" && strings.Contains(front, "&"+anchor) {
		return true
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(written), &document) != nil {
		return false
	}
	field, value := ownField(f.name), document.Content[0].Content[1]
	_, flat := flatten(value)
	switch {
	case field == "":
		return true
	case !flat, strings.HasPrefix(f.value, "!") && !strings.HasPrefix(f.value, "!!str "):
		return false
	case value.Anchor != "":
		return strings.Contains(front, "*"+value.Anchor)
	case field == "labels":
		return !hashLabel().MatchString(written)
	}
	return field != "title" || value.Kind != yaml.SequenceNode
}
