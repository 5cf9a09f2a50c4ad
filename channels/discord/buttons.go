package discord

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/channels/markup"
)

const (
	rowWidth    = 5
	maxButtons  = 25
	maxLabel    = 80
	maxCustomID = 100
)

var styles = map[channels.Style]discordgo.ButtonStyle{
	channels.Positive: discordgo.SuccessButton,
	channels.Negative: discordgo.DangerButton,
}

// rowsOf lays buttons out in rows. It never returns nil, since Discord removes buttons only for an empty list.
func rowsOf(buttons []channels.Button) ([]component, error) {
	if len(buttons) > maxButtons {
		return nil, &channels.Refused{Reason: fmt.Sprintf("a Discord message holds at most %d buttons", maxButtons)}
	}
	var all []component
	for i, button := range buttons {
		all = append(all, component{
			Type:     discordgo.ButtonComponent,
			Label:    markup.Clip(button.Label, maxLabel),
			Style:    int(cmp.Or(styles[button.Style], discordgo.SecondaryButton)),
			CustomID: customID(i, button.Command, button.Asks),
		})
	}
	rows := []component{}
	for row := range slices.Chunk(all, rowWidth) {
		rows = append(rows, component{Type: discordgo.ActionsRowComponent, Children: row})
	}
	return rows, nil
}

// buttons returns the buttons of one of Bridge's own messages.
func (m message) buttons() []component {
	var rows []component
	_ = json.Unmarshal(m.Components, &rows) // What cannot be read is not Bridge's.
	return buttonsIn(rows)
}

func buttonsIn(rows []component) []component {
	var buttons []component
	for _, row := range rows {
		buttons = append(buttons, row.Children...)
	}
	return buttons
}

// customID holds all that a press needs, so a modal opens with no look at the database: the
// button's place, which makes it unique, the command's length, the command, and the question.
func customID(place int, command, question string) string {
	id := fmt.Sprintf("%d:%d:%s", place, len(command), command)
	return id + markup.Clip(question, maxCustomID-len(id))
}

func parseCustomID(id string) (command, question string, ok bool) {
	_, rest, _ := strings.Cut(id, ":")
	length, rest, _ := strings.Cut(rest, ":")
	n, err := strconv.Atoi(length)
	if err != nil || n <= 0 || n > len(rest) {
		return "", "", false
	}
	return rest[:n], rest[n:], true
}
