// Package once remembers idempotency keys, so that a repeated write happens one time.
package once

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"strconv"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/gateway/state"
)

// A key goes running → committing → done, and its owner renews a lease meanwhile. When the lease of a
// running key ends, another process takes the key over: the first can no longer reach committing, so
// it cannot commit. When the lease of a committing key ends, nobody knows what happened.
//
// The names of the records, their fields and these stages are a stored format.
const (
	running    = "running"
	committing = "committing"
	done       = "done"
	unknown    = "unknown"

	lease        = 3 * time.Second
	pollInterval = 10 * time.Millisecond
)

// Write is a write that must happen at most once.
type Write struct {
	Key         [32]byte // a hash of the caller, the source and the caller's key
	Fingerprint [32]byte // of the arguments
	Window      time.Duration
}

// Reply is what the first call answered.
type Reply struct {
	Payload string
	Failed  bool
	// Policy and Attributes are digests of those that it was made under. They are empty in a record of the first release.
	Policy, Attributes string
}

var (
	// ErrReused says that the key belongs to a write with other arguments.
	ErrReused = connectors.Errorf(connectors.InvalidArgument,
		"This idempotencyKey was already used with different arguments. Use a new key for a new write.")
	// ErrUnknown says that the key's first call ended while it committed.
	ErrUnknown = connectors.Errorf(connectors.OutcomeUnknown,
		"The first call with this idempotencyKey was cut off while it committed. Read the data to see whether it took effect, and use a new key if it did not.")

	errTakenOver = errors.New("the lease on an idempotency key ended while its write ran")
)

// A Claim is the right to run a write. It ends with one of Done, Free and Unknown.
type Claim struct {
	records    state.Records
	key, owner string
	ended      chan struct{}
}

// Take returns either the right to run the write, or the first call's reply. It waits while that call runs.
func Take(ctx context.Context, records state.Records, write Write) (*Claim, *Reply, error) {
	c := &Claim{records: records, key: "once:" + hex.EncodeToString(write.Key[:]), owner: rand.Text(), ended: make(chan struct{})}
	for {
		held, err := c.take(write)
		if err != nil {
			return nil, nil, err
		}
		stage := held.Fields["state"]
		switch {
		case held.Fields["owner"] == c.owner:
			contain.Go(c.renew)
			return c, nil, nil
		case held.Fields["fingerprint"] != string(write.Fingerprint[:]):
			return nil, nil, ErrReused
		case stage == done:
			fields := held.Fields
			return nil, &Reply{Payload: fields["payload"], Failed: fields["failed"] == "true", Policy: fields["policy"], Attributes: fields["attributes"]}, nil
		case stage == unknown, stage == committing && lapsed(held):
			return nil, nil, ErrUnknown
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

// take takes the key if it is free, and returns its record either way.
func (c *Claim) take(write Write) (held *state.Record, err error) {
	err = c.records.Update(c.key, func(record *state.Record) bool {
		held = record
		abandoned := record.Fields["state"] == running && lapsed(record)
		if len(record.Fields) > 0 && !abandoned {
			return false
		}
		record.Fields = map[string]string{
			"owner": c.owner, "state": running, "fingerprint": string(write.Fingerprint[:]), "expires": millis(record.Now.Add(write.Window)),
		}
		extend(record)
		return true
	})
	return held, err
}

// extend renews the lease, and keeps the record for the key's window or the lease, whichever ends later.
func extend(record *state.Record) {
	until := record.Now.Add(lease)
	record.Fields["until"] = millis(until)
	record.Expires = timeOf(record.Fields["expires"])
	if record.Fields["state"] != done && record.Expires.Before(until) {
		record.Expires = until
	}
}

func lapsed(record *state.Record) bool { return timeOf(record.Fields["until"]).Before(record.Now) }

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// timeOf reads a float, since Lua may have written the number with an exponent.
func timeOf(millis string) time.Time {
	n, _ := strconv.ParseFloat(millis, 64)
	return time.UnixMilli(int64(n))
}

// edit changes the key's record, unless the key has been taken over.
func (c *Claim) edit(change func(fields map[string]string)) error {
	var mine bool
	err := c.records.Update(c.key, func(record *state.Record) bool {
		mine = record.Fields["owner"] == c.owner
		if mine {
			change(record.Fields)
		}
		if mine && len(record.Fields) > 0 {
			extend(record)
		}
		return mine
	})
	if err == nil && !mine {
		return errTakenOver
	}
	return err
}

func (c *Claim) renew() {
	for tick := time.Tick(lease / 3); ; {
		select {
		case <-tick:
			c.edit(func(map[string]string) {}) // if the lease is lost, Committing says so
		case <-c.ended:
			return
		}
	}
}

// Committing fails unless the claim still holds. After it, nobody else can take the key over.
func (c *Claim) Committing() error {
	return c.edit(func(fields map[string]string) { fields["state"] = committing })
}

// Done keeps the reply for the calls that repeat the write.
func (c *Claim) Done(reply Reply) error {
	close(c.ended)
	return c.edit(func(fields map[string]string) {
		fields["state"], fields["payload"], fields["failed"] = done, reply.Payload, strconv.FormatBool(reply.Failed)
		fields["policy"], fields["attributes"] = reply.Policy, reply.Attributes
	})
}

// Free gives the key back, after a write that surely did not happen.
func (c *Claim) Free() error {
	close(c.ended)
	return c.edit(func(fields map[string]string) { clear(fields) })
}

// Unknown keeps the key from being used again, after a write that may have happened.
func (c *Claim) Unknown() error {
	close(c.ended)
	return c.edit(func(fields map[string]string) { fields["state"] = unknown })
}
