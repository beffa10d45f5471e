package schema

import (
	"embed"
	"slices"
	"strings"
)

//go:embed *.cue
var languageFiles embed.FS

// CUE is the config language's schema: config.cue, and then the other .cue files of this folder.
var CUE = joinLanguageFiles()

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
	return strings.Join(texts, "\n")
}
