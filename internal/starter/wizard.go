package starter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
)

// ErrCancelled means that the user stopped the wizard.
var ErrCancelled = errors.New("cancelled")

// Wizard asks its questions a line at a time, so it works on any terminal and through a pipe.
type Wizard struct {
	out   io.Writer
	lines chan string
}

// NewWizard reads answers from in until it ends.
func NewWizard(in io.Reader, out io.Writer) *Wizard {
	w := &Wizard{out, make(chan string)}
	go func() {
		defer close(w.lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			w.lines <- strings.TrimSpace(scanner.Text())
		}
	}()
	return w
}

// ask repeats a question until accept takes the answer.
func (w *Wizard) ask(ctx context.Context, question, standard string, accept func(answer string) error) error {
	if standard != "" {
		question += " [" + standard + "]"
	}
	for {
		fmt.Fprintf(w.out, "%s: ", question)
		select {
		case line, open := <-w.lines:
			if open {
				err := accept(cmp.Or(line, standard))
				if err == nil {
					return nil
				}
				fmt.Fprintf(w.out, "  %v\n", err)
				continue
			}
		case <-ctx.Done():
		}
		fmt.Fprintln(w.out)
		return ErrCancelled
	}
}

// Confirm returns ErrCancelled unless the user says yes.
func (w *Wizard) Confirm(ctx context.Context, question string) error {
	yes := false
	err := w.ask(ctx, question+" (y/N)", "", func(answer string) error {
		yes = strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
		return nil
	})
	if !yes {
		return ErrCancelled
	}
	return err
}

// Plan asks for a source, and lets the user change what survey suggests for it.
func (w *Wizard) Plan(ctx context.Context, survey func(address string) (*Plan, error)) (*Plan, error) {
	fmt.Fprintln(w.out, "Name a database by its URL (postgres://, mysql://, mariadb://, mongodb://), or a SQLite file or an OpenAPI document.")
	fmt.Fprintln(w.out, "A password is not written to the config. Ctrl-C cancels.")
	standard := ""
	if os.Getenv("DATABASE_URL") != "" {
		standard = "${env:DATABASE_URL}"
	}
	var plan *Plan
	err := w.ask(ctx, "Source", standard, func(address string) (err error) {
		plan, err = survey(address)
		return err
	})
	for _, step := range []func(context.Context, *Plan) error{w.chooseID, w.chooseTables, w.chooseDenied, w.denyMore} {
		if err == nil {
			err = step(ctx, plan)
		}
	}
	return plan, err
}

func (w *Wizard) chooseID(ctx context.Context, plan *Plan) error {
	return w.ask(ctx, "Its id, which starts each tool's name", plan.ID, plan.SetID)
}

func (w *Wizard) chooseTables(ctx context.Context, plan *Plan) error {
	tables := plan.Opened()
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = table.Name.String()
	}
	return w.pick(ctx, "Agents will be able to read:", names, "Numbers to hide, such as 2 5-7", func(i int) { tables[i].LeftOut = "you chose to hide it" })
}

func (w *Wizard) chooseDenied(ctx context.Context, plan *Plan) error {
	var names []string
	var allow []func()
	for _, table := range plan.Opened() {
		for _, g := range table.Guarded {
			fate := "masked"
			if g.Mask == nil {
				fate = "denied"
			}
			names = append(names, fmt.Sprintf("%s.%s, %s as %s", table.Name, g.Field, fate, g.Why))
			allow = append(allow, func() { table.show(g.Field) })
		}
	}
	return w.pick(ctx, "These look sensitive:", names, "Numbers to show all the same", func(i int) { allow[i]() })
}

func (w *Wizard) denyMore(ctx context.Context, plan *Plan) error {
	return w.ask(ctx, "More to deny, such as users.email or phone", "none", func(answer string) error {
		for _, name := range words(answer) {
			if !plan.deny(name) {
				return fmt.Errorf("nothing that can be denied is named %s", name)
			}
		}
		return nil
	})
}

// deny denies the fields that a name stands for, with as much of their table's name as it likes.
func (p *Plan) deny(name string) (found bool) {
	suffix := "." + strings.ToLower(strings.TrimPrefix(name, "*."))
	for _, table := range p.Opened() {
		for _, field := range table.Fields {
			if strings.HasSuffix(strings.ToLower("."+table.Name.String()+"."+field.Name), suffix) && !unnameable().MatchString(field.Name) {
				found = true
				table.Guarded = slices.DeleteFunc(table.Guarded, func(g Guarded) bool { return g.Field == field.Name })
				table.Guarded = append(table.Guarded, Guarded{Field: field.Name, Why: "your choice"})
			}
		}
	}
	return found
}

// pick shows a numbered list, and calls chosen with the index of each item that the user names.
func (w *Wizard) pick(ctx context.Context, heading string, items []string, question string, chosen func(int)) error {
	if len(items) == 0 {
		return nil
	}
	fmt.Fprintf(w.out, "\n%s\n", heading)
	for i, item := range items {
		fmt.Fprintf(w.out, "%4d  %s\n", i+1, inspect.Printable(item))
	}
	return w.ask(ctx, question, "none", func(answer string) error {
		var picked []int
		for _, word := range words(answer) {
			from, to, _ := strings.Cut(word, "-")
			first, _ := strconv.Atoi(from)
			last, _ := strconv.Atoi(cmp.Or(to, from))
			if first < 1 || last < first || last > len(items) {
				return fmt.Errorf("%s is no number or range from 1 to %d", word, len(items))
			}
			for n := first; n <= last; n++ {
				picked = append(picked, n-1)
			}
		}
		for _, i := range picked {
			chosen(i)
		}
		return nil
	})
}

func words(answer string) []string {
	if answer == "none" {
		return nil
	}
	return strings.Fields(strings.ReplaceAll(answer, ",", " "))
}
