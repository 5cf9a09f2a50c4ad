package message

// State is that of a channel's connection. It tells a passing fault from one that needs the owner.
type State string

// The states of a connection.
const (
	Connecting State = "connecting"
	Connected  State = "connected"
	Retrying   State = "retrying"
	Stopped    State = "stopped"
)
