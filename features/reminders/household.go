package reminders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/match"
	"bridge/internal/text"
)

// A reminder for another member or a group stays its setter's, and follows the setter's zone. Only its chat is the receiver's.

const remindOthersID = "remind_others"

var (
	selfWords  = strings.Fields("me myself self user you я мне меня себе себя 我 自己 我自己")
	groupWords = strings.Fields("group chat us all everyone everybody группа группе группу чат нам нас всем всех 群 群组 群里 大家 我们")
)

type reminderInput struct {
	addInput
	For string `json:"for,omitempty" jsonschema:"another person or a group, by name"`
}

// resolveReminder gives a reminder to the action that fits its receiver, since their risks differ.
func resolveReminder(called string) func(context.Context, action.Env, reminderInput) (reminderInput, error) {
	return func(ctx context.Context, env action.Env, in reminderInput) (_ reminderInput, err error) {
		if in.addInput, err = resolveAdd(ctx, env, in.addInput); err != nil {
			return in, err
		}
		to, err := findReceiver(ctx, env, in.For)
		fitting := remindOthersID
		if to == nil {
			fitting = "add_reminder"
		}
		if err == nil && fitting != called {
			err = action.Instead(fitting, in)
		}
		return in, err
	}
}

// receiver is a person or a group that can be reminded. A person has no chat until they have written to Bridge in private.
type receiver struct {
	name                string
	person, group, chat int64
}

// receivers lists whom the asker can name. A group is told of no other group, and of nobody who has not written in it.
func receivers(ctx context.Context, env action.Env) (all []receiver, _ error) {
	people, err := env.DB.ListReceivingPeople(ctx, env.Dialog.GroupID)
	if err != nil {
		return nil, err
	}
	for _, p := range people {
		if p.Name != "" {
			all = append(all, receiver{name: text.Line(p.Name, 60), person: p.ID, chat: p.ChatID})
		}
	}
	groups := []db.Chat{env.Chat}
	if env.Chat.Private() {
		if groups, err = env.DB.ListReceivingGroups(ctx, env.Person.ID); err != nil {
			return nil, err
		}
	}
	for _, chat := range groups {
		name, err := receiverName(ctx, env, chat.ID)
		if err != nil {
			return nil, err
		}
		all = append(all, receiver{name: name, group: *chat.GroupID, chat: chat.ID})
	}
	return numberNamesakes(all), nil
}

func numberNamesakes(all []receiver) []receiver {
	total, seen := map[string]int{}, map[string]int{}
	for _, r := range all {
		total[r.name]++
	}
	for i, r := range all {
		if seen[r.name]++; total[r.name] > 1 {
			all[i].name = fmt.Sprint(r.name, " ", seen[r.name])
		}
	}
	return all
}

// receiverName names a chat's person, or its group: by its workspace, and by who has written in it.
func receiverName(ctx context.Context, env action.Env, chat int64) (string, error) {
	to, err := env.DB.GetReceiver(ctx, chat)
	if err != nil || to.GroupID == nil {
		return text.Line(to.Name, 60), err
	}
	people, err := env.DB.ListReceivingPeople(ctx, to.GroupID)
	var names []string
	for _, p := range people {
		names = append(names, p.Name)
	}
	return fmt.Sprintf("%s (%s)", text.Line(to.Name, 60), text.Line(strings.Join(names, ", "), 100)), err
}

// findReceiver returns whom words name, or nil for the asker.
func findReceiver(ctx context.Context, env action.Env, said string) (*receiver, error) {
	if said = strings.TrimSpace(said); said == "" || slices.Contains(selfWords, strings.ToLower(said)) {
		return nil, nil
	}
	all, err := receivers(ctx, env)
	if err != nil {
		return nil, err
	}
	picked := pickReceiver(said, all)
	others := slices.DeleteFunc(slices.Clone(all), func(r receiver) bool { return r.chat == 0 || r.person == env.Person.ID })
	choices := match.Quoted(others, func(r receiver) string { return r.name })
	if len(others) == 0 {
		choices = env.Say.Sprintf("only you")
	}
	switch {
	case picked == nil:
		err = text.Errorf("no one person or group fits %.60q; I can remind %s", said, choices)
	case picked.person == env.Person.ID:
		return nil, nil
	case picked.chat == 0:
		err = text.Errorf("%s has to write to me in private first; I can remind %s", picked.name, choices)
	}
	// People choose their own names.
	return picked, trust.Outside.Wrap(err)
}

// pickReceiver takes a person's name for that person, and not for a group that they are in, unless the words say "group".
func pickReceiver(said string, all []receiver) *receiver {
	if i := slices.IndexFunc(all, func(r receiver) bool { return strings.EqualFold(r.name, said) }); i >= 0 {
		return &all[i]
	}
	words := strings.Fields(strings.ToLower(said))
	isGroupWord := func(word string) bool { return slices.Contains(groupWords, word) }
	saysGroup := slices.ContainsFunc(words, isGroupWord)
	rest := strings.Join(slices.DeleteFunc(words, func(word string) bool { return isGroupWord(word) || word == "the" || word == "our" }), " ")
	groups := slices.DeleteFunc(slices.Clone(all), func(r receiver) bool { return r.group == 0 })
	if saysGroup && rest == "" && len(groups) == 1 {
		return &groups[0]
	} else if saysGroup {
		picked, _ := match.Pick(rest, groups, func(r receiver) string { return r.name })
		return picked
	}
	picked, _ := match.Pick(said, all, func(r receiver) string {
		if r.group != 0 {
			r.name, _, _ = strings.Cut(r.name, " (")
		}
		return r.name
	})
	return picked
}

// markOf returns the mark of a reminder's text. One that has passed between people is outside text.
func markOf(r db.Reminder) trust.Mark { return trust.OutsideIf(r.Tainted || r.SetIn != nil) }

// receives reports whether a reminder comes to where the asker is: to them in private, or to this group.
func receives(ctx context.Context, env action.Env, r db.Reminder) (bool, error) {
	if r.SetIn == nil {
		return true, nil
	}
	chat, err := env.DB.GetChat(ctx, r.ChatID)
	if env.Dialog.GroupID != nil {
		return chat.GroupID != nil && *chat.GroupID == *env.Dialog.GroupID, err
	}
	return chat.PersonID != nil && *chat.PersonID == env.Person.ID, err
}

// otherParty says who has set a reminder, or whom the asker has set it for. It is empty for their own.
func otherParty(ctx context.Context, env action.Env, r db.Reminder) (string, error) {
	if r.SetIn == nil {
		return "", nil
	}
	if received, err := receives(ctx, env, r); err != nil {
		return "", err
	} else if !received {
		name, err := receiverName(ctx, env, r.ChatID)
		return env.Say.Sprintf("for %[1]s", name), err
	}
	setter, err := env.DB.GetPerson(ctx, r.PersonID)
	return env.Say.Sprintf("from %s", cmp.Or(text.Line(setter.Name, 60), env.Say.Sprintf("the owner"))), err
}
