// Package history reads audit logs, and says what agents did. It streams them, so its memory does not follow their length.
package history

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// Line is what the commands need of one audit line. Its slices are shared with other lines, and are only read.
type Line struct {
	// Raw and Changed are valid until the next line is read.
	Raw, Changed []byte

	Version    int
	Time       time.Time
	Session    string
	Agent      string
	HasToken   bool
	TokenLabel string
	Tool       string // empty for a request that was refused for its credentials
	Decision   string
	Code       string
	Reason     string
	Rule       string
	Tables     []string
	Uses       []connectors.Use
	Asked      string
	Described  []string
	Statement  string
	Rows       int
	WriteID    int
	Count      int // how many requests the line stands for
	Replayed   bool
	DryRun     bool
	Preview    bool
	Approver   string
	ConfigHash string
}

// The decisions of a line.
const (
	Allow = "allow"
	Deny  = "deny"
	Error = "error"
)

// SplitTool returns the source and the verb of the line's tool. A source's id may hold dots, and a verb may not.
func (l *Line) SplitTool() (source, verb string) {
	dot := strings.LastIndexByte(l.Tool, '.')
	if dot < 0 {
		return "", l.Tool
	}
	return l.Tool[:dot], l.Tool[dot+1:]
}

// KnowsUses reports whether the line's version records columns, verbs, rules, tokens and dry runs.
func (l *Line) KnowsUses() bool { return l.Version >= 2 }

// IsDecision reports whether the line is an approver's, about a request of the agent's, and so no call of a tool.
func (l *Line) IsDecision() bool {
	return l.Approver != "" && (l.Tool == "approvals.approve" || l.Tool == "approvals.deny")
}

// Used reports whether the call took up access: the policy let it through, even if it then failed. A dry run only asks.
func (l *Line) Used() bool {
	if l.Decision == Allow {
		return !l.DryRun
	}
	refused := strings.HasPrefix(l.Code, "forbidden.") || l.Code == connectors.NotFound
	return !l.DryRun && !refused && len(l.Uses) > 0
}

var errNoAuditLine = errors.New("it is JSON, but no audit line")

// parser decodes lines. A log repeats a few names and lists very often, so it decodes each of those once.
type parser struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	changed []byte
	texts   memo[string]
	lists   memo[[]string]
	uses    memo[[]connectors.Use]
	errors  memo[struct{ Code string }]
}

// Checking names for repeats would take a third of the time.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))

func (p *parser) parse(raw []byte, line *Line) error {
	*line = Line{Raw: raw, Version: 1, Count: 1}
	p.input = *bytes.NewBuffer(raw)
	p.decoder.Reset(&p.input, lenient)
	opener, err := p.decoder.ReadToken()
	if err != nil {
		return err
	}
	if opener.Kind() != '{' {
		return errors.New("it is no object")
	}
	for p.decoder.PeekKind() != '}' {
		// The decoder reads raw in place, so name outlives the next read.
		name, err := p.decoder.ReadValue()
		if err != nil {
			return err
		}
		end := p.decoder.InputOffset()
		name = raw[end-int64(len(name))+1 : end-1]
		value, err := p.decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := p.setField(line, name, value); err != nil {
			return err
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	line.Raw = raw[:p.decoder.InputOffset()]
	if line.Time.IsZero() || line.Decision == "" {
		return errNoAuditLine
	}
	return nil
}

func (p *parser) setField(line *Line, name []byte, value jsontext.Value) (err error) {
	switch string(name) {
	case "ts":
		err = line.Time.UnmarshalJSON(value)
	case "sessionId":
		line.Session, err = p.texts.decode(value)
	case "agentId":
		line.Agent, err = p.texts.decode(value)
	case "tokenLabel":
		line.HasToken = true
		line.TokenLabel, err = p.texts.decode(value)
	case "tool":
		line.Tool, err = p.texts.decode(value)
	case "decision":
		line.Decision, err = p.texts.decode(value)
	case "reason":
		line.Reason, err = unquote(value)
	case "rule":
		line.Rule, err = p.texts.decode(value)
	case "error":
		failure, failed := p.errors.decode(value)
		line.Code, err = failure.Code, failed
	case "tables":
		line.Tables, err = p.lists.decode(value)
	case "uses":
		line.Uses, err = p.uses.decode(value)
	case "changed":
		p.changed = append(p.changed[:0], value...)
		line.Changed = p.changed
	case "asked":
		line.Asked, err = p.texts.decode(value)
	case "described":
		line.Described, err = p.lists.decode(value)
	case "statement":
		line.Statement, err = unquote(value)
	case "rows":
		line.Rows, err = strconv.Atoi(string(value))
	case "writeId":
		line.WriteID, err = strconv.Atoi(string(value))
	case "count":
		line.Count, err = strconv.Atoi(string(value))
	case "version":
		line.Version, err = strconv.Atoi(string(value))
	case "replayed":
		line.Replayed = value.Kind() == 't'
	case "dryRun":
		line.DryRun = value.Kind() == 't'
	case "approver":
		line.Approver, err = p.texts.decode(value)
	case "preview":
		line.Preview = value.Kind() == 't'
	case "configHash":
		line.ConfigHash, err = p.texts.decode(value)
	}
	return err
}

// unquote decodes text that is seldom repeated.
func unquote(value jsontext.Value) (string, error) {
	var space [256]byte
	text, err := jsontext.AppendUnquote(space[:0], value)
	return string(text), err
}

// A memo remembers what recent pieces of JSON decoded to.
type memo[T any] struct {
	known map[string]T
	size  int
}

const memoBytes = 1 << 20

func (m *memo[T]) decode(value jsontext.Value) (T, error) {
	if known, ok := m.known[string(value)]; ok {
		return known, nil
	}
	var decoded T
	if err := json.Unmarshal(value, &decoded, lenient); err != nil {
		return decoded, err
	}
	if m.known == nil || m.size > memoBytes {
		m.known, m.size = map[string]T{}, 0
	}
	m.known[string(value)] = decoded
	m.size += len(value)
	return decoded, nil
}
