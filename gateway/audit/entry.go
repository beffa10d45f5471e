package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
)

// Entry is one audit line.
type Entry struct {
	Start          time.Time
	Agent, Subject string
	Tool           string // empty for a request that was refused before it was read
	Args           []byte // only their hash is written
	Scopes         []string
	Record         connectors.Record
	Redactions     int
	Err            *connectors.Error
	Denied         bool   // Err is a guard's refusal
	WriteID        uint64 // set on the line written before a commit, and on the one that corrects it
	Replayed       bool
	Remote         string
	Count          int // of the refused requests that one line stands for
}

// Decision is allow, deny or error.
func (e *Entry) Decision() string {
	switch {
	case e.Err == nil:
		return "allow"
	case e.Denied:
		return "deny"
	}
	return "error"
}

const maxStatement = 4000

func (e *Entry) appendLine(b []byte, session, configHash string) []byte {
	now := time.Now()
	b = appendTimestamp(append(b, `{"ts":"`...), now)
	b = append(append(append(b, `","sessionId":"`...), session...), '"')
	b = appendText(b, `,"agentId":`, e.Agent)
	b = appendText(b, `,"subject":`, e.Subject)
	b = appendText(b, `,"tool":`, e.Tool)
	b = appendText(b, `,"decision":`, e.Decision())
	var message string
	if e.Err != nil {
		message = redact.Scrub(e.Err.Message)
		b = appendText(b, `,"reason":`, message)
	}
	b = append(appendArgsHash(append(b, `,"argsHash":"`...), e.Args), '"')
	b = appendList(b, `,"scopes":`, e.Scopes)
	b = appendInt(b, `,"durationMs":`, int(now.Sub(e.Start).Milliseconds()))
	if e.Err == nil && e.Record.HasRows {
		b = appendInt(b, `,"rows":`, e.Record.Rows)
	}
	if e.Record.Capped {
		b = strconv.AppendBool(append(b, `,"truncated":`...), e.Record.Truncated)
	}
	if e.Err == nil {
		b = appendInt(b, `,"redactionsApplied":`, e.Redactions)
	} else {
		b = appendQuoted(append(b, `,"error":{"code":`...), e.Err.Code)
		b = append(appendQuoted(append(b, `,"message":`...), message), '}')
	}
	if len(e.Record.Tables) > 0 {
		b = appendList(b, `,"tables":`, e.Record.Tables)
	}
	b = appendText(b, `,"statement":`, redact.Shorten(e.Record.Statement, maxStatement))
	if e.WriteID > 0 {
		b = appendInt(b, `,"writeId":`, int(e.WriteID))
	}
	if e.Replayed {
		b = append(b, `,"replayed":true`...)
	}
	b = appendText(b, `,"remote":`, e.Remote)
	if e.Count > 0 {
		b = appendInt(b, `,"count":`, e.Count)
	}
	b = appendText(b, `,"configHash":`, configHash)
	return append(b, "}\n"...)
}

// appendTimestamp goes through RFC 3339, the one layout that package time formats quickly.
func appendTimestamp(b []byte, t time.Time) []byte {
	b = t.UTC().AppendFormat(b, time.RFC3339)
	ms := t.Nanosecond() / 1e6
	return append(b[:len(b)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

// asJavaScript spells strings and numbers as JSON.stringify does.
var asJavaScript = []jsontext.Options{
	jsontext.CanonicalizeRawInts(true), jsontext.CanonicalizeRawFloats(true),
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
}

func appendArgsHash(b, args []byte) []byte {
	if len(args) == 0 || string(args) == "null" {
		args = []byte("{}")
	}
	// Arguments that are not JSON are appended, and so hashed, as they came.
	compact, _ := jsontext.AppendFormat(b, args, asJavaScript...)
	sum := sha256.Sum256(compact[len(b):])
	return hex.AppendEncode(compact[:len(b)], sum[:8])
}

func appendQuoted(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // invalid UTF-8 becomes U+FFFD
	return b
}

func appendText(b []byte, key, text string) []byte {
	if text == "" {
		return b
	}
	return appendQuoted(append(b, key...), text)
}

func appendInt(b []byte, key string, n int) []byte {
	return strconv.AppendInt(append(b, key...), int64(n), 10)
}

func appendList(b []byte, key string, items []string) []byte {
	b = append(append(b, key...), '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendQuoted(b, item)
	}
	return append(b, ']')
}
