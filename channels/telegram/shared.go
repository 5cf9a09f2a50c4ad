package telegram

import (
	"fmt"
	"strings"

	"github.com/go-telegram/bot/models"
)

// shared words a message's venue, location or contact, if it has one.
func shared(m *models.Message) string {
	switch {
	case m.Venue != nil:
		return fmt.Sprintf("Place: %s, %s, at %s", m.Venue.Title, m.Venue.Address, coordinates(m.Venue.Location))
	case m.Location != nil:
		return "Location: " + coordinates(*m.Location)
	case m.Contact != nil:
		return fmt.Sprintf("Contact: %s, phone %s", strings.TrimSpace(m.Contact.FirstName+" "+m.Contact.LastName), m.Contact.PhoneNumber)
	}
	return ""
}

func coordinates(l models.Location) string {
	return fmt.Sprintf("latitude %.6f, longitude %.6f", l.Latitude, l.Longitude)
}

// hasOthersWords reports whether a message shares names that its sender may not have written: those of a
// venue, or of any contact but themselves.
func hasOthersWords(m *models.Message, sender *models.User) bool {
	return m.Venue != nil || m.Contact != nil && m.Contact.UserID != sender.ID
}
