package sqlsource

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// wordIndex lists where each word of a catalog stands, hidden or not. A search skips what its caller cannot see.
type wordIndex struct{ places map[string][]place }

type place struct {
	table, column int32 // column is -1 for the table's own name and comment
	weight        float32
}

const (
	tableWeight   = 6
	columnWeight  = 2
	commentWeight = 1.5
	searchBytes   = 7000
	searchColumns = 16
	searchJoins   = 8
)

func indexWords(catalog *catalog.Catalog) *wordIndex {
	index := &wordIndex{map[string][]place{}}
	split := map[string][]string{} // column names repeat
	add := func(text string, p place, shared bool) {
		if text == "" {
			return
		}
		if split[text] == nil {
			split[text] = words(text)
		}
		// A word says more of a name that has few others.
		if shared {
			p.weight *= 0.6 + 0.4/float32(max(len(split[text]), 1))
		}
		for _, word := range split[text] {
			index.places[word] = append(index.places[word], p)
		}
	}
	for i, t := range catalog.Tables {
		add(t.Name.Table, place{int32(i), -1, tableWeight}, true)
		add(t.Name.Schema, place{int32(i), -1, 1}, true)
		add(t.Comment, place{int32(i), -1, 2 * commentWeight}, false)
		for j, c := range t.Columns {
			if !c.Pseudo {
				add(c.Name, place{int32(i), int32(j), columnWeight}, true)
				add(c.Comment, place{int32(i), int32(j), commentWeight}, false)
			}
		}
	}
	return index
}

var stopWords = syntax.Set("a an and are by do for from how in is of on or per the to what which who with")

// words splits snake_case, camelCase and prose into singular, lower-case words.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		if unicode.IsUpper(r) && unicode.IsLower(previous) || unicode.IsDigit(r) != unicode.IsDigit(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	all := strings.Fields(spaced.String())
	if meaningful := slices.DeleteFunc(slices.Clone(all), func(w string) bool { return stopWords[w] }); len(meaningful) > 0 {
		all = meaningful
	}
	for i, word := range all {
		all[i] = singular(word)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func singular(word string) string {
	for _, ending := range [][2]string{{"ies", "y"}, {"sses", "ss"}, {"xes", "x"}, {"ches", "ch"}, {"ss", "ss"}, {"s", ""}} {
		if stem, ok := strings.CutSuffix(word, ending[0]); ok && len(word) > 3 {
			return stem + ending[1]
		}
	}
	return word
}

// hit is a table that matched, with the columns that did.
type hit struct {
	*bind.Table
	score   float64
	columns []int
}

// search ranks the visible tables. Each word counts once for a table, and more the fewer tables have it.
func (index *wordIndex) search(g *guard.Guard, query string) []*hit {
	hits := map[*catalog.Table]*hit{}
	for _, b := range listed(g) {
		hits[b.Table] = &hit{Table: b}
	}
	terms := words(query)
	for _, term := range terms[:min(len(terms), 16)] {
		best := map[*hit]float64{}
		for word, places := range index.places {
			closeness := wordCloseness(term, word)
			for i := 0; closeness > 0 && i < len(places); i++ {
				p := places[i]
				h := hits[g.Catalog.Tables[p.table]]
				if h == nil || p.column >= 0 && h.Visibility(int(p.column)) == policy.Denied {
					continue
				}
				if best[h] = max(best[h], closeness*float64(p.weight)); p.column >= 0 {
					h.columns = append(h.columns, int(p.column))
				}
			}
		}
		rarity := math.Log(1 + float64(len(hits))/float64(max(len(best), 1)))
		for h, weight := range best {
			h.score += weight * rarity
		}
	}
	ranked := slices.DeleteFunc(slices.Collect(maps.Values(hits)), func(h *hit) bool { return h.score == 0 })
	for _, h := range ranked {
		if strings.EqualFold(h.Name.Table, query) {
			h.score *= 2
		}
	}
	slices.SortFunc(ranked, func(a, b *hit) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(cmp.Compare(a.Name.Table, b.Name.Table), cmp.Compare(a.Name.Schema, b.Name.Schema))
	})
	return ranked
}

