package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

func TestUnansweredCardNeverRunsAndNeverBlocksTheChat(t *testing.T) {
	b, _, owner := onTelegram(t)
	card := owner.propose(b.overwriting("a.txt"))
	b.speech.Hear("yes, and hello", "/confirm "+strings.TrimPrefix(card.Buttons[0].Data, "/confirm "))
	owner.Speak(t, 1, note)
	owner.sees("You said", "yes")
	owner.Speak(t, 1, note)
	owner.sees("You said", "/confirm")
	b.wantFile("a.txt", "old")
	want(t, "the call's result", b.lastRequest().Messages[2].Text, "Waiting")

	before := len(b.model.Requests())
	owner.press(card, "Confirm")
	owner.sees("✅")
	owner.sync()
	b.wantFile("a.txt", "new")
	if r := b.lastRequest(); len(b.model.Requests()) != before+1 || !strings.Contains(r.Messages[2].Text, "Waiting") || !asked("Saved")(r) {
		t.Fatalf("the late outcome should be appended, with no model call of its own: %s", r.Body)
	}
}

func TestPressDoesNotQueueBehindATurn(t *testing.T) {
	b, _, owner := onTelegram(t)
	card := owner.propose(b.overwriting("a.txt"))
	b.model.Script(hang)
	owner.say("think for ever")
	b.model.Wait(t, asked("think for ever"))
	owner.press(card, "Confirm")
	owner.sees("✅")
	b.wantFile("a.txt", "new")
}

func TestExpiredCardSaysSoAndRunsNothing(t *testing.T) {
	b, tg, owner := onTelegram(t)
	card := owner.propose(b.overwriting("a.txt"))
	b.sql(`UPDATE cards SET expires_at = expires_at - interval '7 days'`)
	owner.press(card, "Confirm")
	want(t, "the toast", tg.WaitNotes(t, 1, 1)[0], "expired")
	if m := owner.sees("expired"); len(m.Buttons) > 0 {
		t.Fatalf("the card kept %v", labels(m))
	}
	b.wantFile("a.txt", "old")
}

func TestCardIsUpdatedWhenThePressCannotBeAnswered(t *testing.T) {
	b, tg, owner := onTelegram(t)
	card := owner.propose(b.overwriting("a.txt"))
	tg.Fail("answerCallbackQuery", 1, telegram.Failure{Code: 400, Description: "Bad Request: query is too old"})
	owner.press(card, "Confirm")
	if receipt := owner.sees("✅"); receipt.ID != card.ID || !slices.Equal(labels(receipt), []string{"Undo"}) {
		t.Fatalf("the card became %+v", receipt)
	}
}

func TestChangedTargetIsPreviewedAgainAndIsNotUndone(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.write("a.txt", "one\n")
	stale := owner.propose(writing("a.txt", "new\n"), "Before: one")
	b.write("a.txt", "two\n")
	owner.press(stale, "Confirm")
	fresh := owner.seesButton("Confirm", "target changed", "Before: two")
	owner.press(stale, "Confirm")
	want(t, "the toasts", strings.Join(tg.WaitNotes(t, 1, 2), "\n"), "earlier version")
	b.wantFile("a.txt", "two\n")

	owner.press(fresh, "Confirm")
	receipt := owner.seesButton("Undo")
	b.write("a.txt", "by hand\n")
	owner.press(receipt, "Undo")
	owner.sees("Not undone", "changed since")
	b.wantFile("a.txt", "by hand\n")

	b.write("a.txt", "new\n")
	owner.ask("/undo", "Undone:")
	b.wantFile("a.txt", "two\n")
}

func TestCallsOfOneStepShareACardAndARepeatReusesIt(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("a.txt", "one two")
	calls := `call edit_file {"path":"a.txt","old":"one","new":"1"}` + "\n" + `call edit_file {"path":"a.txt","old":"two","new":"2"}` + "\ncall list_files {}"
	first := owner.propose(calls, "After: 1 two", "After: one 2")
	again := owner.propose(strings.ReplaceAll(calls, `,"`, `, "`))
	if !slices.Equal(first.Buttons, again.Buttons) {
		t.Fatalf("a second card: %v, then %v", first.Buttons, again.Buttons)
	}
	owner.press(first, "Confirm")
	owner.sees("Results:", "Saved", "a.txt (7 bytes)")
	b.wantFile("a.txt", "1 2")
	owner.press(owner.seesButton("Undo"), "Undo")
	owner.sees("Undone:")
	b.wantFile("a.txt", "one two")
}

func TestEditCanBeCancelledSpokenOrGivenAsAReply(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.write("a.txt", "old")
	card := owner.propose(writing("a.txt", "one"))
	owner.press(card, "Edit")
	owner.press(owner.seesButton("Cancel", "What should change?"), "Cancel")
	card = owner.seesButton("Confirm", "After: one")

	owner.press(card, "Edit")
	owner.seesButton("Cancel")
	b.speech.Hear(writing("a.txt", "two"))
	owner.Speak(t, 1, note)
	card = owner.seesButton("Confirm", "Revision 2", "After: two")

	owner.press(card, "Edit")
	prompt := owner.seesButton("Cancel")
	b.sql(`UPDATE cards SET decided_at = decided_at - interval '6 minutes'`)
	owner.ask("something else", "You said")
	wantNot(t, "a message after five minutes", b.lastRequest().Last().Text, "corrects")
	tg.Reply(t, 1, prompt, writing("a.txt", "three"))
	card = owner.seesButton("Confirm", "Revision 3", "After: three")

	tg.Reply(t, 1, card, "Yes!")
	owner.sees("✅")
	b.wantFile("a.txt", "three")
}

