package mail

import "strings"

// These scripts play the ways in which large providers search.
var (
	// Outlook searches only in ASCII.
	Outlook = refusingSearches("CHARSET UTF-8", "[BADCHARSET (US-ASCII)] The specified charset is not supported.")
	// Yahoo fails a search by the headers that tie a thread together.
	Yahoo = refusingSearches(`HEADER "References"`, "UID SEARCH Server error - Please try again later")
	// Yandex finds no mail by its Message-ID.
	Yandex = Script{Alter: strings.NewReplacer(`HEADER "Message-ID"`, `HEADER "X-Absent"`).Replace}
)

func refusingSearches(with, reason string) Script {
	return Script{Answer: func(command string) string {
		if strings.HasPrefix(command, "UID SEARCH") && strings.Contains(command, with) {
			return "TAG NO " + reason
		}
		return ""
	}}
}