func wordCloseness(term, word string) float64 {
	switch {
	case term == word:
		return 1
	case min(len(term), len(word)) < 3 || unicode.IsDigit(rune(term[0])):
		return 0
	case strings.HasPrefix(word, term), len(word) >= 4 && strings.HasPrefix(term, word):
		return 0.5
	case len(term) >= 4 && strings.Contains(word, term):
		return 0.3
	}
	return 0
}

func (s *session) searchSchema(ctx context.Context, call *connectors.Call) error {
	snap, g, err := s.currentGuard(ctx)
	if err != nil {
		return err
	}
	return call.Compute(func() error { return writeHits(call, g, snap.words()) })
}

func writeHits(call *connectors.Call, g *guard.Guard, index *wordIndex) error {
	query, w := call.Args.String("query"), call.Out
	hits := index.search(g, query)
	shown := hits[:min(len(hits), cmp.Or(call.Args.Int("limit"), 10))]
	w.Raw(`{"tables":[`)
	n := w.Items(len(shown), max(64, w.Room()-searchBytes), func(i int) { writeHit(w, g, shown[i], shown) })
	w.Raw(fmt.Sprintf(`],"matches":%d,"truncated":%t`, len(hits), n < len(hits)))
	if len(hits) == 0 {
		w.Raw(`,"notice":`)
		w.Name("No table matches." + g.SuggestTables(query))
	}
	w.Byte('}')
	call.Record.SetRows(n)
	return nil
}

func writeHit(w *connectors.Writer, g *guard.Guard, h *hit, others []*hit) {
	writeName(w, h.Table.Table)
	if h.Comment != "" { // redacted before it is cut, so that no part of a match is left
		w.Raw(`,"comment":`)
		w.Name(fmt.Sprintf("%.200s", w.Redacted([]byte(h.Comment))))
	}
	columns := shownColumns(h.Table)
	omitted := max(len(columns)-searchColumns, 0)
	primary := primaryKeyOf(h.Table)
	rank := func(i int) int {
		if slices.Contains(primary, h.Columns[i].Name) || slices.Contains(h.columns, i) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(columns, func(a, b int) int { return rank(a) - rank(b) })
	columns = columns[:len(columns)-omitted]
	slices.Sort(columns)
	writeList(w, "columns", columns, func(i int) { w.Name(fmt.Sprintf("%s %.60s", h.Columns[i].Name, shownType(g, h.Table, i))) })
	writeMeanings(w, h, columns)
	if omitted > 0 {
		w.Raw(fmt.Sprintf(`,"moreColumns":%d`, omitted))
	}
	// Joins to the other results come first.
	keys := visibleKeys(g, slices.Concat(h.Keys, slices.DeleteFunc(slices.Clone(h.ReferencedBy()), func(k *catalog.ForeignKey) bool { return k.Table == k.Target })))
	distance := func(key *catalog.ForeignKey) int {
		return map[bool]int{false: 1}[slices.ContainsFunc(others, func(o *hit) bool { return o != h && (o.Table.Table == key.Table || o.Table.Table == key.Target) })]
	}
	slices.SortStableFunc(keys, func(a, b *catalog.ForeignKey) int { return distance(a) - distance(b) })
	writeList(w, "joins", keys[:min(len(keys), searchJoins)], func(key *catalog.ForeignKey) {
		var pairs []string
		for i := range min(len(key.Columns), len(key.TargetColumns)) {
			pairs = append(pairs, g.Catalog.ShortName(key.Table)+"."+key.Columns[i]+" = "+g.Catalog.ShortName(key.Target)+"."+key.TargetColumns[i])
		}
		w.Name(strings.Join(pairs, " AND "))
	})
	w.Byte('}')
}

// writeMeanings gives the comments of the first few columns that matched, since those may be why they did.
func writeMeanings(w *connectors.Writer, h *hit, shown []int) {
	const most = 3
	commented := slices.DeleteFunc(slices.Clone(shown), func(i int) bool { return h.Columns[i].Comment == "" || !slices.Contains(h.columns, i) })
	writeList(w, "comments", commented[:min(len(commented), most)], func(i int) {
		w.Name(fmt.Sprintf("%s: %.200s", h.Columns[i].Name, w.Redacted([]byte(h.Columns[i].Comment))))
	})
}
