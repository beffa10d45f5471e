package mysql

import (
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// When summer time ends the clock shows one hour twice, and the protocol has only the clock.

// resolved is a TIMESTAMP that is spelled in UTC already.
type resolved []byte

// resolve takes the epochs off the end of a row, and puts each instant in place of the output that it belongs to.
func (z zone) resolve(row []driver.Value, outputs []int) []driver.Value {
	shown, epochs := row[:len(row)-len(outputs)], row[len(row)-len(outputs):]
	for i, output := range outputs {
		wall, _ := shown[output].([]byte)
		instant := time.Unix(wholeSeconds(epochs[i]), 0).UTC()
		if fraction, agrees := strings.CutPrefix(string(wall), z.wallClockAt(instant)); agrees {
			shown[output] = resolved(instant.Format(isoSeconds) + fraction + "Z")
		}
	}
	return shown
}

// keepInstants has MySQL copy a TIMESTAMP as it is when it stores a stand-in's rows. By default it checks the date,
// and so goes by the clock. The setting changes nothing else in a read. MariaDB needs none.
func (c *conn) keepInstants() (restore func(), err error) {
	const setting = "explicit_defaults_for_timestamp"
	if c.mariaDB {
		return func() {}, nil
	}
	before, err := c.rows("SELECT @@" + setting + "; SET SESSION " + setting + " = 0")
	if err != nil {
		return nil, err
	}
	return func() {
		if !c.broken && c.socket.allowance > 0 {
			_, err := c.rows("SET SESSION " + setting + " = " + before[0][0])
			c.broken = err != nil
		}
	}, nil
}

// wholeSeconds reads an epoch, which is a decimal if its column has fractions.
func wholeSeconds(epoch driver.Value) int64 {
	if decimal, ok := epoch.([]byte); ok {
		whole, _, _ := strings.Cut(string(decimal), ".")
		seconds, _ := strconv.ParseInt(whole, 10, 64)
		return seconds
	}
	seconds, _ := epoch.(int64)
	return seconds
}

// refuseShiftedInstants keeps a write from storing the other of two instants that the clock shows alike.
func (c *conn) refuseShiftedInstants(s *sqlsource.Statement) error {
	for text, instant := range s.Instants {
		if !c.zone.showsTwice(instant) || !setsInstant(s) {
			continue
		}
		taken, err := c.rows("SELECT UNIX_TIMESTAMP(" + quote(c.zone.wallClockAt(instant.Truncate(time.Second))) + ")")
		if err != nil {
			return err
		}
		if wholeSeconds([]byte(taken[0][0])) != instant.Unix() {
			return connectors.Errorf(connectors.InvalidArgument, "The database's clock shows %s and another instant alike, as summer time ends, "+
				"and a TIMESTAMP would store the other. The operator can add ?timezone=Z to the source's url.", text)
		}
	}
	return nil
}

func setsInstant(s *sqlsource.Statement) bool {
	for _, use := range s.Uses {
		if !use.Writes {
			continue
		}
		isInstant := func(name string) bool { return guard.IsInstant(use.Binding.Column(name)) }
		for _, need := range s.Needs {
			if need.Table == use.Table && slices.ContainsFunc(need.Written, isInstant) {
				return true
			}
		}
	}
	return false
}
