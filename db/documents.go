package db

// Prepared is what Bridge has added to a stored message.
type Prepared struct {
	// Heard is the transcript of the sender's own speech.
	Heard string `json:"heard,omitempty"`
	// Transcripts has Heard and any forwarded speech, to be shown with the answer.
	Transcripts []string `json:"transcripts,omitempty"`
	// Saved lists the workspace paths of the attached files.
	Saved []string `json:"saved,omitempty"`
	// Missing says, for the model, what could not be fetched or heard.
	Missing []string `json:"missing,omitempty"`
	// Corrects is set once the message has been taken as a correction of a card.
	Corrects *Correction `json:"corrects,omitempty"`
}

// Correction describes the card that a message replaces.
type Correction struct {
	Revision int32 `json:"revision"`
	// Calls is what the card proposed, for the model.
	Calls string `json:"calls"`
}

// Preview is what a card shows of one call.
type Preview struct {
	Target string `json:"target,omitempty"`
	// Detail is plain text, or a unified diff if Diff is set.
	Detail string `json:"detail,omitempty"`
	Diff   bool   `json:"diff,omitempty"`
	// Undoable says that the call can be taken back.
	Undoable bool `json:"undoable,omitempty"`
}

// Sender is a person who has been let in, and the chat that they wrote in.
type Sender struct {
	Person Person
	Chat   Chat
}
