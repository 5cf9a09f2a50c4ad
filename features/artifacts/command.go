package artifacts

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

const (
	pageRows     = 7
	excerptBytes = 1200
)

// number reads a version's v12 too.
func number(word string) int64 { return command.Number(strings.TrimPrefix(word, "v")) }

func artifactsCommand(ctx context.Context, req command.Request) (command.Response, error) {
	verb, args := command.FirstWord(req.Args)
	first, rest := command.FirstWord(args)
	second, third := command.FirstWord(rest)
	id, version := number(first), int32(number(second))
	switch strings.ToLower(verb) {
	case "new":
		return newCommand(req, args)
	case "edit":
		if rest == "" {
			return command.Await(req.Say.Sprintf("What is its whole new text?"), fmt.Sprint("/artifacts edit ", id))
		}
		return command.Do("edit_artifact", editInput{ID: id, New: rest + "\n"})
	case "send":
		return command.Do("send_artifact", versionInput{id, version})
	case "compare":
		return command.Do("compare_artifact", compareInput{id, cmp.Or(version, 1), int32(number(third))})
	case "restore":
		return command.Do("restore_artifact", restoreInput{id, version})
	case "delete":
		return command.Do("delete_artifact", deleteInput{id})
	case "from":
		return listCommand(ctx, req, id)
	}
	if number(verb) == 0 {
		return listCommand(ctx, req, 0)
	}
	return showCommand(ctx, req, number(verb), int32(id))
}

// newCommand takes a name, and after a line break or a | the text.
func newCommand(req command.Request, args string) (command.Response, error) {
	end := strings.IndexAny(args+"\n", "\n|")
	name, body := strings.TrimSpace(args[:end]), strings.TrimSpace(args[min(end+1, len(args)):])
	switch {
	case name == "":
		return command.Await(req.Say.Sprintf("What shall it be called?"), "/artifacts new")
	case body == "":
		return command.Await(req.Say.Sprintf("What is its text?"), "/artifacts new "+name+" |")
	}
	return command.Do("create_artifact", createInput{name, body + "\n"})
}

func button(label, word, args string) channels.Button {
	return command.Button(label, "/artifacts "+args, word)
}

func listCommand(ctx context.Context, req command.Request, from int64) (command.Response, error) {
	rows, err := list(ctx, req.Env, from, pageRows+1)
	if err != nil {
		return command.Response{}, err
	}
	var lines []string
	var buttons []channels.Button
	for i, row := range rows {
		a, id := row.Artifact, fmt.Sprint(row.Artifact.ID)
		if i == pageRows {
			buttons = append(buttons, button(req.Say.Sprintf("Older"), "older", "from "+id))
			break
		}
		lines = append(lines, fmt.Sprintf("**#%s** %s · v%d · %s", id, markup.Escape(a.Name), a.Version, when(req.Env, row.ChangedAt)))
		buttons = append(buttons, button("#"+id+" "+text.Line(a.Name, 24), id, id))
	}
	buttons = append(buttons, button(req.Say.Sprintf("New"), "new", "new"))
	return command.Markdown(cmp.Or(strings.Join(lines, "\n"), req.Say.Sprintf("There are no artifacts in this workspace.")), buttons...)
}

// showCommand shows the start of a version, and offers those before it.
func showCommand(ctx context.Context, req command.Request, id int64, version int32) (command.Response, error) {
	say := req.Say
	d, err := get(ctx, req.Env, id, version)
	if err != nil {
		return req.Refuse(err)
	}
	this := fmt.Sprint(id, " ", d.Version)
	buttons := []channels.Button{button(say.Sprintf("Send as a file"), "send", "send "+this)}
	if d.Version == d.Artifact.Version {
		buttons = append(buttons, button(say.Sprintf("Edit"), "edit", fmt.Sprint("edit ", id)),
			button(say.Sprintf("Delete"), "delete", fmt.Sprint("delete ", id)))
	} else {
		buttons = append(buttons, button(say.Sprintf("Compare"), "compare", "compare "+this),
			button(say.Sprintf("Restore"), "restore", "restore "+this))
	}
	excerpt := text.Clip(d.Body, excerptBytes)
	if excerpt != d.Body {
		excerpt += "…"
	}
	lines := []string{fmt.Sprintf("**#%d %s** · v%d\n", id, markup.Escape(d.Artifact.Name), d.Version), markup.Block("", excerpt) + "\n"}
	versions, err := req.DB.ListArtifactVersions(ctx, id, d.Version, pageRows)
	for _, v := range versions {
		name := fmt.Sprint("v", v.Version)
		lines = append(lines, say.Sprintf("%s · %s · %d {byte|bytes}", name, when(req.Env, v.CreatedAt), v.Bytes))
		if v.Version != d.Version {
			buttons = append(buttons, button(name, name, fmt.Sprint(id, " ", name)))
		}
	}
	return command.Response{Reply: channels.Reply{Markdown: strings.Join(lines, "\n"), Buttons: buttons}}, err
}
