package people

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"time"

	"bridge/db"
)

// maxAttempts is how many codes one identity may try in an hour.
const maxAttempts = 5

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
	return newCode(ctx, q, &person, 10, 10*time.Minute)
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
type Redemption int

// The outcomes of Redeem.
const (
	Invalid Redemption = iota
	TooManyAttempts
	// Needless is a code that would change nothing for its sender. It stays valid.
	Needless
	Joined
)

// Redeem uses a code for an identity. If both the identity and the code have a person, the two
// become one, with all their data.
func Redeem(ctx context.Context, tx *db.Tx, channel, sender, code string) (Redemption, error) {
	owner, err := tx.LockOwner(ctx)
	if err != nil {
		return Invalid, err
	}
	if attempts, err := tx.CountCodeAttempt(ctx, channel, sender); err != nil || attempts > maxAttempts {
		return TooManyAttempts, err
	}
	target, err := tx.FindCode(ctx, hash(code))
	if db.Missing(err) {
		return Invalid, nil
	} else if err != nil {
		return Invalid, err
	}
	identity, err := tx.GetIdentity(ctx, channel, sender)
	known := err == nil
	active := known && identity.State == db.IdentityStateActive
	switch {
	case err != nil && !db.Missing(err):
		return Invalid, err
	case active && (target == nil || *target == identity.PersonID):
		return Needless, nil
	case known && !active && target != nil && *target != owner.ID && *target != identity.PersonID:
		// A member cannot let back in someone whom the owner has shut out.
		return Invalid, nil
	case known && !active && target == nil && identity.PersonID == owner.ID:
		// An invitation makes a member, and this identity's chats are the owner's.
		return Invalid, nil
	}
	joined := db.Identity{Channel: channel, Sender: sender, Origin: db.IdentityOriginLink, State: db.IdentityStateActive}
	if active {
		joined.Origin = identity.Origin
	} else if target == nil {
		joined.Origin = db.IdentityOriginInvite
	}
	switch {
	case known && target != nil:
		joined.PersonID, err = merge(ctx, tx, *target, identity.PersonID, owner.ID)
	case known:
		joined.PersonID, err = identity.PersonID, nil
	case target != nil:
		joined.PersonID, err = *target, nil
	default:
		joined.PersonID, err = tx.CreateMember(ctx)
	}
	if err != nil {
		return Invalid, err
	}
	if err := tx.UseCode(ctx, hash(code), channel, sender); err != nil {
		return Invalid, err
	}
	return Joined, save(ctx, tx.Queries, joined)
}

// merge makes one person of two, and returns them: the owner, if either is.
func merge(ctx context.Context, tx *db.Tx, kept, merged, owner int64) (int64, error) {
	if merged == owner {
		kept, merged = merged, kept
	}
	if kept == merged {
		return kept, nil
	}
	return kept, tx.MergePeople(ctx, kept, merged)
}
