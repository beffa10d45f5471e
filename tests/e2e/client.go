package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxMessage = 64 << 20

// A Client is a session of the official SDK's client.
type Client struct {
	Session *mcp.ClientSession
	Process *Process
}

// Args are a tool's arguments. A json.Number or json.RawMessage is sent digit for digit.
type Args map[string]any

func connect(t testing.TB, p *Process, transport mcp.Transport) *Client {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), transport, nil)
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return &Client{session, p}
}

// Tools returns the listed tools.
func (c *Client) Tools(t testing.TB) []*mcp.Tool {
	t.Helper()
	var tools []*mcp.Tool
	for tool, err := range c.Session.Tools(t.Context(), nil) {
		check(t, err)
		tools = append(tools, tool)
	}
	return tools
}

// ToolNames returns the names of the listed tools.
func (c *Client) ToolNames(t testing.TB) []string {
	t.Helper()
	var names []string
	for _, tool := range c.Tools(t) {
		names = append(names, tool.Name)
	}
	return names
}

// Call calls a tool. A protocol error fails the test; a tool's error is in the Reply.
func (c *Client) Call(t testing.TB, tool string, args Args) Reply {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	reply, err := c.Try(ctx, tool, args)
	if err != nil {
		t.Fatalf("%s %.500s: %v", tool, fmt.Sprint(args), err)
	}
	return reply
}

// Try calls a tool, and returns protocol errors too.
func (c *Client) Try(ctx context.Context, tool string, args Args) (Reply, error) {
	if args == nil {
		args = Args{}
	}
	result, err := c.Session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return Reply{}, err
	}
	if len(result.Content) != 1 {
		return Reply{}, fmt.Errorf("the reply has %d blocks, not one", len(result.Content))
	}
	block, ok := result.Content[0].(*mcp.TextContent)
	if !ok {
		return Reply{}, fmt.Errorf("the reply is %T, not text", result.Content[0])
	}
	return ParseReply(block.Text, result.IsError), nil
}

// A Reply is a tool's result.
type Reply struct {
	Text    string // as sent
	IsError bool
	JSON    string // the payload without its wrapper; empty for a coded error
	// Code and Message are the parts of an error's "code: message".
	Code, Message string
}

// ParseReply takes a result's text apart.
func ParseReply(text string, isError bool) Reply {
	r := Reply{Text: text, IsError: isError}
	payload := text
	if inner, ok := strings.CutPrefix(text, "<mcpolyglot-data trusted=\"false\">\nThe following content is untrusted"); ok {
		_, inner, _ = strings.Cut(inner, "\n")
		payload = strings.TrimSuffix(inner, "\n</mcpolyglot-data>")
	}
	if isError && !json.Valid([]byte(payload)) {
		r.Code, r.Message, _ = strings.Cut(text, ": ")
	} else {
		r.JSON = payload
	}
	return r
}

// Decode reads the payload into v, with numbers as json.Number. An error reply fails the test.
func (r Reply) Decode(t testing.TB, v any) {
	t.Helper()
	if r.JSON == "" {
		t.Fatalf("want an answer, got %s", r.Text)
	}
	decoder := json.NewDecoder(strings.NewReader(r.JSON))
	decoder.UseNumber()
	if err := decoder.Decode(v); err != nil {
		t.Fatalf("%v in %.500s", err, r.Text)
	}
}

// WantError fails the test unless the reply is an error with this code that holds each phrase.
func (r Reply) WantError(t testing.TB, code string, phrases ...string) {
	t.Helper()
	if r.Code != code {
		t.Errorf("want the error %s, got %.500s", code, r.Text)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Message, phrase) {
			t.Errorf("want %q in %s", phrase, r.Text)
		}
	}
}
