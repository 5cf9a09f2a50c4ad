package mailio

import "golang.org/x/oauth2"

// Preset is what is known of one provider.
type Preset struct {
	Name, Title      string
	Domains          []string
	IMAPURL, SMTPURL string
	// Receiver is the name under which the provider records DMARC results, if it does.
	Receiver string
	// FilesSent says that its SMTP server puts a copy of each mail in Sent.
	FilesSent bool
	// PasswordHelp says where to get a password. It is empty if the provider takes none.
	PasswordHelp string
	// OAuth is empty if the provider offers none. OAuthHelp says how to register a client.
	OAuth     oauth2.Endpoint
	Scopes    []string
	OAuthHelp string
	// OneResource says that an access token serves either the mailbox or the calendar, so each request for one names its scopes.
	OneResource bool
	// Calendar is empty unless a sign-in can give the account's calendar too.
	Calendar CalendarPreset
}

// CalendarPreset is how a provider serves the calendar of a mailbox.
type CalendarPreset struct {
	// URL may hold {address}. It is Microsoft Graph's if Graph is set, and else CalDAV's.
	URL   string
	Graph bool
	Scope string
	// Help says what the OAuth client needs for it, such as RedirectURL if that is set.
	Help, RedirectURL string
}

// Presets lists the known providers.
var Presets = []Preset{
	{
		Name: "gmail", Title: "Gmail or Google Workspace",
		Domains: []string{"gmail.com", "googlemail.com"},
		IMAPURL: "imaps://imap.gmail.com", SMTPURL: "smtps://smtp.gmail.com",
		Receiver: "mx.google.com", FilesSent: true,
		PasswordHelp: "Turn on 2-Step Verification, then make an app password at https://myaccount.google.com/apppasswords.",
		OAuth: oauth2.Endpoint{
			AuthURL:  "https://accounts.google.com/o/oauth2/auth",
			TokenURL: "https://oauth2.googleapis.com/token",
		},
		Scopes: []string{"https://mail.google.com/"},
		OAuthHelp: "In the Google Cloud console, make an OAuth client of the type Desktop app. " +
			"Publish the app: while it is in testing, Google ends its logins after 7 days.",
		Calendar: CalendarPreset{
			URL: "https://apidata.googleusercontent.com/caldav/v2/{address}/user", Scope: "https://www.googleapis.com/auth/calendar",
			Help: "For the calendar, enable the CalDAV API in the client's project.",
		},
	},
	{
		Name: "outlook", Title: "Outlook.com or Microsoft 365",
		Domains: []string{"outlook.com", "hotmail.com", "live.com", "msn.com"},
		IMAPURL: "imaps://outlook.office365.com", SMTPURL: "smtp://smtp.office365.com",
		Receiver: "mx.microsoft.com", FilesSent: true,
		OAuth: oauth2.Endpoint{
			AuthURL:       "https://login.microsoftonline.com/common/oauth2/v2.0/authorize",
			DeviceAuthURL: "https://login.microsoftonline.com/common/oauth2/v2.0/devicecode",
			TokenURL:      "https://login.microsoftonline.com/common/oauth2/v2.0/token",
		},
		Scopes: []string{
			"https://outlook.office.com/IMAP.AccessAsUser.All", "https://outlook.office.com/SMTP.Send", "offline_access",
		},
		OAuthHelp: "Microsoft needs the client id of an app that is registered in an Entra directory. " +
			"A personal account has no directory: first sign up at https://azure.microsoft.com/free, " +
			"which asks for a phone number and a card. " +
			"Then, at https://entra.microsoft.com, open App registrations and register an app for any organisation and personal accounts. " +
			"Under Authentication, allow public client flows. It needs no secret. " +
			"Without Azure, use an app that someone with a directory has registered in this way, or forward the mail to another provider.",
		OneResource: true,
		Calendar: CalendarPreset{
			URL: "https://graph.microsoft.com/v1.0", Graph: true, Scope: "https://graph.microsoft.com/Calendars.ReadWrite",
			Help: "For the calendar, open the app's Authentication page, add the platform Mobile and desktop applications, " +
				"and give it the redirect URI http://localhost.",
			RedirectURL: "http://localhost:8471",
		},
	},
	{
		Name: "fastmail", Title: "Fastmail",
		Domains: []string{"fastmail.com", "fastmail.fm"},
		IMAPURL: "imaps://imap.fastmail.com", SMTPURL: "smtps://smtp.fastmail.com",
		Receiver:     "messagingengine.com",
		PasswordHelp: "Make an app password for IMAP and SMTP in Fastmail's settings, under Privacy & Security.",
	},
	{
		Name: "icloud", Title: "iCloud",
		Domains: []string{"icloud.com", "me.com", "mac.com"},
		IMAPURL: "imaps://imap.mail.me.com", SMTPURL: "smtp://smtp.mail.me.com",
		Receiver:     "icloud.com",
		PasswordHelp: "Make an app-specific password at https://account.apple.com, under Sign-In and Security.",
	},
	{
		Name: "yandex", Title: "Yandex",
		Domains: []string{"yandex.ru", "yandex.com", "yandex.by", "yandex.kz", "ya.ru"},
		IMAPURL: "imaps://imap.yandex.com", SMTPURL: "smtps://smtp.yandex.com",
		PasswordHelp: "Allow IMAP in Yandex Mail's settings, then make an app password for mail in Yandex ID, under Security.",
	},
}
