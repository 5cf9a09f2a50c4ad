package when

import (
	"strings"
	"testing"
	"time"
)

func TestMentionsFindsWholeTimesInAText(t *testing.T) {
	now := time.Date(2027, 1, 2, 12, 10, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"In twenty minutes remind me to take the pizza out.":    "In twenty minutes",
		"Every day at 8am remind me to take 2 pills":            "Every day at 8am",
		"ring grandma on Wednesday at 6 in the evening, please": "on Wednesday at 6 in the evening",
		"Put lunch with Sam in my calendar for Wednesday at 1":  "for Wednesday at 1",
		"tomorrow remind me to call Ann at 9":                   "tomorrow at 9|tomorrow|at 9",
		"remind me tomorrow at lunch to call Ann":               "tomorrow at lunch",
		"no wait, make it 4":                                    "at 4",
		"push the plants reminder back an hour":                 "an hour",
		"push it back a day, same time":                         "a day, same time",
		"bring the call forward by an hour":                     "",
		"remind me an hour after the meeting":                   "",
		"remind me an hour before":                              "",
		"ring Bo on Christmas at 9":                             "",
		"ring Bo tomorrow at 9 hawaiian time":                   "",
		"move the 3pm call to 4":                                "the 3pm|to 4",
		"dentist on Monday from 3 to 4pm":                       "on Monday from 3 to 4pm",
		"book the car service by Friday":                        "by Friday",
		"tomorrow at 3pm NZT call Ann":                          "",
		"tomorrow after school call Ann":                        "",
		"write to user7@people.example about the garage":        "",
		"Добавь молоко и напомни через час выключить духовку": "через час",
		"запиши меня на пятницу в 15:00 на маникюр":           "на пятницу в 15:00",
		"перенеси стоматолога на 12":                          "на 12",
		"ой, лучше послезавтра":                               "послезавтра",
		"在日历上加个日程，后天上午十点和客户开会":                                "后天上午十点",
		"把取快递的提醒改到明天晚上八点":                                     "改到明天晚上八点",
		"半小时后提醒我关火":                                           "半小时后",
		"添加一个待办：预约体检":                                         "",
		"提醒我一下明天买两瓶水":                                         "明天",
		"I may have to call the store, put one on my list":    "",
	} {
		got := Mentions(text, now)
		if strings.Join(got, "|") != want {
			t.Errorf("%q mentions %q, want %q", text, got, want)
		}
		for _, words := range got {
			if _, err := Read(words, now); err != nil {
				t.Errorf("%q: %v", words, err)
			}
		}
	}
}
