package e2e

import (
	"testing"

	"bridge/e2e/fake/cloud"
	"bridge/e2e/fake/mail"
)

func TestOneSignInServesTheMailboxAndTheCalendar(t *testing.T) {
	for _, preset := range []string{"gmail", "outlook"} {
		t.Run(preset, func(t *testing.T) {
			b, servers, google := newBridge(t), mail.New(t).Settings(), cloud.NewGoogle(t)
			issuer, calendar, scopes := google.Issuer, google.CalendarURL, []string{cloud.GoogleMail, cloud.GoogleCalendar}
			if preset == "outlook" {
				graph := cloud.NewGraph(t)
				issuer, calendar, scopes = graph.Issuer, graph.CalendarURL, []string{cloud.OutlookMail, cloud.GraphCalendar}
			}
			const key = "BRIDGE_MODULES_MAIL_"
			b.set(key+"ADDRESS="+mail.Bot, key+"PRESET="+preset, key+"IMAP_URL="+servers.IMAPURL, key+"SMTP_URL="+servers.SMTPURL,
				key+"OAUTH_CLIENT_ID="+cloud.ClientID, key+"OAUTH_TOKEN_URL="+issuer.URL, "BRIDGE_TIMEZONE=Europe/Berlin")
			signIn := func(scopes ...string) {
				if got := b.run(issuer.Grant(scopes...), "secret", "set", "modules.mail.oauth_refresh_token"); got.code != 0 {
					t.Fatalf("%+v", got)
				}
			}
			signIn(scopes[0])
			want(t, "the report", b.run("", "doctor").stdout, "IMAP and SMTP accept", "to add its calendar")

			// The token was not saved for this server.
			b.set(key + "CALENDAR_URL=" + calendar)
			want(t, "the warning", b.run("", "do", "calendar_sources").stderr, "saved for another server")

			signIn(scopes...)
			b.ends(0, []string{"do", "calendar_create", `{"title":"Dentist","start":"2030-03-15T09:30"}`})
			b.ends(0, []string{"do", "mail_search"})
			b.ends(0, []string{"do", "calendar_agenda", `{"from":"2030-03-15"}`}, "09:30", "Dentist")
			report := b.run("", "doctor")
			wantRows(t, report.stdout, "ok", "modules.mail", "modules.calendar")
			wantNot(t, "the database and the report", b.dump()+report.stdout+report.stderr, "refresh-", "access-token", "to add its calendar")
		})
	}
}