func TestLongPreviewIsAttachedWholeAndStaysText(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("**a**.txt", "old\n")
	owner.propose(writing("**a**.txt", "```\n[x](https://example.com) <b>\n"+strings.Repeat("line\n", 600)+"the end\n"), "**a**.txt", "+[x](https://example.com) <b>", "only the start")
	attached := owner.await(func(m fake.Message) bool { return len(m.Files) == 1 })
	want(t, "the attachment", string(attached.Files[0].Data), "+the end")
}

func TestPathsOutsideTheWorkspaceAreRefused(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("../../secret.txt", "top secret")
	b.write("ok.txt", "fine")
	for name, target := range map[string]string{"link": filepath.Join(b.home, "secret.txt"), "up": "../.."} {
		if err := os.Symlink(target, b.path(name)); err != nil {
			t.Fatal(err)
		}
	}
	var calls []string
	for _, name := range []string{"../../secret.txt", filepath.Join(b.home, "secret.txt"), "link", "up/secret.txt"} {
		calls = append(calls, `call read_file {"path":"`+name+`"}`, writing(name, "x"), `call search_files {"query":"top","path":"`+name+`"}`)
	}
	calls = append(calls, `call move_file {"from":"ok.txt","to":"up/moved.txt"}`, `call delete_file {"path":"up/secret.txt"}`, `call list_files {"path":"up"}`)
	if answer := owner.ask(strings.Join(calls, "\n"), "Results:"); strings.Count(answer.Text, "outside the workspace") != len(calls) {
		t.Fatalf("not all %d were refused:\n%s", len(calls), answer.Text)
	}
	wantNot(t, "the request", string(b.lastRequest().Body), "top secret")
	b.wantFile("../../secret.txt", "top secret")
}

func TestBadCallsGoBackToTheModelAsErrors(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("a.txt", "one")
	owner.ask("call launch_rocket {}\ncall read_file {\"file\":1}\ncall write_file {\"path\":\n"+`call edit_file {"path":"a.txt","old":"two","new":"2"}`,
		"no action", "invalid input for read_file", "not JSON", "does not contain")
	owner.sync()
	newUser(t, owner.Platform, 2).ask(`call remove_member {"person":1}`, "for the owner alone")
}

func TestNULAndInvalidUTF8WedgeNothing(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("odd.txt", "a\x00b\xff\xfec")
	owner.ask("null \x00 byte", "You said", "byte")
	owner.ask(`call read_file {"path":"odd.txt"}`, "Results:", "a\ufffdb")
	owner.ask(`call read_file {"path":"o\u0000dd"}`, "Results:", "Error")
	owner.confirm(`call write_file {"path":"odd.txt","content":"\u0000"}`)
	b.wantFile("odd.txt", "\x00")
	owner.sees("Results:")
	want(t, "the terminal", b.run("bad \xff\x00 bytes\n", "chat").stdout, "You said", "bytes")
	b.model.Script(func(model.Request) model.Response { return model.Response{Text: "the \x00 end"} })
	owner.ask("more", "the", "end")
	b.model.Script(obey)
	owner.sync()
	owner.ask("/undo", "Undone:")
	b.wantFile("odd.txt", "a\x00b\xff\xfec")
}

func TestActionCutShortByAKillIsUnknownAndNotRepeated(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("count.txt", "x")
	card := owner.propose(`call edit_file {"path":"count.txt","old":"x","new":"xx","all":true}`)
	// The file is changed, and then its result cannot be committed.
	b.sql(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM pg_advisory_xact_lock(7, 7); RAISE 'too late'; END$$;
		CREATE TRIGGER stall BEFORE UPDATE ON calls FOR EACH ROW WHEN (NEW.state = 'done') EXECUTE FUNCTION stall()`)
	b.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SELECT pg_advisory_lock(7, 7)`)
		owner.press(card, "Confirm")
		for blocked := false; err == nil && !blocked; {
			err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_locks WHERE classid = 7 AND NOT granted) FROM pg_sleep(0.02)`).Scan(&blocked)
		}
		b.kill()
		return err
	})
	b.start()
	owner.sees("Outcome unknown", "not run again")
	owner.sees("Results:", "may or may not")
	owner.sync()
	b.wantFile("count.txt", "xx")
}

func TestFullDiskIsSaidInPlainWords(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.sql(`CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE disk_full USING MESSAGE = 'could not extend file'; END$$;
		CREATE TRIGGER full_disk BEFORE INSERT ON artifacts EXECUTE FUNCTION full_disk()`)
	if receipt := owner.ask("/artifacts new Plan | text", "Failed:", "disk is full"); strings.Contains(receipt.Text, "SQLSTATE") {
		t.Fatalf("the receipt quotes the database: %s", receipt.Text)
	}
}

func TestCardReceiptAndFailureAreInTheAskersLanguage(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.sync()
	// The trigger keeps the fake client's English from replacing it.
	b.sql(`UPDATE people SET language = 'ru'; CREATE FUNCTION russian() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.language = 'ru'; RETURN NEW; END$$;
		CREATE TRIGGER russian BEFORE UPDATE ON people FOR EACH ROW EXECUTE FUNCTION russian()`)
	owner.ask("/send ../a.txt", "Не удалось:", "за пределы пространства")
	owner.ask("/send a.txt", "такого файла нет")
	owner.ask("/workspace nowhere", "Не могу это сделать", "здесь нет пространства")
	card := owner.ask("/workspace var client Acme", "Настроить пространство", "Это меняет мои инструкции.", "Это можно отменить.")
	owner.press(card, "Подтвердить")
	owner.sees("✅", "Переменная client")
}
