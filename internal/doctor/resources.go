package doctor

import (
	"fmt"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// mostHidden bounds the hidden tables named under an agent: a fleet would otherwise repeat the whole catalog for each.
const mostHidden = 100

func (p *page) resources(depth int, resources []connectors.Resource, hiddenLimit int) {
	unnamed := 0
	var readable, writable, hidden, denied, masked, filtered, views []string
	for _, r := range resources {
		name := r.Name.String()
		if r.Access == policy.None {
			if len(hidden) == hiddenLimit {
				unnamed++
			} else if hidden = append(hidden, name); r.Kind == "view" {
				views = append(views, name+": "+r.Reason)
			}
			continue
		}
		if readable = append(readable, name); r.Access == policy.Write {
			writable = append(writable, name)
		}
		if len(r.Filters) > 0 {
			filtered = append(filtered, fmt.Sprintf("%s (%s)", name, strings.Join(r.Filters, " AND ")))
		}
		for _, field := range r.Fields {
			switch field.Visibility {
			case policy.Denied:
				denied = append(denied, name+"."+field.Name)
			case policy.Masked:
				masked = append(masked, name+"."+field.Name)
			}
		}
	}
	if unnamed > 0 {
		hidden = append(hidden, fmt.Sprintf("and %d more", unnamed))
	}
	p.list(depth, "readable", readable)
	p.list(depth, "writable", writable)
	p.list(depth, "hidden", hidden)
	p.list(depth, "hidden columns", denied)
	if len(masked) > 0 {
		p.list(depth, "masked columns", masked)
	}
	if len(filtered) > 0 {
		p.list(depth, "filtered", filtered)
	}
	for _, view := range views {
		p.line(depth, "view %s", inspect.Printable(view))
	}
}
