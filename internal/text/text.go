// Package text is the one catalogue of what Bridge says to people. A message's key is its
// English wording.
package text

import (
	"strings"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/message/catalog"
)

// Printer words messages in one language.
type Printer = message.Printer

var messages = newCatalogue()

// singulars gives the wording for one of each message whose first argument is a count.
var singulars = map[string]string{
	"%d cards are waiting.":                 "1 card is waiting.",
	"%d replies could not be delivered: %s": "1 reply could not be delivered: %[2]s",
}

func newCatalogue() *catalog.Builder {
	b := catalog.NewBuilder(catalog.Fallback(language.English))
	for key, one := range singulars {
		if err := b.Set(language.English, key, plural.Selectf(1, "%d", plural.One, one, plural.Other, key)); err != nil {
			panic(err)
		}
	}
	return b
}

// For returns the printer for the catalogue's language that is closest to a BCP 47 tag,
// which may be empty.
func For(tag string) *Printer {
	_, closest := language.MatchStrings(matcher, tag)
	return message.NewPrinter(languages[closest], message.Catalog(messages))
}

var (
	languages = messages.Languages()
	matcher   = messages.Matcher()
)

// Label words a name that has no arguments, and may not be in the catalogue.
func Label(say *Printer, name string) string {
	return say.Sprintf(message.Key(name, strings.ReplaceAll(name, "%", "%%")))
}
