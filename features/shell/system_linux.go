package shell

import (
	"errors"

	"golang.org/x/sys/unix"
)

// dropCapabilities takes from root the powers that get round Landlock, such as making a device file.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	)
}
