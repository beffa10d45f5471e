package schema

import (
	"embed"
	"regexp"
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

// Prepare compiles the schema, which takes a few milliseconds. A program may do so while it starts; Load does it if need be.
func Prepare() { configLanguage().Compile() }

// JSONSchema returns the schema of a whole config as JSON Schema, made from the CUE one.
func JSONSchema() ([]byte, error) { return configLanguage().JSONSchema() }

var importLine = regexp.MustCompile(`(?m)^import ".*"\n`)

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
	joined := strings.Join(texts, "\n")
	// In one file, all imports stand before the first declaration.
	imports := slices.Compact(slices.Sorted(slices.Values(importLine.FindAllString(joined, -1))))
	return strings.Replace(importLine.ReplaceAllString(joined, ""), "\n#Config\n", "\n"+strings.Join(imports, "")+"#Config\n", 1)
}
