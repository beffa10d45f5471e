package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/gateway"
)

// maxInFlight stops a client that sends without reading from filling our memory.
const maxInFlight = 1024

type stdio struct {
	*protocol
	caller  gateway.Caller
	session *mcp.ServerSession
	toSDK   chan jsonrpc.Message
	calls   context.Context // ends to stop every call
	abort   context.CancelCauseFunc

	in      *bufio.Reader
	inOrder bool // the input is a file, so each request waits for the one before it
	reading relay
	ended   chan error

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	landed   sync.Cond
	flights  map[string]*flight // by request id
	bytes    int                // of their requests
	stopping bool
}

// A flight is a request that has no reply yet.
type flight struct {
	id        string
	size      int
	cancel    context.CancelFunc // of a plain call
	cancelled bool
	batch     *batch
}

// ServeStdio serves one client, as an agent or with "" as none. When the input or ctx ends,
// it answers the requests that it has read, and returns.
func ServeStdio(ctx context.Context, g *gateway.Gateway, agent string, in, out *os.File) error {
	s := &stdio{protocol: newProtocol(g, new(listed)), toSDK: make(chan jsonrpc.Message), ended: make(chan error, 1), flights: map[string]*flight{}}
	s.caller.Agent, s.landed.L = agent, &s.mu
	s.calls, s.abort = context.WithCancelCause(context.WithoutCancel(ctx))
	defer s.abort(nil)
	if info, err := in.Stat(); err == nil {
		s.inOrder = info.Mode().IsRegular()
	}
	input, restoreInput := pollable(in, out)
	defer restoreInput()
	output, restoreOutput := pollable(out, in)
	defer restoreOutput()
	s.in, s.out = bufio.NewReaderSize(input, 64<<10), output
	s.reading.start(s.read)

	var err error
	from := &peer{caller: s.caller, namesItself: true, gone: s.calls}
	if s.session, err = s.server.Connect(context.WithValue(s.calls, peerKey{}, from), sdkPipe{s}, nil); err != nil {
		return err
	}
	replaced := g.Replaced()
	contain.Go(func() { s.announceChanges(s.calls, replaced) })
	contain.Go(s.read)
	select {
	case err = <-s.ended:
	case <-ctx.Done():
	case <-s.calls.Done():
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drainTimeout, func() { s.abort(nil) }) })()
	defer context.AfterFunc(s.calls, s.wake)()
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.stopping = true; len(s.flights) > 0 && s.calls.Err() == nil; {
		s.landed.Wait()
	}
	return err
}

func (s *stdio) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.landed.Broadcast()
}

// read runs until the input ends, or until the relay has given the reading to another goroutine.
func (s *stdio) read() {
	for {
		x := exchanges.Get().(*exchange)
		err := s.readLine(x)
		if err != nil && len(x.in) == 0 {
			if err == io.EOF {
				err = nil
			}
			s.ended <- err
			return
		}
		if !s.dispatch(x) {
			return
		}
	}
}

// readLine keeps only the start of a line that is too long.
func (s *stdio) readLine(x *exchange) error {
	for x.in = x.in[:0]; ; {
		part, err := s.in.ReadSlice('\n')
		if len(x.in) <= maxMessageBytes {
			x.in = append(x.in, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// dispatch reports whether this goroutine is still the reader.
func (s *stdio) dispatch(x *exchange) bool {
	var refusal []byte
	if len(x.in) > maxMessageBytes {
		refusal = tooLarge(x.in)
	} else if refusal = refuseNesting(x.in); refusal == nil && s.lane.read(x) {
		if caller, ok := s.callerOf(&x.call); ok {
			return s.startPlain(x, caller)
		}
	}
	defer x.release()
	if refusal != nil {
		s.write(refusal)
	} else if len(bytes.TrimSpace(x.in)) > 0 {
		s.forward(bytes.Clone(x.in))
	}
	return true
}

// callerOf fails for a call that came before the handshake it needs.
func (s *stdio) callerOf(c *plainCall) (gateway.Caller, bool) {
	caller := s.caller
	if caller.Client = c.client; c.sessionless && c.info != nil {
		return caller, true
	}
	handshake := s.session.InitializeParams()
	if handshake != nil && handshake.ClientInfo != nil {
		caller.Client = clientName(handshake.ClientInfo)
	}
	return caller, handshake != nil || c.sessionless
}

func (s *stdio) startPlain(x *exchange, caller gateway.Caller) (stillReader bool) {
	ctx, cancel := context.WithCancel(s.calls)
	f := &flight{id: string(x.call.id), size: len(x.in), cancel: cancel}
	alone, ok := s.takeOff(f)
	if !ok {
		cancel()
		return true
	}
	run := func() {
		if err := s.answer(ctx, x, caller); err != nil {
			x.out = failure(x.call.id, jsonrpc.CodeInternalError, err.Error())
		}
		cancel()
		s.land(f, x.out)
		x.release()
	}
	switch {
	case s.inOrder:
		run()
	case alone && s.in.Buffered() == 0:
		return s.reading.pauseFor(run)
	default:
		contain.Go(run)
	}
	return true
}

// answer puts the response to a plain call into x.out. It fails only on a panic, which must not end the reader.
func (s *stdio) answer(ctx context.Context, x *exchange, caller gateway.Caller) (err error) {
	defer contain.Panic(&err)
	reply := s.gateway.Call(ctx, x.call.request(caller, gateway.Trace{}))
	x.out = s.lane.appendResponse(x.out[:0], &x.call, reply)
	return nil
}

// takeOff registers a request, and reports whether it is the only one.
func (s *stdio) takeOff(f *flight) (alone, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A request that reuses the id of a running one waits for it, so that their replies cannot be confused.
	for len(s.flights) >= maxInFlight || s.bytes+f.size > bodyBytesPerCaller || s.flights[f.id] != nil {
		s.landed.Wait()
	}
	if s.stopping {
		return false, false
	}
	s.flights[f.id] = f
	s.bytes += f.size
	return len(s.flights) == 1, true
}

// land sends a request's response, unless the client has cancelled it.
func (s *stdio) land(f *flight, response []byte) {
	s.mu.Lock()
	if f.cancelled {
		response = nil
	}
	s.mu.Unlock()
	if f.batch != nil {
		response = f.batch.add(response)
	}
	if response != nil {
		s.write(response)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.flights, f.id)
	s.bytes -= f.size
	s.landed.Broadcast()
}

func (s *stdio) write(message []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := s.out.Write(append(message, '\n')); err != nil {
		s.abort(err)
	}
}
