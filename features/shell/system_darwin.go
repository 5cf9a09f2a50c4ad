package shell

import "github.com/landlock-lsm/go-landlock/landlock"

func restrictThread([]landlock.Rule) error { return nil }

func canWithholdNetwork() bool { return false }

func withholdNetwork(bool) error { return nil }
