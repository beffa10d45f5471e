package mongo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

func descriptionsOf(source *schema.Source) map[string]string {
	byName := map[string]string{}
	for _, description := range source.Descriptions {
		byName[description.Name] = description.Text
	}
	return byName
}

func writeComment(w *connectors.Writer, comment string) {
	if comment != "" {
		w.Raw(`,"comment":`)
		w.String(comment)
	}
}

// strayDescriptions reports those that describe nothing. A field may merely be missing from the sample, so that only warns.
func strayDescriptions(source *schema.Source, collections []connectors.Resource) []connectors.Finding {
	var findings []connectors.Finding
	for _, description := range source.Descriptions {
		inCollection, exists := false, false
		for _, c := range collections {
			path, inside := strings.CutPrefix(description.Name, c.Name.Table+".")
			sampled := inside && slices.ContainsFunc(c.Fields, func(f connectors.Field) bool { return f.Name == path })
			inCollection, exists = inCollection || inside, exists || sampled || description.Name == c.Name.Table
		}
		if !exists {
			findings = append(findings, connectors.Finding{Warning: inCollection, Origin: description.Origin, Fix: "Correct the name, or remove it.",
				Message: fmt.Sprintf("descriptions has %q, which is no collection, and no field of a sampled document", description.Name)})
		}
	}
	return findings
}
