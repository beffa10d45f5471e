// Package allowance counts the rows that a caller has changed in the last hour.
package allowance

import (
	"strconv"
	"time"

	"github.com/mcpolyglot/mcpolyglot/gateway/state"
)

// Allowance is one caller's on one source. Its record has a field for each minute in which rows were changed.
// Those count until an hour after that minute's end, so no span of an hour holds more than the limit.
// It counts what was spent and not what is left, so a changed limit holds at once.
type Allowance struct {
	Records state.Records
	Caller  string
	Limit   int64
}

const counted = time.Hour + time.Minute

func (a Allowance) key() string { return "allowance:" + a.Caller }

// Receipt says what was spent, in case it must be given back.
type Receipt struct {
	Allowance
	minute string
	rows   int64
}

// Covers reports whether that many rows could be spent now.
func (a Allowance) Covers(rows int64) (bool, error) {
	record, err := state.Read(a.Records, a.key())
	return spent(&record)+rows <= a.Limit, err
}

// Spend takes all of the rows or none. It returns nil when they do not fit.
func (a Allowance) Spend(rows int64) (*Receipt, error) {
	var receipt *Receipt
	err := a.Records.Update(a.key(), func(record *state.Record) bool {
		receipt = nil
		if spent(record)+rows > a.Limit {
			return false
		}
		receipt = &Receipt{a, strconv.FormatInt(record.Now.Truncate(time.Minute).Unix(), 10), rows}
		add(record, receipt.minute, rows)
		record.Expires = record.Now.Add(counted)
		return true
	})
	return receipt, err
}

// Refund gives back the rows of a write that surely did not happen.
func (r *Receipt) Refund() error {
	return r.Records.Update(r.key(), func(record *state.Record) bool {
		if number(record.Fields[r.minute]) < r.rows {
			return false
		}
		add(record, r.minute, -r.rows)
		return true
	})
}

// spent adds up the minutes that still count, and drops the others.
func spent(record *state.Record) (total int64) {
	for minute, rows := range record.Fields {
		if record.Now.Sub(time.Unix(number(minute), 0)) >= counted {
			delete(record.Fields, minute)
		} else {
			total += number(rows)
		}
	}
	return total
}

func add(record *state.Record, minute string, rows int64) {
	record.Fields[minute] = strconv.FormatInt(number(record.Fields[minute])+rows, 10)
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
