package connectors

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// maskShape is what a mask's values look like, within a longer text too.
type maskShape struct {
	mask    policy.Mask
	name    string
	pattern *regexp.Regexp
}

var maskShapes = sync.OnceValue(func() []maskShape {
	return []maskShape{
		{policy.Hash, "a pseudonym", regexp.MustCompile(`\bh_[0-9a-f]{20}\b`)},
		{policy.Last4, "a masked value", regexp.MustCompile(`(?:^|[^*])\*\*\*[^*\s'"]{4}(?:$|[\s'",.;)\]}])`)},
		{policy.Domain, "a masked address", regexp.MustCompile(`\*\*\*@\w`)},
		{policy.Year, "a masked date", regexp.MustCompile(`\d{4}-\*\*-\*\*`)},
		{policy.Last4 | policy.Domain | policy.Year, "a masked value", regexp.MustCompile(`^\*\*\*$|['"]\*\*\*['"]`)},
	}
})

// shortestMark keeps a replacement such as "x" from refusing every text with that letter.
const shortestMark = 3

// RefusePlaceholder fails if a text that is about to be stored holds something that replies show in place of a real value.
// An agent that edits what it has read would otherwise write the placeholder over the data.
func RefusePlaceholder(grant *schema.Grant, text string) error {
	found := findPlaceholder(grant, text)
	if found == "" {
		return nil
	}
	return Errorf(ForbiddenPolicy, "A value holds %s, which stands for data that was withheld from you. Storing it would destroy the real data, "+
		"so nothing was written. Leave that column or field out, or change it in place without reading it.", found)
}

func findPlaceholder(grant *schema.Grant, text string) string {
	if strings.Contains(text, Mask) || strings.Contains(text, "[REDACTED:") {
		return "a " + Mask + " mark"
	}
	for _, pattern := range grant.Source.Redact.Patterns {
		if len(pattern.Replacement) >= shortestMark && strings.Contains(text, pattern.Replacement) {
			return "the redaction mark " + pattern.Replacement
		}
	}
	if !strings.Contains(text, "**") && !strings.Contains(text, "h_") {
		return ""
	}
	for _, shape := range maskShapes() {
		if grant.Policy.Masks()&shape.mask != 0 && shape.pattern.MatchString(text) {
			return shape.name
		}
	}
	return ""
}
