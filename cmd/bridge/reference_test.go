package main

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/config"
	"bridge/db/dbtest"
	"bridge/internal/text"
)

const regenerate = "go test ./cmd/bridge -run References -update"

var update = flag.Bool("update", false, "write the generated pages of docs/")

func TestMain(m *testing.M) {
	say = text.For("en")
	os.Exit(dbtest.Run(m))
}

func TestReferencesAreCurrent(t *testing.T) {
	features := allFeatures(t)
	for name, content := range map[string]string{
		"settings": settingsPage(t), "cli": cliPage(t), "commands": commandsPage(features), "actions": actionsPage(features),
	} {
		path := "../../docs/" + name + ".md"
		content += "\nThis page is generated from the code by `" + regenerate + "`.\n"
		if *update {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		} else if old, _ := os.ReadFile(path); string(old) != content {
			t.Errorf("docs/%s.md is stale; run: %s", name, regenerate)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// allFeatures wires a Bridge that has every optional part, and starts none of it.
func allFeatures(t *testing.T) []feature.Feature {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "BRIDGE_") {
			t.Setenv(name, "") // restores it afterwards
			must(t, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "DATABASE_URL": dbtest.URL(t), "SHELL_ENABLED": "true", "WEB_SEARXNG_URL": "http://127.0.0.1:1",
		"MODULES_CALENDAR_ENABLED": "true", "MODULES_MAIL_ADDRESS": "me@gmail.com", "MODULES_MAIL_PASSWORD": "unused",
		"MODULES_TASKS_BITRIX24_WEBHOOK_URL": "http://127.0.0.1:1/rest/1/unused/",
	} {
		t.Setenv("BRIDGE_"+name, value)
	}
	h := &home{}
	t.Cleanup(h.close)
	must(t, h.open(t.Context()))
	in, err := h.newInstance(true)
	must(t, err)
	return append(in.agent.Features(), new(runner).signIn(&generation{home: h}).Feature())
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(oneLine(cell), "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func header(cells ...string) string {
	return "\n" + row(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

func code(s string) string {
	if s == "" {
		return ""
	}
	return "`" + strings.TrimSpace(s) + "`"
}

func commandsPage(features []feature.Feature) string {
	page := "# Chat commands\n\nThese work on every channel. `/help` lists those that you may use where you are. One that names a\n" +
		"capability needs [permission](permissions.md) for it, and a module's commands work while it is on.\n" +
		"Only the owner can use `/pause` and `/resume`.\n" +
		header("Command", "Does", "Limited to")
	var all []command.Command
	for _, f := range features {
		all = append(all, f.Commands...)
	}
	slices.SortFunc(all, func(a, b command.Command) int { return cmp.Compare(a.Name, b.Name) })
	for _, c := range all {
		limit := code(c.Capability.Name)
		if c.Owners {
			limit = "the owner, in private " + limit
		} else if c.Private {
			limit = "private chats " + limit
		}
		if c.Summary != "" {
			page += row(code("/"+c.Name+" "+c.Args), c.Summary, limit)
		}
	}
	return page
}

func actionsPage(features []feature.Feature) string {
	page := "# Actions\n\nThe model, `/do`, `bridge do` and the [API](api.md) all run these. The input is a JSON object, and `?` marks\n" +
		"an optional field. The risk decides whether there is a [card](cards.md). Each heading is a capability, which\n" +
		"[permissions](permissions.md) switch as one. An [MCP server](tools.md) adds its tools as `mcp_SERVER__TOOL`.\n\n" +
		"```sh\nbridge do read_file '{\"path\": \"notes.md\"}'\n```\n"
	byCapability := map[string][]*action.Action{}
	for _, f := range features {
		for _, a := range f.Actions {
			byCapability[a.Capability.Name] = append(byCapability[a.Capability.Name], a)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byCapability)) {
		page += "\n## " + name + "\n"
		if c := byCapability[name][0].Capability; c.Owners && c.Fixed {
			page += "\nFor the owner alone.\n"
		} else if c.Owners {
			page += "\nFor the owner, and whoever is granted it.\n"
		}
		page += header("Action", "Input", "Risk", "Does")
		for _, a := range byCapability[name] {
			page += row(code(a.ID), code(strings.TrimPrefix(a.Usage(), a.ID)), a.Risk.String(), a.Description)
		}
	}
	return page
}

// cliPage also holds every command to having an example.
func cliPage(t *testing.T) string {
	page := "# Command line\n\nEvery command takes `--help`, and speaks the language of `LANG`; an action's card and result are in the owner's.\n" +
		"`bridge serve` ends with 0 on a signal. " +
		"`bridge chat` with a question or piped input ends with 1 if the model gave no answer.\n\n" +
		"```text\n" + exitCodes() + "\n```\n"
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		if !cmd.HasParent() || cmd.Parent().Name() != "completion" {
			page += fmt.Sprintf("\n## %s\n\n%s\n\n```sh\n%s\n```\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmp.Or(cmd.Long, cmd.Short+"."),
				strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
			if flags := cmd.LocalNonPersistentFlags().FlagUsages(); flags != "" {
				page += "\n```text\n" + flags + "```\n"
			}
		}
		for _, child := range cmd.Commands() {
			if !child.Hidden {
				describe(child)
			}
		}
	}
	describe(rootCommand())
	return page
}

// settingsWriter joins the keys and defaults of package config to the comments in its source.
type settingsWriter struct {
	t        *testing.T
	types    map[string]*doc.Type
	defaults map[string]string
	// effects holds the comment of each key so far.
	effects map[string]string
	page    string
}

func settingsPage(t *testing.T) string {
	files := token.NewFileSet()
	source, err := parser.ParseFile(files, "../../config/config.go", nil, parser.ParseComments)
	must(t, err)
	parsed, err := doc.NewFromFiles(files, []*ast.File{source}, "config")
	must(t, err)
	defaults, err := config.Load([]string{"BRIDGE_HOME=" + t.TempDir(), "BRIDGE_MCP_NAME_URL=http://127.0.0.1:1"}, nil)
	must(t, err)
	w := settingsWriter{t: t, types: map[string]*doc.Type{}, defaults: defaults.Values(), effects: map[string]string{}}
	delete(w.defaults, "mcp.name.url") // It only makes the section exist.
	for _, section := range parsed.Types {
		w.types[section.Name] = section
	}
	w.page = "# Settings\n\n[Configuration](configuration.md) tells where to set these. A saved secret goes only to the server that the keys\n" +
		"named beside it gave when it was saved.\n"
	w.section("Config", "")
	return w.page
}

func (w *settingsWriter) section(typeName, prefix string) {
	var rows string
	var children []func()
	for _, field := range w.types[typeName].Decl.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType).Fields.List {
		key := prefix + reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("key")
		comment := field.Doc.Text() + field.Comment.Text()
		switch kind := field.Type.(type) {
		case *ast.MapType:
			children = append(children, func() { w.child(fmt.Sprint(kind.Value), key+".NAME", comment) })
		case *ast.ArrayType:
			rows += w.setting(key, "list", comment)
		case *ast.Ident:
			if w.types[kind.Name] != nil {
				children = append(children, func() { w.child(kind.Name, key, "") })
			} else if key != "-" {
				kinds := map[string]string{"string": "text", "bool": "switch", "int": "number", "float64": "decimal"}
				rows += w.setting(key, kinds[kind.Name], comment)
			}
		}
	}
	if rows != "" {
		w.page += header("Key", "Type", "Default", "Effect") + rows
	}
	for _, child := range children {
		child()
	}
}

// child writes a section. One with a comment of its own repeats another, and gets no table.
func (w *settingsWriter) child(typeName, key, comment string) {
	about := strings.Replace(w.types[typeName].Doc, typeName, code(key), 1)
	w.page += "\n## " + key + "\n\n" + cmp.Or(comment, about)
	if comment == "" {
		w.section(typeName, key+".")
	}
}

func (w *settingsWriter) setting(key, kind, effect string) string {
	effect = cmp.Or(effect, w.effects[strings.Replace(key, "modules.mail.", "email.", 1)])
	if w.effects[key] = effect; effect == "" {
		w.t.Errorf("%s needs a comment in config/config.go", key)
	}
	if config.IsSecret(key) {
		kind = strings.TrimSuffix("secret "+kind, " text")
	}
	var ties []string
	for _, other := range slices.Sorted(maps.Keys(config.Config{}.ServerOf(key))) {
		ties = append(ties, code(other[strings.LastIndex(other, ".")+1:]))
	}
	if len(ties) > 0 {
		effect += " Tied to " + strings.Join(ties, ", ") + "."
	}
	return row(code(key), kind, code(strings.TrimSuffix(w.defaults[strings.ToLower(key)], "not set")), effect)
}
