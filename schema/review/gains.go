package review

import (
	"fmt"
	"slices"
	"strings"
)

// gains puts into sentences who can now reach what. One table or column gets one, however many gain it.
func (cs Changes) gains(quote func(string) string) []string {
	type gain struct{ verb, source, name string }
	var order []gain
	gainers := map[gain][]Change{}
	sources := map[string]bool{}
	for _, c := range cs {
		if c.Gain == "" {
			continue
		}
		g := gain{c.Gain, c.Source, c.Name}
		if gainers[g] == nil {
			order = append(order, g)
		}
		gainers[g], sources[c.Source] = append(gainers[g], c), true
	}
	type opening struct{ words, source string }
	var openings []opening
	names := map[opening][]string{}
	for _, g := range order {
		o := opening{whoGains(gainers[g]) + " can now " + g.verb + " ", g.source}
		if names[o] == nil {
			openings = append(openings, o)
		}
		names[o] = append(names[o], quote(g.name))
	}
	var sentences []string
	for _, o := range openings {
		ending := "."
		if len(sources) > 1 {
			ending = " in " + o.source + "."
		}
		objects := names[o]
		if len(objects) > mostNamed { // as for a new agent, whose lines above already name each
			objects = []string{abridged(objects)}
		}
		for _, object := range objects {
			sentences = append(sentences, o.words+object+ending)
		}
	}
	return sentences
}

const mostNamed = 10

func abridged(names []string) string {
	if len(names) <= mostNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
}

// whoGains names the agents, or if there are none the roles, or else the source's own callers.
func whoGains(changes []Change) string {
	var agents, roles []string
	for _, c := range changes {
		agents, roles = append(agents, c.Agent), append(roles, c.Role)
	}
	for _, kind := range []struct {
		noun string
		ids  []string
	}{{"agent", agents}, {"role", roles}} {
		switch ids := slices.DeleteFunc(kind.ids, func(id string) bool { return id == "" }); {
		case len(ids) == 1:
			return kind.noun + " " + ids[0]
		case len(ids) > 1:
			return kind.noun + "s " + abridged(ids)
		}
	}
	return "a caller who is no agent"
}
