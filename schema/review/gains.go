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
	var sentences []string
	for _, g := range order {
		sentence := fmt.Sprintf("%s can now %s %s", whoGains(gainers[g]), g.verb, quote(g.name))
		if len(sources) > 1 {
			sentence += " in " + g.source
		}
		sentences = append(sentences, sentence+".")
	}
	return sentences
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
		const most = 10
		switch ids := slices.DeleteFunc(kind.ids, func(id string) bool { return id == "" }); {
		case len(ids) == 1:
			return kind.noun + " " + ids[0]
		case len(ids) > most:
			return fmt.Sprintf("%ss %s and %d more", kind.noun, strings.Join(ids[:most], ", "), len(ids)-most)
		case len(ids) > 1:
			return kind.noun + "s " + strings.Join(ids, ", ")
		}
	}
	return "a caller who is no agent"
}
