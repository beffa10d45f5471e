package writes

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

type object = map[string]any

// browser is one tab of Chromium, driven through its DevTools pipe.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	sent    int
	events  []string
}

func newBrowser(t *testing.T) *browser {
	chromium, err := testdb.Find("chromium")
	testdb.Require(t, err)
	profile, err := os.MkdirTemp("", "chromium") // not t.TempDir, which fails if a helper process is still writing
	testdb.Require(t, err)
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--remote-debugging-pipe", "--user-data-dir=" + profile}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	itsInput, to, err := os.Pipe()
	testdb.Require(t, err)
	from, itsOutput, err := os.Pipe()
	testdb.Require(t, err)
	testdb.Require(t, from.SetDeadline(time.Now().Add(3*time.Minute)))
	cmd := exec.Command(chromium, args...)
	cmd.ExtraFiles = []*os.File{itsInput, itsOutput}
	testdb.Require(t, cmd.Start())
	itsInput.Close()
	itsOutput.Close()
	t.Cleanup(func() {
		to.Close() // at which Chromium exits
		defer time.AfterFunc(10*time.Second, func() { cmd.Process.Kill() }).Stop()
		cmd.Wait()
		from.Close()
		os.RemoveAll(profile)
	})

	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	target := b.do("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session = b.do("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.do(domain+".enable", object{})
	}
	return b
}

func (b *browser) do(method string, params object) object {
	b.t.Helper()
	b.sent++
	command := object{"id": b.sent, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, _ := json.Marshal(command)
	_, err := b.to.Write(append(text, 0))
	testdb.Require(b.t, err)
	for {
		text, err := b.from.ReadString(0)
		testdb.Require(b.t, err)
		var message struct {
			ID            int
			Result, Error object
		}
		testdb.Require(b.t, json.Unmarshal([]byte(strings.TrimSuffix(text, "\x00")), &message))
		if message.ID != b.sent {
			b.events = append(b.events, text)
			continue
		}
		if message.Error != nil {
			b.t.Fatalf("%s: %v", method, message.Error)
		}
		return message.Result
	}
}

func (b *browser) eval(expression string) string {
	b.t.Helper()
	result := b.do("Runtime.evaluate", object{"expression": "String(" + expression + ")"})["result"].(object)
	text, _ := result["value"].(string)
	return text
}

// await waits until the page shows a text, and returns all that it shows.
func (b *browser) await(text string) (shown string) {
	b.t.Helper()
	e2e.Eventually(b.t, "the page shows "+text, func() bool {
		shown = b.eval("document.body?.innerText")
		return strings.Contains(shown, text)
	})
	return shown
}

func (b *browser) press(key string) {
	event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13}[key]}
	if key == "Enter" {
		event["text"] = "\r"
	}
	b.do("Input.dispatchKeyEvent", event)
	b.do("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key})
}

// tabTo presses Tab until the element with this id, or whose text starts so, has the focus.
func (b *browser) tabTo(name string) {
	b.t.Helper()
	for range 12 {
		b.press("Tab")
		if strings.HasPrefix(b.eval("document.activeElement.id || document.activeElement.innerText"), name) {
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", name)
}

func (b *browser) write(text string) { b.do("Input.insertText", object{"text": text}) }

func (b *browser) resize(width, height int) {
	b.do("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500})
}
