package audit

import (
	"cmp"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Entry is one audit line.
type Entry struct {
	Start                           time.Time
	Agent, Subject                  string
	Token                           *schema.Token // only its label is written
	Tool                            string        // empty for a request that was refused before it was read
	Args                            []byte        // only their hash is written
	Scopes                          []string
	Record                          connectors.Record
	Redactions                      int
	Err                             *connectors.Error
	Denied                          bool   // Err is a guard's refusal
	WriteID                         uint64 // set on the line written before a commit, and on the one that corrects it
	Replayed                        bool
	ApprovalID                      string
	Approver                        string // who decided on it
	ApproverSubject, ApproverReason string
	Remote                          string
	Count                           int // of the refused requests that one line stands for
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

// Version is the format of the lines. Those of version 1 do not state theirs.
const Version = 2

func (e *Entry) appendLine(b []byte, session, configHash string, hasher *argsHasher) []byte {
	now := time.Now()
	b = appendTimestamp(append(b, `{"ts":"`...), now)
	b = append(append(append(b, `","sessionId":"`...), session...), '"')
	b = appendText(b, `,"agentId":`, e.Agent)
	b = appendText(b, `,"subject":`, e.Subject)
	if e.Token != nil {
		b = appendQuoted(append(b, `,"tokenLabel":`...), e.Token.Label)
	}
	b = appendText(b, `,"tool":`, e.Tool)
	b = appendText(b, `,"decision":`, e.Decision())
	var message string
	if cause := cmp.Or(e.Err, e.Record.WouldRefuse); cause != nil {
		message = redact.Scrub(cause.Message)
		b = appendText(b, `,"reason":`, message)
		b = appendText(b, `,"rule":`, cause.Rule)
	}
	b = append(hasher.appendHash(append(b, `,"argsHash":"`...), e.Args), '"')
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
	b = appendUses(b, e.Record.Uses)
	if e.Err == nil {
		b = appendKeys(b, e.Record.Keys)
	}
	b = appendText(b, `,"asked":`, e.Record.Asked)
	if len(e.Record.Described) > 0 {
		b = appendList(b, `,"described":`, e.Record.Described)
	}
	b = appendText(b, `,"statement":`, redact.Shorten(e.Record.Statement, maxStatement))
	if e.WriteID > 0 {
		b = appendInt(b, `,"writeId":`, int(e.WriteID))
	}
	b = appendText(b, `,"approvalId":`, e.ApprovalID)
	b = appendText(b, `,"approver":`, e.Approver)
	b = appendText(b, `,"approverSubject":`, e.ApproverSubject)
	b = appendText(b, `,"approverReason":`, e.ApproverReason)
	b = appendFlag(b, `,"replayed":`, e.Replayed)
	b = appendFlag(b, `,"dryRun":`, e.Record.DryRun)
	b = appendFlag(b, `,"preview":`, e.Record.Preview)
	b = appendText(b, `,"remote":`, e.Remote)
	if e.Count > 0 {
		b = appendInt(b, `,"count":`, e.Count)
	}
	b = appendText(b, `,"configHash":`, configHash)
	b = appendInt(b, `,"version":`, Version)
	return append(b, "}\n"...)
}

// appendTimestamp goes through RFC 3339, the one layout that package time formats quickly.
func appendTimestamp(b []byte, t time.Time) []byte {
	b = t.UTC().AppendFormat(b, time.RFC3339)
	ms := t.Nanosecond() / 1e6
	return append(b[:len(b)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

func appendUses(b []byte, uses []connectors.Use) []byte {
	if len(uses) == 0 {
		return b
	}
	b = append(b, `,"uses":[`...)
	for i, use := range uses {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendQuoted(append(b, `{"table":`...), use.Table)
		b = appendText(b, `,"verb":`, use.Verb)
		if len(use.Read) > 0 {
			b = appendList(b, `,"read":`, use.Read)
		}
		if len(use.Written) > 0 {
			b = appendList(b, `,"written":`, use.Written)
		}
		b = appendFlag(b, `,"whole":`, use.Whole)
		b = appendFlag(b, `,"view":`, use.View)
		b = appendFlag(b, `,"part":`, use.Part)
		b = appendFlag(b, `,"implied":`, use.Implied)
		b = append(b, '}')
	}
	return append(b, ']')
}

func appendKeys(b []byte, tables []connectors.ChangedRows) []byte {
	if len(tables) == 0 {
		return b
	}
	b = append(b, `,"changed":[`...)
	for i, changed := range tables {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendQuoted(append(b, `{"table":`...), changed.Table)
		b = append(b, `,"keys":[`...)
		for j, key := range changed.Keys[:min(len(changed.Keys), connectors.MaxAuditedKeys)] {
			if j > 0 {
				b = append(b, ',')
			}
			b = append(b, key...)
		}
		b = append(b, "]}"...)
	}
	return append(b, ']')
}

func appendFlag(b []byte, key string, set bool) []byte {
	if !set {
		return b
	}
	return append(append(b, key...), "true"...)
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
