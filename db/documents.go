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
	// Notes tell the model of attachments that are not workspace files, and Calls are made
	// for them before the model is asked.
	Notes []string       `json:"notes,omitempty"`
	Calls []PreparedCall `json:"calls,omitempty"`
	// Only narrows the turn to these capabilities, and has them loaded.
	Only []string `json:"only,omitempty"`
	// Tainted marks a job's task that was written with outside text in view.
	Tainted bool `json:"tainted,omitempty"`
	// Corrects is set once the message has been taken as a correction of a card.
	Corrects *Correction `json:"corrects,omitempty"`
}

// PreparedCall is an action's id and its input, as JSON.
type PreparedCall struct {
	Action string `json:"action"`
	Input  string `json:"input"`
}

// Variables are the values for {{name}}, by name.
type Variables map[string]string

// Summary stands in for the earlier part of a dialog.
type Summary struct {
	Text string `json:"text"`
	// Outside says that what it summarises held outside text.
	Outside bool `json:"outside,omitempty"`
	// LocalOnly says that it tells of a received file that only a local model may read.
	LocalOnly bool `json:"local_only,omitempty"`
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
	// Effect is what the call does, whatever else its target holds. After an earlier call of its card
	// has changed that target, it runs only if it has an Effect, and that is still the same.
	Effect string `json:"effect,omitempty"`
	// AlwaysAsks says that this call needs a card, whatever its risk and the standing grants.
	AlwaysAsks bool `json:"guarded,omitempty"`
	// Why is an English sentence, to be translated, that says why such a call needs a card. It is the
	// action's own unless the preview sets it.
	Why string `json:"why,omitempty"`
	// MayHideDialog says that the call may put its own dialog out of reach, as by deleting it. It can be
	// undone from there all the same, so its Restore checks whose the target is.
	MayHideDialog bool `json:"strands,omitempty"`

	// The gate fills in the rest.

	Title      string `json:"title,omitempty"`
	Capability string `json:"capability,omitempty"`
	Risk       int    `json:"risk,omitempty"`
	// Cause is what has the call ask where its risk alone would not. Source is the outside text that
	// was in view then, or empty if the cause is a shared workspace or a setting.
	Cause  string `json:"cause,omitempty"`
	Source string `json:"source,omitempty"`
	// Receipt says what the call has changed.
	Receipt string `json:"receipt,omitempty"`
	// Answer is the message that a question of Bridge's own took as its answer, and made this call of.
	Answer string `json:"answer,omitempty"`
	// Sends says that the call, though it only reads, has sent a file to the chat.
	Sends bool `json:"sends,omitempty"`
	// Discloses names the received files whose content the call would show to a remote model.
	Discloses string `json:"discloses,omitempty"`
	// SavesPrivate says that the call may save something of a file that only a local model has read.
	SavesPrivate bool `json:"carries,omitempty"`
}

// Sender is a person who has been let in, and the chat that they wrote in.
type Sender struct {
	Person Person
	Chat   Chat
}
