package text

import (
	"strings"
	"time"
)

type names struct{ long, short string }

var (
	russianWeekdays = []names{
		{"воскресенье", "вс"}, {"понедельник", "пн"}, {"вторник", "вт"}, {"среда", "ср"}, {"четверг", "чт"}, {"пятница", "пт"}, {"суббота", "сб"},
	}
	chineseWeekdays = []names{
		{"星期日", "周日"}, {"星期一", "周一"}, {"星期二", "周二"}, {"星期三", "周三"}, {"星期四", "周四"}, {"星期五", "周五"}, {"星期六", "周六"},
	}
	// These are genitive, as they stand after a day. Chinese layouts number the months.
	russianMonths = []names{
		{"января", "янв."}, {"февраля", "февр."}, {"марта", "мар."}, {"апреля", "апр."}, {"мая", "мая"}, {"июня", "июн."},
		{"июля", "июл."}, {"августа", "авг."}, {"сентября", "сент."}, {"октября", "окт."}, {"ноября", "нояб."}, {"декабря", "дек."},
	}
)

// Time is [time.Time.Format] in the printer's language. The layout is a key of the catalogue.
func (p *Printer) Time(t time.Time, layout string) string {
	said := t.Format(Label(p, layout))
	said = rename(said, t.Weekday().String(), p.weekdays, int(t.Weekday()))
	return rename(said, t.Month().String(), p.months, int(t.Month())-1)
}

// Weekday names a day of the week in full.
func (p *Printer) Weekday(day time.Weekday) string {
	return rename(day.String(), day.String(), p.weekdays, int(day))
}

func rename(s, english string, table []names, i int) string {
	if table == nil {
		return s
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, english, table[i].long), english[:3], table[i].short)
}

// Duration writes a length of time in its two largest units, in short forms that fit any sentence.
func (p *Printer) Duration(d time.Duration) string {
	seconds := int64(d.Round(time.Second).Seconds())
	units := []struct {
		key   string
		count int64
	}{{"%d d", seconds / 86400}, {"%d h", seconds / 3600 % 24}, {"%d min", seconds / 60 % 60}, {"%d s", seconds % 60}}
	for len(units) > 1 && units[0].count == 0 {
		units = units[1:]
	}
	said := p.Sprintf(units[0].key, units[0].count)
	if len(units) > 1 && units[1].count != 0 {
		said += " " + p.Sprintf(units[1].key, units[1].count)
	}
	return said
}
