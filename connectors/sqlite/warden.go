package sqlite

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

const (
	roundInterval = 20 * time.Millisecond
	// graceRounds is how long SQLite gets to notice by itself that a call has ended, which spares the connection.
	graceRounds = 10
	// quietRounds without a statement send the warden to sleep, and without a long one take back its processors.
	quietRounds = 50
)

// warden looks after all running statements, so that a quick one needs no timer of its own.
var warden = wardenState{running: map[*machine]watched{}}

type wardenState struct {
	mu      sync.Mutex
	running map[*machine]watched
	awake   bool
	quiet   int
}

type watched struct {
	ctx             context.Context
	rounds, overdue int
}

// watch halts the machine if it is still watched a while after ctx has ended.
func (w *wardenState) watch(ctx context.Context, m *machine) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running[m] = watched{ctx: ctx}
	w.quiet = 0
	if !w.awake {
		w.awake = true
		contain.Go(w.patrol)
	}
}

// release reports whether the machine was halted.
func (w *wardenState) release(m *machine) (halted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	halted = w.running[m].overdue > graceRounds
	delete(w.running, m)
	return halted
}

func (w *wardenState) patrol() {
	lender := processorLender{}
	for awake := true; awake; {
		time.Sleep(roundInterval)
		awake = w.round(&lender)
	}
}

func (w *wardenState) round(lender *processorLender) (awake bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	long := 0
	for m, statement := range w.running {
		if statement.rounds > 0 {
			long++
		}
		statement.rounds++
		if statement.ctx.Err() != nil {
			statement.overdue++
		}
		if statement.overdue > graceRounds {
			m.halt()
		}
		w.running[m] = statement
	}
	lender.cover(long)
	w.quiet++
	w.awake = len(w.running) > 0 || w.quiet <= quietRounds || lender.lent > 0
	return w.awake
}

// A processorLender raises GOMAXPROCS by one for each long statement. While statements fill all of Go's processors,
// it polls the network only every 10 ms, and each other call queues behind them. The kernel lets a short call in at once.
type processorLender struct {
	lent, unneeded int
}

func (l *processorLender) cover(long int) {
	l.unneeded++
	if long >= l.lent {
		l.unneeded = 0
	}
	// A change stops the world, so they are taken back late.
	if long > l.lent || l.unneeded > quietRounds {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + long - l.lent)
		l.lent, l.unneeded = long, 0
	}
}
