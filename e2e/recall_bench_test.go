package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"bridge/e2e/fake/model"
	"bridge/search/embed/embedtest"
	"bridge/search/embed/granite"
)

// BenchmarkRecall times whole turns through the API, with the real model for meaning. Each pair of turns has one for which recall
// searches, and one of small talk, for which it does not.
func BenchmarkRecall(t *testing.B) {
	embedtest.Real(t)
	for _, messages := range []int{1000, 100_000} {
		t.Run(fmt.Sprint(messages), func(t *testing.B) {
			b := newBridge(t)
			b.unset("BRIDGE_SEARCH_")
			b.set("BRIDGE_HTTP_TOKEN=" + apiToken)
			b.model.Script(func(model.Request) model.Response { return model.Response{Text: "Noted."} })
			b.start()
			turn := func(text string) float64 {
				began := time.Now()
				b.fetch(200, "POST", "/api/messages", fmt.Sprintf(`{"text":%q}`, text))
				return time.Since(began).Seconds() * 1000
			}
			turn("Thanks!")
			b.addHistory(messages)
			first := turn("What did we decide about w1 and w900?")
			turn("/search w900") // This reads whatever recall has left, and waits for the model.
			var with, without []float64
			for i := 0; t.Loop(); i++ {
				with = append(with, turn(fmt.Sprintf("What did we decide about w%d and w%d?", 40+i, 900+i)))
				without = append(without, turn("Thanks a lot!"))
			}
			want(t, "the request", shown(b.lastRequest()), "Stored earlier")
			slices.Sort(with)
			slices.Sort(without)
			t.ReportMetric(first, "first-ms")
			t.ReportMetric(with[len(with)/2], "with-ms")
			t.ReportMetric(without[len(without)/2], "without-ms")
		})
	}
}

// addHistory gives the owner dialogs of 100 messages, each with 25 words and a random vector.
func (b *bridge) addHistory(messages int) {
	b.sql(fmt.Sprintf(`
		INSERT INTO dialogs (workspace_id, person_id, assistant, title) SELECT 1, 1, 'main', 'Old' FROM generate_series(1, %d);
		INSERT INTO turns (dialog_id, chat_id, person_id, anchor, state, position)
		SELECT d.id, (SELECT min(id) FROM chats), 1, '', 'done', 0 FROM dialogs AS d WHERE d.title = 'Old';
		INSERT INTO messages (dialog_id, turn_id, role, source, preface, text, postscript, call_id, failed, outside, local_only, position, tokens)
		SELECT dialog_id, turns.id, ('{user,assistant}'::role[])[n %% 2 + 1], '', '',
			(SELECT 'We decided' || string_agg(' w' || floor(exp(10 * random())), '') FROM generate_series(1, 23) WHERE n + turns.id > 0),
			'', '', false, false, false, 0, 0
		FROM turns JOIN dialogs AS d ON d.id = dialog_id, generate_series(1, 100) AS n WHERE d.title = 'Old' ORDER BY turns.id, n;
		UPDATE dialogs SET head_id = (SELECT max(id) FROM messages WHERE dialog_id = dialogs.id) WHERE title = 'Old';
		INSERT INTO search_vectors (key, message_id, stamp, model, vectors)
		SELECT 'm' || id, id, '', '%s', (SELECT string_agg(sha256(int8send(id * 100 + n)), '') FROM generate_series(1, 12) AS n)
		FROM messages ON CONFLICT DO NOTHING;
		ANALYZE`, messages/100, granite.Name))
}
