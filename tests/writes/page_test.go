package writes

import (
	"encoding/base64"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var pictures = flag.String("pictures", "", "a folder for pictures of the approvals page")

func (b *browser) picture(name string) {
	if *pictures != "" {
		png, _ := base64.StdEncoding.DecodeString(b.do("Page.captureScreenshot", object{})["data"].(string))
		testdb.Require(b.t, os.WriteFile(filepath.Join(*pictures, name+".png"), png, 0o644))
	}
}

func TestThePageByKeyboard(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="document.title='run'"></td></script>`
	s := open(t, newDB(t, testdb.SQLite, manyItems(450)), settings{policy: hiding + "maxApprovedWrites: 500"})
	ship := with(s.shipAll(), "approvalId", idOf(t, s.execute(t, s.shipAll())))
	odd := together(
		s.sql("INSERT INTO stock VALUES (?, 9007199254740993, '\u202e') /* "+markup+" */", markup),
		s.sql("DELETE FROM items WHERE id > 0"))
	odd["approvalId"] = idOf(t, s.execute(t, odd))

	b := newBrowser(t)
	b.resize(1000, 760)
	b.do("Page.navigate", object{"url": s.Base + "/approvals"})
	b.await("Your approver token")
	b.write("bot")
	b.press("Enter")
	e2e.Lacks(t, b.await("no credential of an agent approves"), "asks to change")
	b.picture("sign-in")
	b.write(" ann ")
	b.press("Enter")
	b.await("bot asks to change 451 rows in shop")
	b.picture("list")

	b.tabTo("bot asks to change 2 rows")
	b.press("Enter")
	e2e.Holds(t, b.await("Approve 2 rows"), "UPDATE orders SET status = ? WHERE status = 'open'", "maxWritesPerCall is 1", "[REDACTED:email]")
	e2e.Want(t, "what is marked", b.eval(`[...document.querySelectorAll("del, ins")].map(e => e.localName + e.textContent).join(" ")`), `del"open" ins"sent" del"open" ins"sent"`)
	b.picture("approvals")
	b.tabTo("approve")
	b.press("Enter")
	e2e.Lacks(t, b.await("Approved."), "2 rows")
	wantReply(t, s.execute(t, ship), `{"rowsAffected":2}`)

	b.resize(390, 844)
	b.tabTo("bot asks to change 451 rows")
	b.press("Enter")
	shown := b.await("Show more (250 rows left)")
	e2e.Holds(t, shown, markup, "9007199254740993", `\u202e`, "2. DELETE items: 450 rows")
	e2e.Want(t, "elements made of data", b.eval(`document.images.length + document.title`), "0(1) Approvals · mcpolyglot")
	e2e.Want(t, "the width on a phone", b.eval("document.documentElement.scrollWidth"), "390")
	b.picture("phone")
	b.tabTo("Show more")
	b.press("Enter")
	e2e.Want(t, "rows", b.eval(`document.querySelectorAll("tbody").length`), "451")
	b.tabTo("reason")
	b.write("Keep the items.")
	b.picture("phone-decision")
	b.tabTo("deny")
	b.press("Enter")
	b.await("Nothing is waiting")
	s.execute(t, odd).WantError(t, "approval_denied", "Keep the items.")

	b.do("Page.navigate", object{"url": s.Base + "/approvals#" + odd["approvalId"].(string)})
	e2e.Lacks(t, b.await("Keep the items."), "Approve 451")
	b.eval(`document.getElementById("sign-out").click()`)
	b.await("Your approver token")
	e2e.Want(t, "what is left after signing out", b.eval(`sessionStorage.length + document.cookie + document.querySelectorAll("td").length`), "00")

	events := strings.Join(b.events, "\n")
	e2e.Lacks(t, events, "exceptionThrown", "Content Security Policy")
	for _, url := range regexp.MustCompile(`"url":"(https?:[^"]*)"`).FindAllStringSubmatch(events, -1) {
		if !strings.HasPrefix(url[1], s.Base+"/approvals") {
			t.Errorf("the page loaded %s", url[1])
		}
	}

	framer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src="%s/approvals"></iframe>`, s.Base)
	}))
	defer framer.Close()
	b.do("Page.navigate", object{"url": framer.URL})
	e2e.Eventually(t, "the browser refuses to frame the page", func() bool {
		b.eval("0")
		return strings.Contains(strings.Join(b.events, ""), "ERR_BLOCKED_BY_RESPONSE")
	})
}
