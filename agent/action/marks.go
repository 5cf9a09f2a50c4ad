package action

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/workdir"
)

// InView returns the mark of what the caller has in view. Text that the call stores must keep it.
func (env Env) InView() trust.Mark {
	if env.Turn == nil {
		return trust.Own
	}
	return env.Turn.InView
}

// MarkedFolder returns the workspace's folder with its marks, which it reads unless env has them.
func (env Env) MarkedFolder(ctx context.Context) (workdir.Folder, error) {
	if env.Folder.Marks != nil {
		return env.Folder, nil
	}
	rows, err := env.DB.ListFileMarks(ctx, env.Workspace.ID, env.Person.ID)
	folder := env.Folder
	folder.Marks = make(workdir.Marks, len(rows))
	for _, row := range rows {
		folder.Marks[row.Path] = row.Named
	}
	return folder, err
}

// MarkFile must come before each write to a file of the workspace, so that what is written keeps the mark of
// what is in view, and of the text itself. isNew says that the call chooses the path too, which may be a folder's.
func (env Env) MarkFile(ctx context.Context, name string, from trust.Mark, isNew bool) error {
	mark := db.MarkFileParams{WorkspaceID: env.Workspace.ID, Path: strings.ToLower(name), WriterID: &env.Person.ID}
	if from.With(env.InView()).IsOutside() {
		mark.WriterID, mark.Named = nil, isNew
	}
	return env.DB.MarkFile(ctx, mark)
}

// MarkWrite is MarkFile for a path that the caller has chosen. If that is new, it is as much outside text as what
// is in view, with the names of its new folders.
func (env Env) MarkWrite(ctx context.Context, root workdir.Root, name string, from trust.Mark) error {
	if root.Exists(name) || !env.InView().IsOutside() {
		return env.MarkFile(ctx, name, from, false)
	}
	return env.MarkFile(ctx, root.FirstMissing(name), from, true)
}

// MarkOf returns the mark of a call's preview and result.
func MarkOf(call db.Call) trust.Mark { return trust.Of(call.Outside, call.LocalOnly) }

// addMark adds to a call's mark, which never loses anything.
func addMark(call *db.Call, mark trust.Mark) {
	mark = mark.With(MarkOf(*call))
	call.Outside, call.LocalOnly = mark.IsOutside(), mark.IsPrivate()
}

// accept turns the mark that an action has stated into the one that its call gets. It fails if the
// text is private, and the caller has no consent to read it.
func (env Env) accept(stated trust.Mark, c Capability) (trust.Mark, error) {
	mark := cmp.Or(stated, c.From, trust.Outside)
	if mark.IsPrivate() {
		return trust.Outside, env.Disclose(env.Say.Sprintf("files quoted in earlier messages"))
	}
	return mark, nil
}

// markError gives an action's error the first mark that is stated: its own, its result's or its capability's.
func markError(err error, result trust.Mark, c Capability) error {
	return cmp.Or(trust.OfError(err), result, c.From, trust.Outside).Wrap(err)
}

// disclosure is one call's record of the received files in its result.
type disclosure struct {
	// consented says that the person has allowed this call to show them to a remote model.
	consented bool
	// mark is private once the call has shown one without consent: to a local model, or to the person.
	mark trust.Mark
}

// ConsentGrant is the standing grant that lets remote models read received files and images.
const ConsentGrant = "consent"

// needsConsent turns a call into a card that asks for consent.
type needsConsent struct{ names []string }

func (e *needsConsent) Error() string {
	return "a remote model may read " + strings.Join(e.names, ", ") + " only with the user's consent"
}

// Disclose must come before the content of a received file goes into a result, from a Read's
// Apply or any Preview, which returns its error. The person is then asked, and the call made again.
func (env Env) Disclose(names ...string) error {
	if len(names) == 0 || env.consents() {
		return nil
	}
	if env.call != nil {
		env.call.mark = trust.Private
	}
	return env.DiscloseTo(env.Turn == nil || env.Turn.Local, names...)
}

// DiscloseTo is Disclose for content that the action itself shows to another model.
func (env Env) DiscloseTo(local bool, names ...string) error {
	if local || env.consents() {
		return nil
	}
	return &needsConsent{names}
}

// MayReadReceived reports whether the caller needs no consent for a received file. If it does,
// whether it is asked must not depend on what those hold.
func (env Env) MayReadReceived() bool { return env.Turn == nil || env.Turn.Local || env.consents() }

func (env Env) consents() bool {
	return env.call != nil && env.call.consented || slices.Contains(env.Policy.Grants, ConsentGrant)
}

// forCall gives one call its own record of what it discloses.
func (env Env) forCall(consented bool) Env {
	env.call = &disclosure{consented: consented, mark: trust.Own}
	return env
}
