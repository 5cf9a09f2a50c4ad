package config

import "bridge/internal/text"

// SwitchedOff is the error that tells how to switch on the part that the setting key controls.
func SwitchedOff(key string) error {
	return text.Errorf("it is switched off; set %s to true in bridge.toml, and restart Bridge", key)
}
