package email

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-msgauth/dkim"
	"golang.org/x/net/publicsuffix"

	"bridge/internal/mailio"
)

// maxSignatures bounds the work that one mail can cause.
const maxSignatures = 8

// signature is what a DKIM-Signature header claims, before it is verified.
type signature struct {
	// key is the DNS name of its public key.
	key    string
	fields []string
	// partial says that it signs only the start of the body, so anyone can add to that.
	partial bool
}

// alignedSignatures returns the signatures that claim to be by a domain's owner.
func alignedSignatures(header mailio.Header, domain string) []signature {
	var found []signature
	for _, value := range header.All("DKIM-Signature") {
		tags := map[string]string{}
		for tag := range strings.SplitSeq(strings.Join(strings.Fields(strings.ToLower(value)), ""), ";") {
			name, value, _ := strings.Cut(tag, "=")
			tags[name] = value
		}
		if aligned(tags["d"], domain) {
			found = append(found, signature{tags["s"] + "._domainkey." + tags["d"], strings.Split(tags["h"], ":"), tags["l"] != ""})
		}
	}
	return found
}

// aligned reports whether two domains have one owner, by DMARC's relaxed rule.
func aligned(a, b string) bool {
	ownerA, errA := publicsuffix.EffectiveTLDPlusOne(a)
	ownerB, errB := publicsuffix.EffectiveTLDPlusOne(b)
	return a == b || errA == nil && errB == nil && ownerA == ownerB
}

// verify reports whether the sender's domain signed the whole mail, addressed to Bridge.
func (in incomingMail) verify(raw io.Reader, keys keySet) bool {
	checks, err := dkim.VerifyWithOptions(raw, &dkim.VerifyOptions{
		MaxVerifications: maxSignatures,
		LookupTXT:        func(name string) ([]string, error) { return keys.records[strings.ToLower(name)], nil },
	})
	if err != nil && !errors.Is(err, dkim.ErrTooManySignatures) {
		return false
	}
	return slices.ContainsFunc(checks, func(check *dkim.Verification) bool {
		// A forged signature beside a real one must not change what the mail's key is made of.
		fixesKey := lists(check.HeaderKeys, parentField) != in.parentUnsigned
		return check.Err == nil && aligned(strings.ToLower(check.Domain), mailio.DomainOf(in.from.ID)) &&
			in.isCoveredBy(check.HeaderKeys) && fixesKey
	})
}

// keySet is the DKIM keys for one mail.
type keySet struct {
	records map[string][]string
	// incomplete says that DNS has neither given nor denied one of them.
	incomplete bool
}

// keyCache looks up DKIM keys in the background, so that slow DNS holds up one mail briefly
// and the mails behind it not at all.
type keyCache struct {
	lookup func(ctx context.Context, name string) ([]string, error)

	mu      sync.Mutex
	queries map[string]*query
}

type query struct {
	started time.Time
	done    chan struct{}
	// These are set when done is closed.
	records []string
	failed  bool
	expires time.Time
}

const (
	queryTimeout = 20 * time.Second
	// keyWait is how long the inbox stands still for an answer, and strangerKeyWait the same
	// for a stranger's mail. After that, the mail is held.
	keyWait         = time.Second
	strangerKeyWait = 100 * time.Millisecond
	// An answer is kept until any held mail has come back for it.
	answerLife  = 2 * time.Minute
	failureLife = 200 * time.Millisecond
)

func (k *keyCache) fetch(ctx context.Context, in incomingMail) keySet {
	queries := map[string]*query{}
	for _, s := range in.signatures[:min(len(in.signatures), maxSignatures)] {
		queries[s.key] = k.ask(ctx, s.key)
	}
	wait := strangerKeyWait
	if in.letIn {
		wait = keyWait
	}
	keys := keySet{records: map[string][]string{}}
	for name, q := range queries {
		select {
		case <-q.done:
		case <-time.After(time.Until(q.started.Add(wait))):
		}
		if !q.isDone() || q.failed {
			keys.incomplete = true
		} else if len(q.records) > 0 {
			keys.records[name] = q.records
		}
	}
	return keys
}

func (k *keyCache) ask(ctx context.Context, name string) *query {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.queries, func(_ string, q *query) bool { return q.isDone() && time.Now().After(q.expires) })
	if q := k.queries[name]; q != nil {
		return q
	}
	q := &query{started: time.Now(), done: make(chan struct{})}
	k.queries[name] = q
	go func() {
		defer close(q.done)
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		// The final dot keeps the resolver from trying this machine's search domains.
		records, err := k.lookup(ctx, name+".")
		answer, _ := errors.AsType[*net.DNSError](err)
		q.records, q.expires = records, time.Now().Add(answerLife)
		if err != nil && (answer == nil || !answer.IsNotFound) {
			// The longer a failure took, the longer nobody waits for it again.
			q.failed, q.expires = true, time.Now().Add(failureLife+time.Since(q.started))
		}
	}()
	return q
}

func (q *query) isDone() bool {
	select {
	case <-q.done:
		return true
	default:
		return false
	}
}
