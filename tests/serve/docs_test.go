package serve

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestConfigsInTheDocsAreValid(t *testing.T) {
	for _, page := range []string{"deploying.md", "connecting.md", "audit.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		testdb.Require(t, err)
		blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1)
		e2e.Want(t, page+" has examples", len(blocks) > 0, true)
		for _, block := range blocks {
			config := block[1]
			if !strings.Contains(config, "sources:") {
				config += "sources: {shop: {kind: sqlite, url: shop.db}}"
			}
			if out := e2e.Run(t, "validate", "--strict", "-c", e2e.YAML(t, config)); out.Code != 0 {
				t.Errorf("%s\n%s", config, out.Stderr)
			}
		}
	}
}
