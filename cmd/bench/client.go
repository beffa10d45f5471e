package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	protocolVersion = "2025-06-18"
	replyTimeout    = 2 * time.Minute
)

// A transport carries one JSON-RPC message and reads the reply into a buffer; with a nil buffer none is expected.
// Replies are not decoded, which leaves the CPU to the server.
type transport interface {
	send(message, token string, reply *bytes.Buffer) error
}

type client struct {
	transport
	lastID atomic.Int64
}

func (c *client) request(method, params, token string, reply *bytes.Buffer) error {
	reply.Reset()
	return c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID.Add(1), method, params), token, reply)
}

// handshake opens the session, as soon as the server listens or until it has exited.
func (c *client) handshake(token string, exited <-chan struct{}) error {
	const params = `{"protocolVersion":"` + protocolVersion + `","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	for {
		err := c.request("initialize", params, token, new(bytes.Buffer))
		if err == nil {
			return c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, token, nil)
		}
		if !errors.Is(err, syscall.ECONNREFUSED) {
			return err
		}
		select {
		case <-exited:
			return err
		case <-time.After(time.Millisecond):
		}
	}
}

// stdio has one call in flight, so the next line that is no notification is its reply.
type stdio struct {
	in  io.Writer
	out *bufio.Reader
}

func (s stdio) send(message, _ string, reply *bytes.Buffer) error {
	if _, err := io.WriteString(s.in, message+"\n"); err != nil || reply == nil {
		return err
	}
	for {
		chunk, err := s.out.ReadSlice('\n')
		reply.Write(chunk)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return err
		case bytes.Contains(reply.Bytes()[:min(reply.Len(), 64)], []byte(`"method":`)):
			reply.Reset()
		default:
			return nil
		}
	}
}

type streamableHTTP struct {
	client  http.Client
	url     string
	session string // set by the handshake, if the server keeps sessions
}

func newStreamableHTTP(port int) *streamableHTTP {
	return &streamableHTTP{
		client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight, DisableCompression: true}},
		url:    fmt.Sprintf("http://127.0.0.1:%d/mcp", port),
	}
}

func (h *streamableHTTP) send(message, token string, reply *bytes.Buffer) error {
	request, err := http.NewRequest(http.MethodPost, h.url, strings.NewReader(message))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type":         {"application/json"},
		"Accept":               {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {protocolVersion},
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if h.session != "" {
		request.Header.Set("Mcp-Session-Id", h.session)
	}
	response, err := h.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if reply == nil {
		reply = new(bytes.Buffer)
	}
	if id := response.Header.Get("Mcp-Session-Id"); id != "" && h.session == "" {
		h.session = id
	}
	if _, err := reply.ReadFrom(response.Body); err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %.400s", response.Status, reply)
	}
	return nil
}
