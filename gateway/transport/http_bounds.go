package transport

import "net/http"

const (
	mostConnections  = 4096
	streamsPerCaller = 32

	// A body or reply up to smallBytes is bounded by the number of requests alone,
	// so that callers who use up the bytes keep no ordinary call out.
	smallBytes = 16 << 10

	bodyBytesPerCaller  = 4 * maxMessageBytes
	bodyBytesInTotal    = 128 << 20
	replyBytesPerCaller = 64 << 20
	replyBytesInTotal   = 256 << 20
)

// bounds are all that callers can make the HTTP server hold.
type bounds struct {
	connections *connections
	requests    *budget // that have no complete reply yet, streams included
	streams     *budget
	bodies      *budget // in bytes
	replies     *budget // in bytes that the client has not taken yet
}

func newBounds() bounds {
	// The other file descriptors are for sources and logs.
	most := min(mostConnections, openFileLimit()*3/4)
	return bounds{
		connections: newConnections(most),
		// Some connections always have no request, so a new one can always take the place of one.
		requests: newBudget(most/4, most*7/8),
		streams:  newBudget(streamsPerCaller, most/4),
		bodies:   newBudget(bodyBytesPerCaller, bodyBytesInTotal),
		replies:  newBudget(replyBytesPerCaller, replyBytesInTotal),
	}
}

// refuseBusy closes the connection too, since keeping it would mean reading the body.
func refuseBusy(w http.ResponseWriter, what string) {
	w.Header().Set("Connection", "close")
	w.Header().Set("Retry-After", "1")
	refuse(w, http.StatusTooManyRequests, "The server holds too many "+what+" of this caller, or of all callers. Retry when some have ended.")
}

// A meteredWriter counts a large reply against its caller until the client has taken it.
type meteredWriter struct {
	http.ResponseWriter
	replies *budget
	owner   owner
}

func (m meteredWriter) Write(reply []byte) (int, error) {
	if len(reply) > smallBytes {
		m.replies.charge(m.owner, len(reply))
		defer m.replies.release(m.owner, len(reply))
	}
	return m.ResponseWriter.Write(reply)
}

// Unwrap lets an http.ResponseController flush.
func (m meteredWriter) Unwrap() http.ResponseWriter { return m.ResponseWriter }
