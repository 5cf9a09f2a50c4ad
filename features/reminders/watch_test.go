package reminders

import (
	"strings"
	"testing"
)

func TestARunsAnswerIsSplitIntoItsMessageAndItsNote(t *testing.T) {
	long := strings.Repeat("News. ", 60) + "More."
	for answer, want := range map[string][2]string{
		"NOTHING_TO_REPORT":                                       {"", ""},
		"NOTHING_TO_REPORT\nFOR_NEXT_RUN: price 40":               {"", "price 40"},
		"**NOTHING\\_TO\\_REPORT**\n\n**FOR_NEXT_RUN:** price 40": {"", "price 40"},
		"`nothing_to_report`. For_next_run: price 40":             {"", "price 40"},
		"FOR_NEXT_RUN: price 40\nNOTHING_TO_REPORT":               {"", "price 40"},
		"FOR_NEXT_RUN: price 40":                                  {"", "price 40"},
		"It is still 40, so NOTHING_TO_REPORT.":                   {"", "It is still 40, so"},
		"It is still 40. Nothing to report.":                      {"", "It is still 40. Nothing to report."},
		"Nothing to report.":                                      {"", ""},
		"Нечего сообщать.":                                        {"", ""},
		"无需报告。\nFOR_NEXT_RUN：40":                                  {"", "40"},
		"It is 30 now.\n\nFOR NEXT RUN: 30, told":                 {"It is 30 now.", "30, told"},
		"FOR_NEXT_RUN: 30\nIt is 30 now.":                         {"It is 30 now.", "30"},
		"It is 30 now.\nNote: only in red.":                       {"It is 30 now.\nNote: only in red.", "It is 30 now.\nNote: only in red."},
		"A: 30 now. B: nothing to report":                         {"A: 30 now. B: nothing to report", "A: 30 now. B: nothing to report"},
		"Nothing to report, as it is down":                        {"Nothing to report, as it is down", "Nothing to report, as it is down"},
		long + "\nNOTHING_TO_REPORT":                              {long, long},
	} {
		if message, note := readAnswer(answer); [2]string{message, note} != want {
			t.Errorf("%q gives %q and the note %q, want %q", answer, message, note, want)
		}
	}
}
