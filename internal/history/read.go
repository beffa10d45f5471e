package history

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
)

// Coverage says what a reading of the logs saw, and so how far its conclusions reach.
type Coverage struct {
	Files []string  `json:"files"`
	Lines int       `json:"lines"`
	From  time.Time `json:"from,omitzero"`
	To    time.Time `json:"to,omitzero"`
	// OldLines are of version 1.
	OldLines     int      `json:"oldLines"`
	DamagedLines int      `json:"damagedLines"`
	FirstDamage  string   `json:"firstDamage,omitempty"` // file:line
	CutShort     []string `json:"cutShort,omitempty"`    // compressed files that end too soon
}

// Notes says in words what the logs could not tell.
func (c *Coverage) Notes() []string {
	notes := []string{}
	if c.OldLines > 0 {
		notes = append(notes, fmt.Sprintf("%s of format version 1 cannot tell columns, refusing rules or tokens, nor a dry run from a real call.", Counted(c.OldLines, "line")))
	}
	if c.DamagedLines > 0 {
		notes = append(notes, fmt.Sprintf("Skipped %s, the first at %s.", Counted(c.DamagedLines, "damaged or half-written line"), c.FirstDamage))
	}
	for _, path := range c.CutShort {
		notes = append(notes, path+" is cut short, so its last lines are missing.")
	}
	return notes
}

// Span says in words how much was read.
func (c *Coverage) Span() string {
	span := Counted(c.Lines, "line") + " in " + Counted(len(c.Files), "file")
	if c.Lines == 0 {
		return span
	}
	return span + ", from " + Moment(c.From) + " to " + Moment(c.To)
}

// Logs names what to read. Lines from outside its period are passed over.
type Logs struct {
	Paths        []string
	Since, Until time.Time // zero: unbounded
}

// maxLineBytes is far above any line that the gateway writes.
const maxLineBytes = 4 << 20

type reading struct {
	Logs
	Coverage
	parser  parser
	line    Line
	visit   func(*Line) error
	sawLine bool // in the current file
}

// Read visits each line as it stands, oldest file first. The Line is valid only during the visit.
func (l Logs) Read(visit func(*Line) error) (*Coverage, error) {
	files, err := openLogs(l.Paths)
	if err != nil {
		return nil, err
	}
	defer closeLogs(files)
	r := &reading{Logs: l, visit: visit}
	text := bufio.NewReaderSize(nil, maxLineBytes)
	for _, file := range files {
		text.Reset(file.text)
		if err := r.readFile(file.path, text); err != nil {
			return nil, err
		}
	}
	return &r.Coverage, nil
}

func (r *reading) readFile(path string, text *bufio.Reader) error {
	r.Files = append(r.Files, path)
	r.sawLine = false
	for number := 1; ; number++ {
		raw, readErr := text.ReadSlice('\n')
		intact, err := r.readLine(raw)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, number, err)
		}
		if !intact {
			r.DamagedLines++
			r.FirstDamage = cmp.Or(r.FirstDamage, fmt.Sprintf("%s:%d", path, number))
		}
		switch {
		case readErr == nil:
		case readErr == bufio.ErrBufferFull:
			number-- // the rest of it comes next
		case readErr == io.EOF && number > 1 && !r.sawLine && r.DamagedLines > 0:
			return fmt.Errorf("%s holds no audit line", path)
		case readErr == io.EOF:
			return nil
		case errors.Is(readErr, io.ErrUnexpectedEOF):
			r.CutShort = append(r.CutShort, path)
			return nil
		default:
			return fmt.Errorf("%s: %w", path, readErr)
		}
	}
}

// lineStart cannot stand inside a JSON string, where quotes are escaped.
var lineStart = []byte(`{"ts":"`)

// readLine visits the audit lines in one line of text. There is usually one. But after a crash the next line follows
// a torn one directly, and copytruncate can leave zeros in front of it.
func (r *reading) readLine(raw []byte) (intact bool, err error) {
	intact = true
	const mostTries = 16 // keeps the time linear
	for range mostTries {
		raw = bytes.TrimLeft(raw, "\x00 \t\r\n")
		if len(raw) == 0 {
			return intact, nil
		}
		switch r.parser.parse(raw, &r.line) {
		case nil:
			raw = raw[len(r.line.Raw):]
			if err := r.accept(&r.line); err != nil {
				return intact, err
			}
		case errNoAuditLine: // on the console, the server's own log shares the stream
			raw = raw[len(r.line.Raw):]
		default:
			intact = false
			next := bytes.Index(raw[1:], lineStart)
			if next < 0 {
				return false, nil
			}
			raw = raw[1+next:]
		}
	}
	return false, nil
}

func (r *reading) accept(line *Line) error {
	r.sawLine = true
	if line.Version > audit.Version {
		return fmt.Errorf("the line is of format version %d; read it with a newer mcpolyglot", line.Version)
	}
	tooLate := !r.Until.IsZero() && line.Time.After(r.Until)
	if tooLate || line.Time.Before(r.Since) {
		return nil
	}
	r.Lines++
	if !line.KnowsUses() {
		r.OldLines++
	}
	if r.From.IsZero() || line.Time.Before(r.From) {
		r.From = line.Time
	}
	if line.Time.After(r.To) {
		r.To = line.Time
	}
	return r.visit(line)
}

// heldWrites is how many writes can begin before the commit of an earlier one fails.
const heldWrites = 10_000

// Calls visits each call once, in no fixed order. A write whose commit failed has two lines, and the second holds.
func (l Logs) Calls(visit func(*Line)) (*Coverage, error) {
	type writeKey struct {
		session string
		id      int
	}
	var held []Line // a ring
	places, next := map[writeKey]int{}, 0
	coverage, err := l.Read(func(line *Line) error {
		if line.WriteID == 0 {
			visit(line)
			return nil
		}
		write, key := *line, writeKey{line.Session, line.WriteID}
		write.Raw, write.Changed = nil, nil
		if place, ok := places[key]; ok && write.Decision != Allow {
			held[place] = write
			return nil
		}
		if len(held) < heldWrites {
			held = append(held, write)
		} else {
			oldest := &held[next]
			delete(places, writeKey{oldest.Session, oldest.WriteID})
			visit(oldest)
			*oldest = write
		}
		places[key] = next
		next = (next + 1) % heldWrites
		return nil
	})
	for i := range held {
		visit(&held[i])
	}
	return coverage, err
}
