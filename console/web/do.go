package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
)

// uploadField is the part of an action's input that takes a file.
const uploadField = "upload"

// inputOf makes an action's input of a form. A field is text, unless its name ends in a kind:
//
//	NAME:json  is JSON
//	NAME:list  is a list, with commas between its items
//	NAME:pair  is an object, whose one key and value are the field's two values
//	NAME:path  is a folder, and a name in it
//	NAME:time  is a date, and a time of day that may be empty
func inputOf(form url.Values) ([]byte, error) {
	input := map[string]json.RawMessage{}
	for field, values := range form {
		switch name, kind, _ := strings.Cut(field, ":"); {
		case kind == "json":
			input[name] = json.RawMessage(values[0])
		case kind == "list":
			items := strings.Split(values[0], ",")
			for i := range items {
				items[i] = strings.TrimSpace(items[i])
			}
			input[name], _ = json.Marshal(slices.DeleteFunc(items, func(item string) bool { return item == "" }))
		case kind == "pair" && len(values) == 2:
			input[name], _ = json.Marshal(map[string]string{values[0]: values[1]})
		case kind == "path":
			input[name], _ = json.Marshal(path.Join(values...))
		case kind == "time":
			input[name], _ = json.Marshal(strings.TrimSpace(strings.Join(values, " ")))
		default:
			input[name], _ = json.Marshal(values[0])
		}
	}
	return json.Marshal(input)
}

func refusal(v *visit, cause string) error {
	return action.Refusal(v.env.Say.Sprintf("That cannot be done: %s.", cause))
}

// do takes an action through the gate: once, or once for each file of the form.
func (c *console) do(v *visit, form url.Values) error {
	files, err := uploads(v, uploadField)
	if err != nil {
		return err
	}
	var card, firstWaiting int64
	if len(files) == 0 {
		card, _, err = c.run(v, form)
	}
	for _, file := range files {
		blob, failed := c.DB.StoreBlob(v.Context(), file.Data)
		if failed == nil {
			form.Set(uploadField+":json", string(action.Keep(feature.Upload{Name: file.Name, Blob: blob, Size: file.Size})))
			var waits bool
			if card, waits, failed = c.run(v, form); waits {
				firstWaiting = cmp.Or(firstWaiting, card)
			}
		}
		err = errors.Join(err, failed)
	}
	if err != nil {
		return err
	}
	return c.back(v, cmp.Or(firstWaiting, card))
}

// run returns the card to show, or zero if the page itself shows the outcome.
func (c *console) run(v *visit, form url.Values) (card int64, waits bool, _ error) {
	input, err := inputOf(form)
	if err != nil {
		return 0, false, action.Refusal(v.env.Say.Sprintf("A field of the form is not a number. Reload the page."))
	}
	id := v.PathValue("action")
	// The action may move the chat. What has been sent is still answered where it was written.
	if err := c.DB.PinWaiting(v.Context(), v.env.Chat.ID); err != nil {
		return 0, false, err
	}
	call, waiting, err := c.Core.Run(v.Context(), v.env, id, string(input))
	switch known := c.Core.Cards().Action(id); {
	case err != nil:
		return 0, false, err
	case waiting == nil && call.State != db.CallStateDone:
		return 0, false, refusal(v, call.Result)
	case waiting != nil || call.Changes && (known == nil || !known.Navigates):
		return *call.CardID, waiting != nil, nil
	}
	return 0, false, nil
}
