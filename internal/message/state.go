package message

// State is the state of a channel's connection. Retrying is a temporary fault, and Stopped is one that the owner has to fix.
type State string

// The states of a connection.
const (
	Connecting State = "connecting"
	Connected  State = "connected"
	Retrying   State = "retrying"
	Stopped    State = "stopped"
)
