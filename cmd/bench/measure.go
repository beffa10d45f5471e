package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

const (
	inFlight = 8 // on HTTP; stdio has one
	keys     = 2000
)

// A workload is one call, made again and again.
type workload struct {
	tool string
	// args is JSON. {n} becomes a key from 1 to 2,000, and {u} a number that never repeats.
	args string
	// A right reply holds want at least `times` times, and at least once.
	want  string
	times int
	// tokens, when set, take turns in place of the server's.
	tokens []string
}

func sqlCall(tool, sql, want string) workload {
	return workload{tool: tool, args: toJSON(object{"sql": sql}), want: want}
}

type figures struct {
	callsPerSecond        float64
	cpu, p99, firstResult time.Duration
	peakMemory            int64
	replyBytes            int
}

// call makes one call and checks the reply: in full when thorough, else only as far as is cheap.
func (run *session) call(w workload, token string, reply *bytes.Buffer, thorough bool) error {
	u := run.calls.Add(1)
	args := strings.ReplaceAll(w.args, "{n}", strconv.FormatInt(u*7919%keys+1, 10))
	args = strings.ReplaceAll(args, "{u}", strconv.FormatInt(u, 10))
	if len(w.tokens) > 0 {
		token = w.tokens[int(u)%len(w.tokens)]
	}
	if err := run.request("tools/call", `{"name":"`+w.tool+`","arguments":`+args+`}`, token, reply); err != nil {
		return err
	}
	text := reply.Bytes()
	if !bytes.Contains(text, []byte(w.want)) ||
		thorough && (bytes.Count(text, []byte(w.want)) < w.times || bytes.Contains(text, []byte(`"isError":true`))) {
		return fmt.Errorf("wrong reply: %.400s", text)
	}
	return nil
}

// load keeps calls in flight for a time, and returns their latencies in order.
func (run *session) load(w workload, token string, callers int, d time.Duration, thorough bool) ([]time.Duration, error) {
	deadline := time.Now().Add(d)
	latencies, errs := make([][]time.Duration, callers), make([]error, callers)
	var wg sync.WaitGroup
	for i := range callers {
		wg.Go(func() {
			var reply bytes.Buffer
			for began := time.Now(); errs[i] == nil && (began.Before(deadline) || latencies[i] == nil); began = time.Now() {
				errs[i] = run.call(w, token, &reply, thorough)
				latencies[i] = append(latencies[i], time.Since(began))
			}
		})
	}
	wg.Wait()
	return slices.Sorted(slices.Values(slices.Concat(latencies...))), cmp.Or(errs...)
}

// measure starts a server afresh and loads it. With no duration it makes only the first call.
func (s server) measure(w workload, overHTTP bool, d time.Duration) (f figures, err error) {
	callers := 1
	if overHTTP {
		callers = inFlight
	}
	err = s.use(overHTTP, 2*d, func(run *session) error {
		var reply bytes.Buffer
		err := run.call(w, s.token, &reply, true)
		f.firstResult, f.replyBytes = time.Since(run.started), reply.Len()
		if err != nil || d == 0 {
			return err
		}
		if _, err := run.load(w, s.token, callers, d/2, true); err != nil {
			return err
		}

		before, beforeErr := e2e.UsageOf(run.cmd.Process.Pid)
		began := time.Now()
		latencies, loadErr := run.load(w, s.token, callers, d, false)
		n := len(latencies)
		f.callsPerSecond, f.p99 = float64(n)/time.Since(began).Seconds(), latencies[n*99/100]
		after, afterErr := e2e.UsageOf(run.cmd.Process.Pid)
		f.cpu, f.peakMemory = (after.CPU-before.CPU)/time.Duration(n), after.PeakMemory
		return errors.Join(loadErr, beforeErr, afterErr)
	})
	return f, err
}

func transportName(overHTTP bool) string {
	if overHTTP {
		return "http"
	}
	return "stdio"
}

// medianOf takes n samples, or fewer once they have taken ten seconds.
func medianOf(n int, sample func() (time.Duration, error)) (time.Duration, error) {
	var samples []time.Duration
	for began := time.Now(); len(samples) < n && time.Since(began) < 10*time.Second; {
		d, err := sample()
		if err != nil {
			return 0, err
		}
		samples = append(samples, d)
	}
	return median(samples), nil
}

func median(samples []time.Duration) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)/2]
}
