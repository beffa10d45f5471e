package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// forward gives the SDK a line that is no plain call. The SDK's own stdio transport
// would end the session at a bad line, and drop the pending replies at the end of input.
func (s *stdio) forward(line []byte) {
	if refusal := refuseForSDK(line); refusal != nil {
		s.write(refusal)
		return
	}
	var elements []json.RawMessage
	if json.Unmarshal(line, &elements) != nil || len(elements) == 0 {
		if refusal := s.forwardOne(line, nil); refusal != nil {
			s.write(refusal)
		}
		return
	}
	b := &batch{missing: 1}
	for _, element := range elements {
		if refusal := s.forwardOne(element, b); refusal != nil {
			b.expect()
			b.add(refusal)
		}
	}
	if responses := b.add(nil); responses != nil {
		s.write(responses)
	}
}

func (s *stdio) forwardOne(raw []byte, b *batch) (refusal []byte) {
	message, err := jsonrpc.DecodeMessage(raw)
	if err != nil {
		return failure(idOf(raw), jsonrpc.CodeInvalidRequest, "Invalid request: the message is not JSON-RPC 2.0.")
	}
	if id := cancelledID(message); id != "" {
		s.cancel(id)
	}
	var f *flight
	request, _ := message.(*jsonrpc.Request)
	// A subscription has no reply until it is cancelled, so nothing may wait for it.
	if request != nil && request.IsCall() && request.Method != "subscriptions/listen" {
		f = &flight{id: idKey(request.ID.Raw()), size: len(raw), batch: b}
		if _, ok := s.takeOff(f); !ok {
			return nil
		}
		if b != nil {
			b.expect()
		}
	}
	select {
	case s.toSDK <- message:
	case <-s.calls.Done():
	}
	if f != nil && (s.inOrder || request.Method == "initialize") {
		s.mu.Lock()
		defer s.mu.Unlock()
		for s.flights[f.id] == f {
			s.landed.Wait()
		}
	}
	return nil
}

func (s *stdio) cancel(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.flights[id]; f != nil {
		if f.cancelled = true; f.cancel != nil {
			f.cancel()
		}
	}
}

// A batch collects the responses to a JSON-RPC batch.
type batch struct {
	mu        sync.Mutex
	missing   int
	responses [][]byte
}

func (b *batch) expect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.missing++
}

// add takes a response, or nil for none. With the last one it returns them all.
func (b *batch) add(response []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if response != nil {
		b.responses = append(b.responses, response)
	}
	if b.missing--; b.missing > 0 || b.responses == nil {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(b.responses, []byte(",")), []byte("]"))
}

// sdkPipe is the SDK's end of the session.
type sdkPipe struct{ *stdio }

func (p sdkPipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }
func (p sdkPipe) SessionID() string                               { return "" }

func (p sdkPipe) Close() error {
	p.abort(nil)
	return nil
}

func (p sdkPipe) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-p.toSDK:
		return message, nil
	case <-p.calls.Done():
		return nil, io.EOF
	}
}

func (p sdkPipe) Write(_ context.Context, message jsonrpc.Message) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	var f *flight
	if response, ok := message.(*jsonrpc.Response); ok {
		p.mu.Lock()
		f = p.flights[idKey(response.ID.Raw())]
		p.mu.Unlock()
	}
	if f != nil {
		p.land(f, encoded)
	} else {
		p.write(encoded)
	}
	return nil
}
