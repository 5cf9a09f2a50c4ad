package search

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"bridge/search/embed"
	"bridge/search/embed/embedtest"
)

// told has things that a person has said, each with later messages on which it bears.
var told = map[string][]string{
	"The plumber quoted 340 euros for the boiler valve":        {"How much did the plumber want?", "Сколько просил сантехник за бойлер?"},
	"I left the spare key with Mrs Okafor next door":           {"Who has my spare key?", "备用钥匙在谁那里？"},
	"My sister lands at Gatwick on the 14th, flight EZY8021":   {"When does my sister arrive?", "what was her flight number to Gatwick"},
	"The vet put Biscuit on half a tablet of Apoquel each day": {"What dose did the vet give Biscuit?", "Biscuit's medicine, how much again?"},
	"We decided to paint the hallway sage green":               {"Which colour did we pick for the hallway?", "В какой цвет красим прихожую?"},
	"I can't eat shellfish, it gives me a rash":                {"Is shellfish fine for me?", "Which food am I allergic to?"},
	"My locker at the pool is number 212":                      {"which locker is mine", "游泳池的储物柜是几号？"},
	"Зимние шины лежат в гараже у Олега":                       {"Где мои зимние шины?", "Where are the winter tyres?"},
	"Репетитор по химии берёт две тысячи за занятие":           {"Сколько стоит репетитор?", "What does the chemistry tutor charge?"},
	"Мама просила привезти ей семена укропа":                   {"Что просила мама?", "какие семена нужны маме"},
	"女儿的钢琴课改到周四下午了":                                            {"钢琴课是什么时候？", "When is my daughter's piano lesson?"},
	"房东说明年房租涨到六千":                                              {"房租要涨到多少？", "房东怎么说的？"},
}

var smallTalkSamples = []string{
	"hi", "Good morning!", "thanks a lot", "ok", "How are you today?", "Tell me a joke", "haha nice", "I'm bored", "What can you do?",
	"Привет!", "спасибо", "Как дела?", "Расскажи анекдот", "ну ладно", "你好", "谢谢", "讲个笑话", "你是谁？",
}

func errandMessages(t *testing.T) (messages []string) {
	content, err := os.ReadFile("../e2e/testdata/errands/tuning.toml")
	succeed(t, err)
	var file struct{ Errand []struct{ Says []string } }
	succeed(t, toml.Unmarshal(content, &file))
	for _, errand := range file.Errand {
		messages = append(messages, errand.Says[:min(len(errand.Says), 1)]...)
	}
	return messages
}

func (r rig) recalled(scope Scope, message string) []Hit {
	if !HasTopic(message) {
		return nil
	}
	return slices.DeleteFunc(r.find(scope, message), func(hit Hit) bool { return !hit.IsClear() })
}

func recalls(r rig, scope Scope, message string) float32 {
	return oneIf(len(r.recalled(scope, message)) > 0)
}

func TestOnlyWhatBearsOnAMessageIsClear(t *testing.T) {
	t.Run("by words", func(t *testing.T) { measureClear(t, nil, 0.4) })
	t.Run("by meaning", func(t *testing.T) { measureClear(t, embedtest.Real(t), 0.6) })
}

func measureClear(t *testing.T, embedder embed.Embedder, leastRecalled float32) {
	r := newRig(t, embedder)
	scope := r.scope("ann", false)
	for said := range told {
		r.sayAt(r.next(scope), time.Now().AddDate(0, 0, -7), "Hello", "Hi! How can I help you today?", said, "Got it.", "Thanks!")
	}
	r.say(r.next(scope), "Привет! Чем могу помочь?", "Хорошо, спасибо", "你好！有什么可以帮你的？", "好的")
	r.update()
	var asked, found float32
	for said, messages := range told {
		for _, message := range messages {
			asked++
			found += oneIf(slices.ContainsFunc(r.recalled(scope, message), func(hit Hit) bool { return hit.Text == said }))
		}
	}
	share := func(messages []string) (needless float32) {
		for _, message := range messages {
			needless += recalls(r, scope, message)
		}
		return needless
	}
	errands := errandMessages(t)
	forErrands, forSmallTalk := share(errands), share(smallTalkSamples)
	t.Logf("recalled for %.0f of %.0f related messages, %.0f of %d errands and %.0f of %d of small talk",
		found, asked, forErrands, len(errands), forSmallTalk, len(smallTalkSamples))
	if found < leastRecalled*asked || forErrands > 0.05*float32(len(errands)) || forSmallTalk > 1 {
		t.Error("too little of what bears on a message is recalled, or too much else")
	}
}
