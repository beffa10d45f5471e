package syntax

import (
	"strconv"
	"strings"
)

// Template is SQL by the config's author, in which :name stands for a bound value.
type Template struct {
	text         *Text
	Placeholders []Placeholder
}

// Placeholder is one :name.
type Placeholder struct {
	Name string
	// Array is set within Postgres's ANY(…) or ALL(…), where a list is one value.
	Array bool
	// Tested is set before IS NULL, where nothing else tells the database its type.
	Tested bool
	bare   bool // it follows IN, with no parentheses
	span   Span
}

// ReadTemplate finds the placeholders of sql.
func (d *Dialect) ReadTemplate(sql string) (*Template, error) {
	t, err := d.Read(sql)
	if err != nil {
		return nil, err
	}
	if t.Params > 0 {
		return nil, Refusal("Write each bound value as :name.")
	}
	template := &Template{text: t}
	touches := func(i int) bool { return i > 0 && i < len(t.Tokens) && t.Tokens[i-1].End == t.Tokens[i].Start }
	for i := range t.Tokens {
		// Casts and array slices have colons too, but there the colon touches what comes before.
		startsName := t.At(i) == ":" && t.Kind(i+1) == WordToken && touches(i+1)
		followsValue := touches(i) && (t.Kind(i-1) != SignToken || t.Is(i-1, ":", ")"))
		if !startsName || followsValue {
			continue
		}
		template.Placeholders = append(template.Placeholders, Placeholder{
			Name: t.At(i + 1), span: t.Range(i, i+1), bare: t.Is(i-1, "in"), Tested: t.Is(i+2, "is"),
			Array: d.ArrayParameters && t.At(i-1) == "(" && t.Is(i-2, "any", "all", "some", "unnest"),
		})
	}
	return template, nil
}

// Fill returns the SQL with positional placeholders; count says how many each :name becomes.
func (t *Template) Fill(count func(Placeholder) int) string {
	var b strings.Builder
	done, number := 0, 0
	for _, p := range t.Placeholders {
		marks := make([]string, count(p))
		for i := range marks {
			number++
			marks[i] = "?"
			if t.text.dialect.PlaceholderSigns[0] == '$' {
				marks[i] = "$" + strconv.Itoa(number)
			}
		}
		list := strings.Join(marks, ", ")
		if p.bare {
			list = "(" + list + ")"
		}
		b.WriteString(t.text.SQL[done:p.span.Start] + list)
		done = p.span.End
	}
	return b.String() + t.text.SQL[done:]
}
