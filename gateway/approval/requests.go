package approval

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/state"
)

// MostOpen is how many open requests one caller may have on a source.
const MostOpen = 10

// Remembered is how long after its end a request is kept, so that a repeat learns what became of it.
const Remembered = 24 * time.Hour

// Each request has two records. A third, for each caller, has a field for each request that may be open.
const (
	requestPrefix = "approval:"
	changesPrefix = "approval-changes:"
	callerPrefix  = "approvals-of:"
	jsonField     = "json"
)

var (
	// ErrNotFound says that no request has the id.
	ErrNotFound = errors.New("there is no such request")
	// ErrTooMany says that the caller already has MostOpen requests.
	ErrTooMany = errors.New("too many open requests")
)

// StatusError says that a request is not at the stage that a step needs.
type StatusError struct{ *Request }

func (e StatusError) Error() string { return fmt.Sprintf("the request is %s", e.Status) }

// Requests are those of one gateway, with all of its replicas.
type Requests struct{ Records state.Records }

// File stores a new request, and gives it its id and times. If the caller has an open one
// for the same call and rows, that one is returned instead, and isNew is false.
func (r Requests) File(request Request, changes []connectors.Change, lifetime time.Duration) (filed *Request, isNew bool, err error) {
	index, err := state.Read(r.Records, callerPrefix+request.Binding.Caller)
	if err != nil {
		return nil, false, err
	}
	var closed []string
	for id := range index.Fields {
		earlier, err := r.Get(id)
		switch {
		case errors.Is(err, ErrNotFound), err == nil && !earlier.Status.Open():
			closed = append(closed, id)
		case err != nil:
			return nil, false, err
		case earlier.Binding == request.Binding:
			return earlier, false, nil
		}
	}
	if len(index.Fields)-len(closed) >= MostOpen {
		return nil, false, ErrTooMany
	}

	request.ID, request.Status = strings.ToLower(rand.Text()[:20]), Pending
	request.Created, request.Expires = index.Now.UTC(), index.Now.UTC().Add(lifetime)
	// The request is stored before it is counted, since others take an id that leads nowhere for a closed one.
	err = r.store(&request, changes)
	if err == nil {
		err = r.count(&request, closed)
	}
	if err != nil {
		r.remove(request.ID)
		return nil, false, err
	}
	return &request, true, nil
}

func (r Requests) store(request *Request, changes []connectors.Change) error {
	if err := state.Put(r.Records, changesPrefix+request.ID, encode(changes), request.Expires); err != nil {
		return err
	}
	return state.Put(r.Records, requestPrefix+request.ID, encode(request), request.Expires.Add(Remembered))
}

// remove leaves what it cannot remove to expire.
func (r Requests) remove(id string) {
	state.Put(r.Records, requestPrefix+id, nil, time.Time{})
	state.Put(r.Records, changesPrefix+id, nil, time.Time{})
}

// count enters a request among its caller's, if there is room once the closed ones are dropped.
func (r Requests) count(request *Request, closed []string) error {
	var fits bool
	err := r.Records.Update(callerPrefix+request.Binding.Caller, func(index *state.Record) bool {
		maps.DeleteFunc(index.Fields, func(id, _ string) bool { return slices.Contains(closed, id) })
		index.Fields[request.ID] = ""
		if index.Expires.Before(request.Expires) {
			index.Expires = request.Expires
		}
		fits = len(index.Fields) <= MostOpen
		return fits
	})
	if err == nil && !fits {
		return ErrTooMany
	}
	return err
}

// encode cannot fail on our own types, once text that is not UTF-8 is allowed.
func encode(value any) map[string]string {
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return map[string]string{jsonField: string(text)}
}

func decode(record *state.Record) (*Request, error) {
	if len(record.Fields) == 0 {
		return nil, ErrNotFound
	}
	request := new(Request)
	if err := json.Unmarshal([]byte(record.Fields[jsonField]), request); err != nil {
		return nil, err
	}
	if request.Status.Open() && !record.Now.Before(request.Expires) {
		request.Status = Expired
	}
	return request, nil
}

// Get returns a request as it stands now.
func (r Requests) Get(id string) (*Request, error) {
	record, err := state.Read(r.Records, requestPrefix+id)
	if err != nil {
		return nil, err
	}
	return decode(&record)
}

// Details adds a request's changes to it.
func (r Requests) Details(request *Request) (*Details, error) {
	details := &Details{Summary: request.Summary}
	record, err := state.Read(r.Records, changesPrefix+request.ID)
	if err != nil || len(record.Fields) == 0 {
		return details, err
	}
	if err := json.Unmarshal([]byte(record.Fields[jsonField]), &details.Changes); err != nil {
		return details, err
	}
	for i := range details.Changes {
		bringChangesForward(&details.Changes[i])
	}
	return details, nil
}

// Pending returns the requests that wait for a decision, oldest first.
func (r Requests) Pending() ([]*Request, error) {
	keys, err := r.Records.Keys(changesPrefix) // which end with their request's time
	if err != nil {
		return nil, err
	}
	var pending []*Request
	for _, key := range keys {
		request, err := r.Get(strings.TrimPrefix(key, changesPrefix))
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if err == nil && request.Status == Pending {
			pending = append(pending, request)
		}
	}
	slices.SortFunc(pending, func(a, b *Request) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return pending, nil
}

// Decide approves or denies a pending request. Of two who decide at once, one gets a StatusError.
func (r Requests) Decide(id string, decision Decision, credential string) error {
	return r.advance(id, Pending, func(request *Request) { request.Decision, request.Credential = decision, credential })
}

// Close ends an approved request as Used or Stale. It succeeds only once, which is what lets a write commit.
func (r Requests) Close(id string, end Status) error {
	return r.advance(id, Approved, func(request *Request) { request.Status = end })
}

// Reopen takes back the use of a request whose write then surely did not commit.
func (r Requests) Reopen(id string) error {
	return r.advance(id, Used, func(request *Request) { request.Status = Approved })
}

func (r Requests) advance(id string, from Status, change func(*Request)) error {
	var refusal error
	err := r.Records.Update(requestPrefix+id, func(record *state.Record) bool {
		var request *Request
		if request, refusal = decode(record); refusal != nil {
			return false
		}
		if request.Status != from {
			refusal = StatusError{request}
			return false
		}
		change(request)
		record.Fields = encode(request)
		return true
	})
	return cmp.Or(err, refusal)
}
