package shell

func dropCapabilities() error { return nil }

func canWithholdNetwork() bool { return false }

func withholdNetwork(bool) error { return nil }
