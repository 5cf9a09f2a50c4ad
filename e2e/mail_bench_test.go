package e2e

import (
	"fmt"
	"testing"

	"bridge/e2e/fake/mail"
)

// BenchmarkMailToModel times a mail from its arrival in Dovecot to the model's request.
func BenchmarkMailToModel(t *testing.B) {
	for _, older := range []int{0, 50_000} {
		t.Run(fmt.Sprint("older=", older), func(t *testing.B) {
			b := newBridge(t)
			box := mail.New(t)
			box.Fill(t, older)
			b.connect(box, 1)
			b.start()
			owner := newUser(t, box, 1)
			owner.sync()
			for i := 0; t.Loop(); i++ {
				text := fmt.Sprintf("mail%dx", i)
				owner.say(text)
				b.model.Wait(t, asked(text))
				t.StopTimer()
				owner.sees(text)
				t.StartTimer()
			}
		})
	}
}
