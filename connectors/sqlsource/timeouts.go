package sqlsource

import (
	"strconv"
	"time"
)

// AbandonedAfter is how long past a call's timeout its transaction may stay idle. Then the server ends it, and frees its locks.
const AbandonedAfter = settleTimeout + time.Second

// Stricter returns our timeout, or that of the database's owner if it is lower. Theirs is 0 if they have set none.
func Stricter(ours, theirs time.Duration) time.Duration {
	if theirs > 0 {
		return min(ours, theirs)
	}
	return ours
}

// Seconds reads a server's setting. One that is no number is 0.
func Seconds(text string) time.Duration {
	seconds, _ := strconv.ParseFloat(text, 64)
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)
}
