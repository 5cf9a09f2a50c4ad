package setup_test

import (
	"regexp"
	"slices"
	"testing"

	"bridge/e2e/fake/cloud"
	"bridge/e2e/fake/mail"
	"bridge/internal/mailio"
)

func TestSigningInToOutlookStoresAndTriesItsCalendar(t *testing.T) {
	servers, graph, presets := mail.New(t).Settings(), cloud.NewGraph(t), mailio.Presets
	t.Cleanup(func() { mailio.Presets = presets })
	p := presets[slices.IndexFunc(presets, func(p mailio.Preset) bool { return p.Name == "outlook" })]
	p.Domains, p.IMAPURL, p.SMTPURL, p.Calendar.URL = []string{mailio.DomainOf(mail.Bot)}, servers.IMAPURL, servers.SMTPURL, graph.CalendarURL
	p.OAuth.AuthURL, p.OAuth.DeviceAuthURL, p.OAuth.TokenURL = graph.URL+"/authorize", graph.URL, graph.URL
	mailio.Presets = []mailio.Preset{p}

	u := newUser(t)
	w := u.wizard()
	outcome := start(func() (bool, error) {
		err := w.Menu(t.Context())
		return w.Settings.Modules.Mail.Enabled && w.Settings.Modules.Calendar.Enabled, err
	})
	u.answer("[1]: ", "9")
	u.answer("address: ", mail.Bot)
	u.answer("[1]: ", "")
	u.answer("[Y/n] ", "")
	u.answer("client id: ", cloud.ClientID)
	u.answer("(hidden): ", "")
	page := regexp.MustCompile(`http\S+/authorize\S+`).FindString(u.see("does not load"))
	u.answer("The address: ", graph.SignIn(page))
	u.see("The calendar works too: 0 events")
	u.answer("[1]: ", "")
	if on, err := outcome(); !on || err != nil {
		t.Errorf("got %t, %v", on, err)
	}
}
