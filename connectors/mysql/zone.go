package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

// A zone is a session's time zone. The server sends a TIMESTAMP as that zone's clock shows it, with no offset.
// The rules are learnt from the server, since it may not know their name, and ours may be of another edition.
type zone []span

// A span is a time from which an offset holds. Both are in seconds.
type span struct{ from, offset int64 }

// wallClock is how the server writes a time.
const wallClock = time.DateTime + ".999999"

// instantOf returns false for a time that the clock shows twice, as it is put back.
func (z zone) instantOf(wall time.Time) (time.Time, bool) {
	shown := wall.Unix()
	i := max(0, sort.Search(len(z), func(i int) bool { return z[i].from+z[i].offset > shown })-1)
	repeated := i > 0 && shown < z[i].from+z[i-1].offset
	return wall.Add(-time.Duration(z[i].offset) * time.Second), !repeated
}

func (z zone) wallClockAt(instant time.Time) string {
	i := max(0, sort.Search(len(z), func(i int) bool { return z[i].from > instant.Unix() })-1)
	return instant.UTC().Add(time.Duration(z[i].offset) * time.Second).Format(wallClock)
}

func (z zone) showsTwice(instant time.Time) bool {
	wall, _ := time.Parse(wallClock, z.wallClockAt(instant))
	_, single := z.instantOf(wall)
	return !single
}

const isoSeconds = "2006-01-02T15:04:05"

// appendUTC respells a TIMESTAMP as ISO 8601 in UTC. One that names no single instant is given with no zone, and false.
func (z zone) appendUTC(iso, value []byte) (_ []byte, zoned bool) {
	const seconds = len(time.DateTime)
	wall, err := time.Parse(time.DateTime, string(value[:min(seconds, len(value))]))
	if instant, single := z.instantOf(wall); err == nil && single {
		iso = instant.AppendFormat(iso, isoSeconds)
		return append(append(iso, value[seconds:]...), 'Z'), true
	}
	iso = append(iso, strings.Replace(string(value), " ", "T", 1)...)
	if err != nil { // the zero TIMESTAMP, which is the same in every zone
		return append(iso, 'Z'), true
	}
	return iso, false
}

var learntZones sync.Map // server and names → zone

func (c *conn) zoneNamed(name, systemName string) (zone, error) {
	if name == "UTC" || (name == "SYSTEM" && systemName == "UTC") {
		return zone{{}}, nil
	}
	if fixed, err := time.Parse("-07:00", name); err == nil {
		_, offset := fixed.Zone()
		return zone{{offset: int64(offset)}}, nil
	}
	key := [3]string{c.line.Session.Server, name, systemName}
	if z, ok := learntZones.Load(key); ok {
		return z.(zone), nil
	}
	z, err := c.learnZone()
	if err == nil {
		learntZones.Store(key, z)
	}
	return z, err
}

// learnZone asks for the offset in every week that a TIMESTAMP can hold, and then narrows each change down to its second.
func (c *conn) learnZone() (zone, error) {
	const week, parts = 7 * 24 * 3600, 28
	var known zone
	var ask []int64
	for at := int64(1); at < 1<<32; at += week {
		ask = append(ask, at)
	}
	for len(ask) > 0 {
		learnt, err := c.offsetsAt(ask)
		if err != nil {
			return nil, err
		}
		known = append(known, learnt...)
		slices.SortFunc(known, func(a, b span) int { return cmp.Compare(a.from, b.from) })
		ask = nil
		for i := 1; i < len(known); i++ {
			before, after := known[i-1], known[i]
			step := max(1, (after.from-before.from+parts-1)/parts)
			for at := before.from + step; before.offset != after.offset && at < after.from; at += step {
				ask = append(ask, at)
			}
		}
	}
	return slices.Clone(slices.CompactFunc(known, func(a, b span) bool { return a.offset == b.offset })), nil
}

// offsetsAt takes ascending times. It leaves out those past the end of the server's range, which are NULL.
func (c *conn) offsetsAt(times []int64) (zone, error) {
	sql := []byte("SELECT CONCAT_WS(','")
	for _, at := range times {
		sql = fmt.Appendf(sql, ",FROM_UNIXTIME(%d)", at)
	}
	rows, err := c.rows(string(sql) + ")")
	if err != nil {
		return nil, err
	}
	var offsets zone
	for i, shown := range strings.Split(rows[0][0], ",") {
		wall, err := time.Parse(time.DateTime, shown)
		if err != nil {
			return nil, fmt.Errorf("the server's time zone cannot be read: %w", err)
		}
		offsets = append(offsets, span{times[i], wall.Unix() - times[i]})
	}
	return offsets, nil
}
