package sqlsource

import (
	"fmt"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// applyDescriptions puts the config's descriptions in the place of a fresh catalog's comments.
// So they are searched and shown as comments are, and hidden with what they describe.
func applyDescriptions(c *catalog.Catalog, descriptions []schema.Description) {
	for _, description := range descriptions {
		if comment := commentAt(c, description.Name); comment != nil {
			*comment = description.Text
		}
	}
}

// commentAt returns the comment of the table, or else of the table.column, that a name means. It is nil if there is none.
func commentAt(c *catalog.Catalog, name string) *string {
	if t := onlyTable(c, name); t != nil {
		return &t.Comment
	}
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		if t := onlyTable(c, name[:dot]); t != nil && t.Column(name[dot+1:]) != nil {
			return &t.Column(name[dot+1:]).Comment
		}
	}
	return nil
}

// onlyTable never takes a name for several tables: the words for a hidden one must not show on its namesake.
func onlyTable(c *catalog.Catalog, name string) *catalog.Table {
	if t := c.Lookup("", name); t != nil {
		return t
	}
	if matching := c.Matching(name); len(matching) == 1 {
		return matching[0]
	}
	return nil
}

// strayDescriptions reports those that describe nothing.
func strayDescriptions(c *catalog.Catalog, descriptions []schema.Description) []connectors.Finding {
	var findings []connectors.Finding
	for _, description := range descriptions {
		if commentAt(c, description.Name) == nil {
			findings = append(findings, connectors.Finding{
				Origin:  description.Origin,
				Message: fmt.Sprintf("descriptions has %q, which is no one table or column", description.Name),
				Fix:     strings.TrimSpace(syntax.DidYouMean(nearestNames(c, description.Name)) + " Correct the name, or remove it."),
			})
		}
	}
	return findings
}

func nearestNames(c *catalog.Catalog, name string) []string {
	dot := strings.LastIndexByte(name, '.')
	var candidates []string
	if t := onlyTable(c, name[:max(dot, 0)]); t != nil {
		for _, column := range t.Columns {
			candidates = append(candidates, column.Name)
		}
		return spelling.Nearest(name[dot+1:], candidates)
	}
	for _, t := range c.Tables {
		candidates = append(candidates, c.ShortName(t))
	}
	return spelling.Nearest(name, candidates)
}
