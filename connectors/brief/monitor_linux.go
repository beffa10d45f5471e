package brief

import (
	"sync/atomic"
	"time"
)

// timeSlice is how long Go's scheduler lets a goroutine run while others wait.
const timeSlice = 10 * time.Millisecond

// The monitor thread also interrupts goroutines that run long, so it must not sleep through our work.
// It sleeps until the next timer, or until it hears of a system call.
var monitor = newAlarm()

// An alarm is a timer whose only purpose is to be pending.
type alarm struct {
	timer *time.Timer
	set   atomic.Bool
}

func newAlarm() *alarm {
	a := new(alarm)
	a.timer = time.AfterFunc(time.Hour, func() { a.set.Store(false) })
	a.timer.Stop()
	return a
}

// isNear reports whether the monitor will wake within a time slice. If not, the caller wakes it with an ordinary system call.
func (a *alarm) isNear() bool {
	if a.set.Load() {
		return true
	}
	a.set.Store(true)
	a.timer.Reset(timeSlice)
	return false
}
