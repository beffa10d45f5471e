package mask

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// WithoutKeys returns a JSON value without the members, at any depth, whose names fit one of the lower-case patterns.
// It also reports whether there were any.
func WithoutKeys(value []byte, patterns []string) (rest []byte, found bool, err error) {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true)}
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(value), lenient...), jsontext.NewEncoder(&out, lenient...)
	for err == nil {
		container, length := decoder.StackIndex(decoder.StackDepth())
		var token jsontext.Token
		token, err = decoder.ReadToken()
		isName := container == '{' && length%2 == 0 && token.Kind() == '"'
		switch {
		case err != nil:
		case isName && fitsAny(patterns, token.String()):
			found, err = true, decoder.SkipValue()
		default:
			err = encoder.WriteToken(token)
		}
	}
	if err != io.EOF {
		return nil, found, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), found, nil
}

func fitsAny(patterns []string, name string) bool {
	name = policy.FoldKey(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool { return policy.Match(policy.FoldKey(pattern), name) })
}

// KeyPattern returns a regular expression for the names that fit any of the patterns, as JSON spells them between
// its quotes. character spells one character, and anything stands for a *.
func KeyPattern(patterns []string, character func(rune) string, anything string) string {
	var b strings.Builder
	for i, pattern := range patterns {
		if i > 0 {
			b.WriteByte('|')
		}
		for _, r := range pattern {
			if r == '*' {
				b.WriteString(anything)
			} else {
				b.WriteString(character(r))
			}
		}
	}
	return "(?:" + b.String() + ")"
}

// AsPrinted returns a regular expression for a character in any case, as a database prints it in JSON.
func AsPrinted(r rune) string {
	var spellings []string
	for _, c := range policy.Cases(r) {
		quoted, _ := jsontext.AppendQuote(nil, string(c))
		spellings = append(spellings, regexp.QuoteMeta(string(quoted[1:len(quoted)-1])))
	}
	return "(?:" + strings.Join(spellings, "|") + ")"
}
