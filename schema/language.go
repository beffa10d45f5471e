package schema

import (
	"embed"
	"slices"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/language"
)

//go:embed *.cue
var languageFiles embed.FS

// CUE is the config language's schema: config.cue, and then the other .cue files of this folder.
var CUE = joinLanguageFiles()

var configLanguage = sync.OnceValue(func() *language.Language { return language.New(CUE) })

// JSONSchema returns the schema of a whole config as JSON Schema, made from the CUE one.
func JSONSchema() ([]byte, error) { return configLanguage().JSONSchema() }

func joinLanguageFiles() string {
	names := []string{"config.cue"}
	entries, _ := languageFiles.ReadDir(".")
	for _, entry := range entries {
		if !slices.Contains(names, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	texts := make([]string, len(names))
	for i, name := range names {
		text, _ := languageFiles.ReadFile(name)
		texts[i] = string(text)
	}
	// In one file, all imports stand before the first declaration.
	var imports, rest []string
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		if !strings.HasPrefix(line, "import ") {
			rest = append(rest, line)
		} else if !slices.Contains(imports, line) {
			imports = append(imports, line)
		}
	}
	first := slices.IndexFunc(rest, func(line string) bool { return strings.HasPrefix(line, "#Config") })
	return strings.Join(slices.Insert(rest, first, imports...), "")
}
