// Package report writes who can see what as one self-contained HTML page.
package report

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"html/template"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
)

//go:embed *.html *.css *.js
var assets embed.FS

func asset(name string) string {
	text, _ := assets.ReadFile(name) // the browser tests fail if one is missing
	return string(text)
}

// page is the data that model.js reads.
type page struct {
	Name    string    `json:"name"`
	Hash    string    `json:"hash"`
	Callers []caller  `json:"callers"`
	Sources []*source `json:"sources"`
}

// Page returns the report of the inspector's config.
func Page(ctx context.Context, in *inspect.Inspector) ([]byte, error) {
	config := in.Config
	data := page{Name: config.Server.Name, Hash: config.Hash, Callers: callersOf(config)}
	for _, src := range config.Sources {
		s, err := newSource(ctx, in, src)
		if err != nil {
			return nil, fmt.Errorf("source %q: %w", src.ID, err)
		}
		data.Sources = append(data.Sources, s)
	}

	layout, err := template.New("report").Parse(asset("page.html"))
	if err != nil {
		return nil, err
	}
	code := "\"use strict\";\n{\n" + asset("model.js") + asset("parts.js") + asset("views.js") + asset("page.js") + "}"
	var out bytes.Buffer
	err = layout.Execute(&out, struct {
		Data  page
		Basis string
		Style template.CSS
		Code  template.JS
	}{data, basisOf(in), template.CSS(asset("page.css")), template.JS(code)})
	return out.Bytes(), err
}

func basisOf(in *inspect.Inspector) string {
	ids := map[inspect.Basis][]string{}
	for _, src := range in.Config.Sources {
		ids[in.Basis(src)] = append(ids[in.Basis(src)], src.ID)
	}
	var sentences []string
	say := func(basis inspect.Basis, format string) {
		if ids[basis] != nil {
			sentences = append(sentences, fmt.Sprintf(format, strings.Join(ids[basis], ", ")))
		}
	}
	say(inspect.Live, "Read from the sources: %s.")
	say(inspect.Locked, "Read from the lock: %s.")
	say(inspect.Unknown, "The schema of %s is not known, so only the names in the config show, and views and partitions may differ. "+
		"Run mcpolyglot snapshot, or report --live.")
	return strings.Join(sentences, " ")
}
