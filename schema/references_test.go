package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

func TestTextThatOnlyLooksLikeAReferenceIsNoSecret(t *testing.T) {
	load := func(place, text string) error {
		_, err := schema.LoadBytes("c.yaml", fmt.Appendf(nil, place+"\nsources: {db: {kind: sqlite, url: a.db}}", text), schema.Options{})
		return err
	}
	const token = "transport: {kind: http, auth: {type: bearer, token: %q}}"
	for _, text := range []string{
		"${GATEWAY_TOKEN}", "$GATEWAY_TOKEN", "${ENV:GATEWAY_TOKEN}", "${env.GATEWAY_TOKEN}", "${ env:GATEWAY_TOKEN }", "${env:GATEWAY_TOKEN",
		"${GATEWAY_TOKEN:-dev}", "{env:GATEWAY_TOKEN}", "$env:GATEWAY_TOKEN", "env:GATEWAY_TOKEN", "%GATEWAY_TOKEN%", "{{ GATEWAY_TOKEN }}",
		"${{ secrets.GATEWAY_TOKEN }}", "$(GATEWAY_TOKEN)", "process.env.GATEWAY_TOKEN", "<GATEWAY_TOKEN>", "prefix-${GATEWAY_TOKEN}",
	} {
		if err := load(token, text); err == nil || !strings.Contains(err.Error(), "${env:GATEWAY_TOKEN}") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	for _, text := range []string{"$token", "${vault:gateway}", "$(cat token.txt)", "${env:}", "$HUNTER2", "${env:UNSET:-${FALLBACK}}"} {
		if err := load(token, text); err == nil || strings.Contains(err.Error(), "HUNTER2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if load("security: {key: %q}", "${A_VERY_LONG_NAME_OF_THE_GATEWAYS_KEY}") == nil {
		t.Error("the name of a variable was taken for the key")
	}
	for _, text := range []string{"s3cr$et", "$2b$12$abcdefghijk", "aGVsbG8+Pz8/==", "envelope:7"} {
		if err := load(token, text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}
