package input

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue/errors"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/language"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// cueErrors reports what CUE found wrong in the user's own CUE, in plain words.
func (r *Reader) cueErrors(fallback *tree.File, err error) {
	all := errors.Errors(errors.Sanitize(errors.Promote(err, "")))
	var choices [][]string // the paths of failed disjunctions
	for _, e := range all {
		if format, _ := e.Msg(); strings.Contains(format, "empty disjunction") {
			choices = append(choices, e.Path())
		}
	}
	for _, e := range all {
		format, _ := e.Msg()
		within := func(path []string) bool {
			return len(path) <= len(e.Path()) && slices.Equal(path, e.Path()[:len(path)])
		}
		if !strings.Contains(format, "empty disjunction") {
			if !slices.ContainsFunc(choices, within) {
				r.addCUEProblem(fallback, e.Path(), r.wordCUEError(e), e)
			}
			continue
		}
		causes := slices.DeleteFunc(slices.Clone(all), func(cause errors.Error) bool {
			return len(cause.Path()) < len(e.Path()) || !slices.Equal(cause.Path()[:len(e.Path())], e.Path())
		})
		r.addCUEProblem(fallback, e.Path(), r.wordChoices(e.Path(), causes), causes...)
	}
}

func (r *Reader) addCUEProblem(fallback *tree.File, path []string, message string, causes ...errors.Error) {
	p := problem.Problem{Origin: policy.Origin{File: fallback.Name}, Path: strings.Join(path, "."), Message: message}
	var places []string
	// A value from a data file has no position in CUE, so it is looked up by its path.
	if n := r.dataAt(path); n != nil {
		p.Origin, p.Column = n.Origin(), int(n.Column)
	}
	for _, cause := range causes {
		for _, pos := range errors.Positions(cause) {
			var at tree.Node
			r.place(&at, pos)
			if origin := at.Origin(); p.Line == 0 {
				p.Origin, p.Column = origin, int(at.Column)
			} else if origin != p.Origin && !slices.Contains(places, origin.String()) {
				places = append(places, origin.String())
			}
		}
	}
	if len(places) > 0 {
		p.Message += " (see also " + strings.Join(places[:min(len(places), 4)], ", ") + ")"
	}
	r.Add(p)
}

func (r *Reader) dataAt(path []string) *tree.Node {
	for _, n := range r.data {
		for _, key := range path {
			n = n.Find(language.Unquoted(key))
		}
		if n != nil && len(path) > 0 {
			return n
		}
	}
	return nil
}

// mayHoldSecret reports whether the value at a path must stay out of messages.
func (r *Reader) mayHoldSecret(path []string, text string) bool {
	keys := make([]string, len(path))
	for i, label := range path {
		keys[i] = language.Unquoted(label)
	}
	return r.language.MayHoldSecret(keys) || strings.Contains(text, "://") || strings.Contains(text, "{")
}

func (r *Reader) wordCUEError(e errors.Error) string {
	format, args := e.Msg()
	text := errors.StringWithConfig(e, &errors.Config{OmitPath: true})
	switch {
	case strings.HasPrefix(format, "conflicting values"):
		if r.mayHoldSecret(e.Path(), text) {
			return "two different values are given; keep one"
		}
		return fmt.Sprintf("%s conflicts with %s; keep one", tree.Shorten(fmt.Sprint(args[0])), tree.Shorten(fmt.Sprint(args[1])))
	case strings.HasPrefix(format, "incompatible list lengths"):
		return "two different lists are given; within one CUE package lists do not merge, so keep one or use list.Concat"
	case strings.HasPrefix(format, "incomplete value"), strings.HasPrefix(format, "field is required"):
		return "has no value yet; give it one, or start its name with # or _ if it is a helper"
	case strings.HasPrefix(format, "field not allowed"):
		return "the CUE definition that applies here has no such key; remove it or mend its spelling"
	case strings.Contains(format, "invalid value") && r.mayHoldSecret(e.Path(), text):
		return "the value breaks a constraint that the CUE files put on it"
	case strings.HasPrefix(format, "expected") || strings.Contains(text, "://") || r.mayHoldSecret(e.Path(), "") && !strings.Contains(format, "reference"):
		return language.WithoutTexts(text)
	}
	return text
}

func (r *Reader) wordChoices(path []string, causes []errors.Error) string {
	// The deepest cause is the alternative that came closest.
	deepest := slices.MaxFunc(causes, func(a, b errors.Error) int { return len(a.Path()) - len(b.Path()) })
	if rest := deepest.Path()[len(path):]; len(rest) > 0 {
		return "fits none of the choices that the CUE files allow; look at " + strings.Join(rest, ".")
	}
	count := map[string]int{}
	var values []string
	for _, cause := range causes {
		if format, args := cause.Msg(); strings.HasPrefix(format, "conflicting values") || strings.Contains(format, "out of bound") {
			for _, arg := range args[:2] {
				value := fmt.Sprint(arg)
				if count[value]++; count[value] == 1 {
					values = append(values, value)
				}
			}
		}
	}
	allowed := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return count[value] > 1 })
	if len(allowed) != len(values)-1 || r.mayHoldSecret(path, strings.Join(values, "")) {
		return "fits none of the choices that the CUE files allow"
	}
	return "must be " + problem.AnyOf(allowed)
}
