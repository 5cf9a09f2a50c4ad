package shell

func dropCapabilities() error { return nil }
