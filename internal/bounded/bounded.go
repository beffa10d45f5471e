// Package bounded limits the time and memory of evaluating a config.
//
// Neither CUE nor a script's built-ins can be interrupted, and Go dies of an allocation that the system refuses.
// So Run suits only a process that ends if it fails. One that must live first has Trial evaluate the config in another.
package bounded

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"
)

// These variables of the environment change the limits.
const (
	SecondsVariable = "MCPOLYGLOT_CONFIG_SECONDS"
	MemoryVariable  = "MCPOLYGLOT_CONFIG_MIB"
)

// Limits are what one evaluation may take.
type Limits struct {
	Time time.Duration
	MiB  int
}

// Configured returns the limits in force.
func Configured() (Limits, error) {
	seconds, err := setting(SecondsVariable, 30)
	if err != nil {
		return Limits{}, err
	}
	mib, err := setting(MemoryVariable, 512)
	return Limits{time.Duration(seconds) * time.Second, mib}, err
}

func setting(variable string, usual int) (int, error) {
	text := os.Getenv(variable)
	if text == "" {
		return usual, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > 1_000_000 {
		return 0, fmt.Errorf("%s must be a whole number from 1 to 1000000", variable)
	}
	return n, nil
}

// Exceeded is the error of an evaluation that passed a limit. It may still be running.
type Exceeded struct {
	Limits
	Memory bool // else the time
}

func (e *Exceeded) Error() string {
	amount, variable := e.Time.String(), SecondsVariable
	if e.Memory {
		amount, variable = fmt.Sprintf("%d MiB of memory", e.MiB), MemoryVariable
	}
	return fmt.Sprintf("evaluating the config takes more than the limit of %s; look for a loop, list or text that is larger than you meant, or raise %s", amount, variable)
}

const checkInterval = 20 * time.Millisecond

// Run returns evaluate's result, unless that passes a limit first. All of the process's memory counts.
func Run[T any](limits Limits, evaluate func() (T, error)) (T, error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() {
			if cause := recover(); cause != nil {
				o.err = fmt.Errorf("the loader failed: %v", cause)
			}
			done <- o
		}()
		o.result, o.err = evaluate()
	}()

	var nothing T
	deadline := time.After(limits.Time)
	check := time.NewTicker(checkInterval)
	defer check.Stop()
	// A small config is done before the first check, and so pays for none of this.
	var memory *gauge
	for {
		select {
		case o := <-done:
			memory.close()
			return o.result, o.err
		case <-deadline:
			return nothing, &Exceeded{Limits: limits}
		case <-check.C:
		}
		if memory == nil {
			memory = newGauge(int64(limits.MiB) << 20)
		}
		if memory.exceeded() {
			return nothing, &Exceeded{Limits: limits, Memory: true}
		}
	}
}

// A gauge compares the heap and the stacks with a limit. Meanwhile the collector works to keep garbage from counting.
type gauge struct{ limit, previousTarget int64 }

func newGauge(limit int64) *gauge {
	g := &gauge{limit: limit, previousTarget: debug.SetMemoryLimit(-1)}
	debug.SetMemoryLimit(min(limit, g.previousTarget))
	return g
}

func (g *gauge) exceeded() bool {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()+samples[1].Value.Uint64()) > g.limit
}

func (g *gauge) close() {
	if g != nil {
		debug.SetMemoryLimit(g.previousTarget)
	}
}
