package transport

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
)

type stdioClient struct {
	in  *os.File
	out *bufio.Scanner
}

func (f *fixture) serveStdio(t *testing.T) *stdioClient {
	serverIn, in, err := os.Pipe()
	must(t, err)
	out, serverOut, err := os.Pipe()
	must(t, err)
	done := make(chan error, 1)
	go func() {
		defer serverOut.Close()
		done <- ServeStdio(t.Context(), f.gateway, "", serverIn, serverOut)
	}()
	t.Cleanup(func() {
		must(t, <-done)
		for _, file := range []*os.File{serverIn, in, out} {
			file.Close()
		}
	})
	return &stdioClient{in, bufio.NewScanner(out)}
}

func initialize(version string) string {
	return `{"jsonrpc":"2.0","id":"init","method":"initialize","params":{"protocolVersion":"` + version + `","capabilities":{},"clientInfo":{"name":"tester","version":"1"}}}`
}

func (c *stdioClient) send(t *testing.T, line string) {
	t.Helper()
	if _, err := io.WriteString(c.in, line+"\n"); err != nil {
		t.Error(err)
	}
}

func (c *stdioClient) ask(t *testing.T, line string) string {
	t.Helper()
	if c.send(t, line); !c.out.Scan() {
		t.Fatalf("no reply to %.200s", line)
	}
	return c.out.Text()
}

func (c *stdioClient) finish() []string {
	c.in.Close()
	return c.readAll()
}

func (c *stdioClient) readAll() (lines []string) {
	for c.out.Scan() {
		lines = append(lines, c.out.Text())
	}
	return lines
}

func TestBadLinesDoNotEndTheSession(t *testing.T) {
	client := newFixture(t).serveStdio(t)
	const echo = `{"act":"echo","text":"fine"}`
	for _, step := range [][2]string{
		{call("1", "db_do", echo, ""), "invalid during session initialization"},
		{initialize("2025-03-26"), `"capabilities":{"tools":{"listChanged":true}}`},
		{"\r\nnot JSON", `"id":null,"error":{"code":-32700`},
		{`{"id":2}`, `"id":2,"error":{"code":-32600`},
		{`[]`, `"code":-32600`},
		{`{"jsonrpc":"2.0","id":3,"method":"nothing"}`, `"code":-32601`},
		{call("4", "db_do", `"`+strings.Repeat("x", 2*maxMessageBytes)+`"`, ""), `"id":4,"error":{"code":-32600,"message":"The message is larger`},
		{call("5", "db_do", strings.Repeat("[", 200)+strings.Repeat("]", 200), ""), `"id":5,"error":{"code":-32600,"message":"The message is nested`},
		{call("6", "db_do", `{"act":"echo","act":"panic"}`, ""), "invalid_argument"},
		{call("9007199254740993", "db_do", echo, ""), `"id":9007199254740993,`},
		{call("-7", "db_do", echo, "") + "\r", "fine"},
	} {
		if got := client.ask(t, step[0]); !strings.Contains(got, step[1]) {
			t.Errorf("%.100s gave %s, want %s", step[0], got, step[1])
		}
	}
	answer := client.ask(t, "["+call("1", "db_do", echo, "")+`,7,{"jsonrpc":"2.0","method":"notifications/initialized"},`+call("2", "db_do", echo, "")+"]")
	if responses, _ := decoded(t, answer).([]any); len(responses) != 3 || strings.Count(answer, "fine") != 2 {
		t.Errorf("a batch gave %s", answer)
	}
}

func TestEveryRequestIsAnsweredAfterTheInputEnds(t *testing.T) {
	const calls = 3000
	client := newFixture(t).serveStdio(t)
	go func() {
		defer client.in.Close()
		client.send(t, initialize("2025-06-18"))
		for i := range calls {
			id := strconv.Itoa(i)
			client.send(t, call(id, "db_do", `{"act":"echo","text":"`+id+`"}`, []string{"", `,"unplain":1`}[i%2]))
		}
	}()
	seen := map[float64]bool{}
	for _, line := range client.readAll()[1:] {
		id := decoded(t, line).(map[string]any)["id"].(float64)
		if seen[id] = true; !strings.Contains(textOf(t, line), `"`+strconv.Itoa(int(id))+`"`) {
			t.Fatalf("a reply went to the wrong request: %s", line)
		}
	}
	if len(seen) != calls {
		t.Errorf("%d of %d requests were answered", len(seen), calls)
	}
}
