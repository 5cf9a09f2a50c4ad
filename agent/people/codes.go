package people

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"bridge/db"
	"bridge/db/workspacestore"
)

const (
	// maxAttempts is how many codes one identity may try in an hour.
	maxAttempts = 5
	linkLength  = 10
	linkLife    = 10 * time.Minute
)

// PairingCode returns a code that makes whoever sends it, within a day, the owner.
func PairingCode(ctx context.Context, q *db.Queries) (string, error) {
	owner, err := q.GetOwner(ctx)
	if err != nil {
		return "", err
	}
	return newCode(ctx, q, &owner.ID, 20, 24*time.Hour)
}

// LinkCode returns a code, short enough to type, that joins an identity to a person within ten
// minutes.
func LinkCode(ctx context.Context, q *db.Queries, person int64) (string, error) {
	return newCode(ctx, q, &person, linkLength, linkLife)
}

// InviteCode returns a code that makes whoever sends it, within a day, a member.
func InviteCode(ctx context.Context, q *db.Queries) (string, error) {
	return newCode(ctx, q, nil, 20, 24*time.Hour)
}

func newCode(ctx context.Context, q *db.Queries, person *int64, length int, life time.Duration) (string, error) {
	code := rand.Text()[:length]
	return code, q.CreateCode(ctx, hash(code), person, time.Now().Add(life))
}

// hash forgives what typing does to a code. Its alphabet has no 0, 1 or 8.
func hash(typed string) []byte {
	word, _, _ := strings.Cut(strings.Join(strings.Fields(typed), " "), " ")
	word = strings.NewReplacer("0", "O", "1", "I", "8", "B", ".", "", "`", "").Replace(strings.ToUpper(word))
	sum := sha256.Sum256([]byte(word))
	return sum[:]
}

// Redemption is what came of a code.
type Redemption struct {
	Outcome Outcome
	// With Unconfirmed, Issuer is who asked for the code, and Code confirms it.
	Issuer int64
	Code   string
}

// Outcome is the kind of a Redemption.
type Outcome int

// The outcomes.
const (
	Invalid Outcome = iota
	TooManyAttempts
	// Needless is a code that would change nothing for its sender. It stays valid.
	Needless
	// Unconfirmed is a member's code, sent by someone who has data of their own. They may have
	// been talked into sending it, so they must first see whom it joins them to.
	Unconfirmed
	Joined
)

// Redeem uses a code for an identity. If both the identity and the code have a person, the two
// become one, with all their data.
func Redeem(ctx context.Context, tx *db.Tx, channel, sender, code string) (r Redemption, err error) {
	owner, err := tx.LockOwner(ctx)
	if err != nil {
		return r, err
	}
	if attempts, err := tx.CountCodeAttempt(ctx, channel, sender); err != nil || attempts > maxAttempts {
		return Redemption{Outcome: TooManyAttempts}, err
	}
	// A confirming code is stored so that it works for this identity alone.
	bound := func(code string) []byte { return slices.Concat(hash(code), []byte(channel+" "+sender)) }
	found, err := tx.FindCode(ctx, [][]byte{hash(code), bound(code)})
	if db.Missing(err) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	identity, err := tx.GetIdentity(ctx, channel, sender)
	if err != nil && !db.Missing(err) {
		return r, err
	}
	known, target := err == nil, found.PersonID
	active := known && identity.State == db.IdentityStateActive
	switch {
	case active && (target == nil || *target == identity.PersonID):
		return Redemption{Outcome: Needless}, nil
	case active && *target != owner.ID && !bytes.Equal(found.Hash, bound(code)):
		r = Redemption{Outcome: Unconfirmed, Issuer: *target, Code: rand.Text()[:linkLength]}
		return r, tx.CreateCode(ctx, bound(r.Code), target, time.Now().Add(linkLife))
	case known && !active && target != nil && *target != owner.ID && *target != identity.PersonID:
		return r, nil // a member cannot let back in someone whom the owner has shut out
	case known && !active && target == nil && identity.PersonID == owner.ID:
		return r, nil // an invitation makes a member, and this identity's chats are the owner's
	}
	if !known {
		identity = db.Identity{Channel: channel, Sender: sender}
	}
	if err := tx.UseCode(ctx, found.Hash, channel, sender); err != nil {
		return Redemption{Outcome: Joined}, err
	}
	return Redemption{Outcome: Joined}, join(ctx, tx, identity, target, owner.ID)
}

// join lets an identity in: as the target person, or without one as a member.
func join(ctx context.Context, tx *db.Tx, identity db.Identity, target *int64, owner int64) (err error) {
	if identity.State != db.IdentityStateActive {
		identity.Origin, identity.State = db.IdentityOriginLink, db.IdentityStateActive
	}
	switch {
	case target != nil:
		identity.PersonID, err = merge(ctx, tx, *target, cmp.Or(identity.PersonID, *target), owner)
	case identity.PersonID == 0:
		identity.PersonID, err = tx.CreateMember(ctx)
	}
	if target == nil {
		identity.Origin = db.IdentityOriginInvite
	}
	if err != nil {
		return err
	}
	return save(ctx, tx.Queries, identity)
}

// merge makes one person of two, and returns them: the owner, if either is.
func merge(ctx context.Context, tx *db.Tx, kept, merged, owner int64) (int64, error) {
	if merged == owner {
		kept, merged = merged, kept
	}
	if kept == merged {
		return kept, nil
	}
	// An account that has done nothing yet would be left in an empty workspace, also named main.
	home, err := workspacestore.OfPerson(ctx, tx.Queries, db.Person{ID: kept, IsOwner: kept == owner})
	if err != nil {
		return 0, err
	}
	if err := tx.LeaveUnusedWorkspace(ctx, home, merged); err != nil {
		return kept, err
	}
	return kept, tx.MergePeople(ctx, kept, merged)
}
