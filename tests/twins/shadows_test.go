package twins

// shadowedKey sorts by a name that is both a column's and an output's. A rewrite that takes
// the table's first rows by that column gives other rows than the database would.
func (g *generator) shadowedKey() string {
	from, s := g.oneTable()
	id := s.local[0].name + ".id"
	items := id + ", 0 - " + id + " AS id"
	if g.on("postgres") { // it rejects two outputs of one name, but names these after the column
		items = g.either("CASE WHEN "+id+" > 2 THEN 0 - "+id+" ELSE "+id+" END", "CAST(CAST("+id+" AS numeric) AS text)")
	}
	g.ordered = true
	return "SELECT " + items + from + " ORDER BY id" + g.either("", " DESC") + " LIMIT 2"
}
