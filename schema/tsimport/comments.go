package tsimport

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// commentIndex hands the comments above and beside a line to the first value written on it.
type commentIndex struct{ files map[string]*fileComments }

type fileComments struct {
	// opening holds the lines whose comments head the file, unless a value claims them.
	opening []int
	above   map[int][]string
	beside  map[int]string
}

func newCommentIndex() *commentIndex { return &commentIndex{map[string]*fileComments{}} }

func (c *commentIndex) file(path string) *fileComments {
	if c.files[path] == nil {
		source, _ := readFile(path) // the bundler has just read it; without it there are no comments
		c.files[path] = scanComments(string(source))
	}
	return c.files[path]
}

// header returns what is left above the first statement, the imports and the exports.
func (c *commentIndex) header(path string) []string {
	var lines []string
	for _, line := range slices.Compact(c.file(path).opening) {
		lines = append(lines, c.file(path).above[line]...)
	}
	return lines
}

func (c *commentIndex) attach(n *draft.Node, at policy.Origin) {
	if at.File == "" {
		return
	}
	file := c.file(at.File)
	n.Commented(file.above[at.Line]...)
	if remark := file.beside[at.Line]; remark != "" && n.Remark == "" {
		n.Remark = remark
	} else if remark != "" {
		n.Commented(remark)
	}
	delete(file.above, at.Line)
	delete(file.beside, at.Line)
}

// lexeme matches a comment, a string, a template, a regex literal after what can precede one, or any
// other character. esbuild keeps no comments, and a mistake here can only misplace one.
var lexeme = lazy.Regexp(`//[^\n]*|^#![^\n]*|/\*(?s:.*?)\*/` +
	`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`(?:[^`\\\\]|\\\\(?s:.))*`" +
	`|[(,=:\[!&|?] */(?:[^/*\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])*/` +
	`|\w+|\n|[^\s\x{feff}]`)

// directive matches what was written for tools that no longer read the file.
var directive = lazy.Regexp(`^(@ts-|@type\b|@satisfies\b|eslint|prettier-|biome-|/ *<reference)`)

func scanComments(source string) *fileComments {
	file := &fileComments{opening: []int{0}, above: map[int][]string{}, beside: map[int]string{}}
	var pending []string
	line, lastCodeLine, previous := 1, 0, ""
	for _, text := range lexeme().FindAllString(source, -1) {
		switch {
		case text == "\n" && previous == "\n" && lastCodeLine == 0:
			file.above[0], pending = append(file.above[0], pending...), nil // set apart from the first statement
		case text == "\n", strings.HasPrefix(text, "#!"):
		case strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*"):
			if lines := commentLines(text); line == lastCodeLine {
				file.beside[line] = strings.TrimSpace(file.beside[line] + " " + strings.Join(lines, " "))
			} else {
				pending = append(pending, lines...)
			}
		default:
			if lastCodeLine == 0 || text == "import" || text == "export" {
				file.opening = append(file.opening, line)
			}
			if len(pending) > 0 {
				file.above[line] = pending
			}
			pending, lastCodeLine = nil, line+strings.Count(text, "\n")
		}
		line, previous = line+strings.Count(text, "\n"), text
	}
	return file
}

func commentLines(text string) []string {
	block := strings.HasPrefix(text, "/*")
	if text = text[2:]; block {
		text = strings.TrimSuffix(text, "*/")
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); block {
			line = strings.TrimSpace(strings.TrimLeft(line, "*"))
		}
		if (line != "" || !block) && !directive().MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}
