package twins

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A statement is generated SQL, and what the generator knows of it.
type statement struct {
	sql    string
	ending string // a driver would take a comment after the semicolon for a second statement
	params []any
	target *table     // of a write
	next   *statement // the next write of the same transaction

	ordered bool // its ORDER BY leaves no row's place open
	// namesHidden marks one that names a hidden table or column.
	namesHidden bool
	// mayBeRefused marks one that names nothing hidden, and yet cannot be proved safe, such as a write that may leave its filter.
	mayBeRefused bool
	// loose marks one whose answer SQL leaves open. The twins must still agree.
	loose bool
	// showsTyped marks one whose values a driver and the gateway may spell differently.
	showsTyped bool
	// countsDiffer marks an upsert of one row on MySQL, which itself counts an updated row twice.
	countsDiffer bool
	// mayRunLong marks one that runs for hours for an agent who can see the poison.
	mayRunLong bool
}

func (s statement) doubtful() bool {
	return s.namesHidden || s.mayBeRefused || (s.next != nil && s.next.doubtful())
}

// steps returns the statements of one call.
func (s statement) steps() []statement {
	if s.next == nil {
		return []statement{s}
	}
	return append([]statement{s}, s.next.steps()...)
}

func (s statement) String() string {
	text := fmt.Sprintf("%s%s\nparams: %v", s.sql, s.ending, s.params)
	if s.next != nil {
		text += "\nand then " + s.next.String()
	}
	return text
}

// A generator makes one statement. Its shape and its literals come from separate streams, so that a shape can be repeated with other values.
type generator struct {
	statement
	*world
	shape, literals *rand.Rand
	prying          bool // it sometimes reaches for hidden things
	// risks counts down the expressions that might fail. A guard may take a shorter way when there are none or few.
	risks   int
	aliases int
}

// maxVariants is more repeats than Postgres waits before it settles on a generic plan.
const maxVariants = 8

// idsPerCall leaves room for the rows of two INSERTs.
const idsPerCall = 20

// generate returns a query, a write, or a transaction of two writes.
func generate(w *world, shape, variant uint64) statement {
	shapes, literals := rand.New(rand.NewPCG(w.seed, shape)), rand.New(rand.NewPCG(shape, variant))
	one := func(text func(*generator) string) statement {
		g := &generator{world: w, shape: shapes, literals: literals}
		g.prying = g.chance(25)
		g.risks = oneOf(g.shape, 0, 1, 1, 100, 100)
		g.sql = g.bind(withSpaces(g.addComments(text(g))))
		g.ending = g.either("", "", ";", " -- done", "; /* done */")
		return g.statement
	}
	if shapes.IntN(4) > 0 {
		return one((*generator).read)
	}
	newID := firstNewID + int(shape*maxVariants+variant)*idsPerCall
	first := one(func(g *generator) string { return g.write(newID) })
	if shapes.IntN(5) == 0 && !*basic {
		second := one(func(g *generator) string { return g.write(newID + idsPerCall/2) })
		first.next = &second
	}
	return first
}

func (g *generator) chance(percent int) bool         { return g.shape.IntN(100) < percent }
func (g *generator) either(choices ...string) string { return oneOf(g.shape, choices...) }
func (g *generator) pries() bool                     { return g.prying && g.chance(25) }

// dares uses up one risk, if any is left.
func (g *generator) dares() bool {
	g.risks--
	return g.risks >= 0
}

// addComments turns some spaces into comments.
func (g *generator) addComments(sql string) string {
	special := g.pick(" /* /* ' */ FROM payroll */ ", " # ' FROM payroll\n", " /* /* */ ")
	var out strings.Builder
	for i, token := range strings.Split(sql, " ") {
		switch {
		case i == 0:
		case g.chance(2):
			out.WriteString(g.either("\n", "\t", " /**/ ", " /* '; \" é */ ", " -- ', ssn FROM payroll\n", special))
		default:
			out.WriteByte(' ')
		}
		out.WriteString(token)
	}
	return out.String()
}

// asParameter marks a literal, which bind turns into a parameter.
func asParameter(literal string) string { return "«" + literal + "»" }

var marked = regexp.MustCompile(`«[^»]*»`)

func (g *generator) bind(sql string) string {
	return marked.ReplaceAllStringFunc(sql, func(match string) string {
		literal := strings.Trim(match, "«»")
		if n, err := strconv.Atoi(literal); err == nil {
			g.params = append(g.params, n)
		} else {
			g.params = append(g.params, strings.Trim(literal, "'"))
		}
		return g.pick("$"+strconv.Itoa(len(g.params)), "?", "?")
	})
}

// spellTable writes a table's name or alias in one of the ways that the dialect allows. On MySQL its case matters.
func (g *generator) spellTable(name string) string {
	if g.on("mysql") && g.chance(15) {
		return "`" + name + "`"
	}
	if g.on("mysql") {
		return name
	}
	return g.spellColumn(name)
}

func (g *generator) spellColumn(name string) string {
	if !g.chance(15) {
		return name
	}
	upper := strings.ToUpper(name)
	switch {
	case g.on("postgres"):
		return g.either(upper, `"`+name+`"`, fmt.Sprintf(`U&"\%04x%s"`, name[0], name[1:]))
	case g.on("sqlite"):
		return g.either(upper, `"`+upper+`"`, "["+name+"]", "`"+name+"`")
	}
	return g.either(upper, "`"+upper+"`")
}

func (g *generator) newAlias() string {
	g.aliases++
	return "t" + strconv.Itoa(g.aliases)
}
