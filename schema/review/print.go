package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Summary is Changes as `diff --format json` writes them.
type Summary struct {
	Widens   bool    `json:"widens"`
	Widened  Changes `json:"widened"`
	Narrowed Changes `json:"narrowed"`
	Neutral  Changes `json:"neutral"`
}

// Summary sorts the changes by direction.
func (cs Changes) Summary() Summary {
	only := func(direction Direction) Changes {
		return slices.DeleteFunc(append(Changes{}, cs...), func(c Change) bool { return c.Direction != direction })
	}
	widened := only(Widened)
	return Summary{len(widened) > 0, widened, only(Narrowed), only(Neutral)}
}

func (c Change) who() string {
	switch {
	case c.Agent != "":
		return "agent " + c.Agent
	case c.Role != "":
		return "role " + c.Role
	case c.Source != "":
		return "source " + c.Source
	}
	return "gateway"
}

// on names the source, unless who already does.
func (c Change) on() string {
	if c.Agent == "" && c.Role == "" {
		return ""
	}
	return c.Source
}

func (cs Changes) headline() string {
	var counts []string
	for _, direction := range []Direction{Widened, Narrowed, Neutral} {
		if n := cs.Count(direction); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, direction))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "No changes") + "."
}

// Text writes one line for each change, under the name of whom it concerns.
func (cs Changes) Text() string {
	var out strings.Builder
	for i, c := range cs {
		if i == 0 || cs[i-1].who() != c.who() {
			fmt.Fprintln(&out, c.who())
		}
		what := strings.TrimSpace(c.Part + " " + OneLine(c.Name))
		if c.on() != "" {
			what = c.on() + ": " + what
		}
		fmt.Fprintf(&out, "  %-8s  %s: %s -> %s", c.Direction, what, OneLine(c.Old), OneLine(c.New))
		if c.Note != "" {
			fmt.Fprintf(&out, " (%s)", OneLine(c.Note))
		}
		out.WriteByte('\n')
	}
	for _, sentence := range cs.gains(func(name string) string { return "`" + OneLine(name) + "`" }) {
		fmt.Fprintln(&out, sentence)
	}
	return out.String() + cs.headline() + "\n"
}

// MostRows bounds each list in Markdown, since GitHub drops a step's summary that is over 1 MiB.
const MostRows = 500

// MoreRows says how many of a list's rows were left out, if any were.
func MoreRows(total int) string {
	if total <= MostRows {
		return ""
	}
	return fmt.Sprintf("\n%d more are left out here. The formats text and json have them all.\n", total-MostRows)
}

// Markdown writes a table for each direction, for a pull request.
func (cs Changes) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## Access changes\n\n%s\n", cs.headline())
	if gains := cs.gains(Code); len(gains) > 0 {
		fmt.Fprintf(&out, "\n- %s\n%s", strings.Join(gains[:min(len(gains), MostRows)], "\n- "), MoreRows(len(gains)))
	}
	summary := cs.Summary()
	for i, group := range []Changes{summary.Widened, summary.Narrowed, summary.Neutral} {
		if len(group) > 0 {
			fmt.Fprintf(&out, "\n### %s\n\n| Who | Source | What | Before | After |\n|---|---|---|---|---|\n", []string{"Widened", "Narrowed", "Neutral"}[i])
		}
		for _, c := range group[:min(len(group), MostRows)] {
			what := strings.TrimSpace(c.Part + " " + Code(c.Name))
			if c.Note != "" {
				what += " " + Code("("+c.Note+")")
			}
			fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n", Code(c.who()), Code(c.Source), what, Code(c.Old), Code(c.New))
		}
		out.WriteString(MoreRows(len(group)))
	}
	return out.String()
}

// OneLine keeps a config's text from breaking a line or steering a terminal.
func OneLine(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Code puts text in a table's cell so that no part of it is read as Markdown or HTML.
func Code(text string) string {
	if text = strings.ReplaceAll(OneLine(text), "|", `\|`); text == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}
