package schema

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// jsSpace is what \s matches in JavaScript beyond what it does in RE2.
const jsSpace = `\s\v\x{FEFF}\p{Z}`

// CompilePattern compiles the regex of a redaction pattern. It is RE2, and also takes
// JavaScript's \uXXXX and its wider \s, so that a pattern written for it misses nothing.
func CompilePattern(source string) (*regexp.Regexp, error) {
	var out strings.Builder
	inClass := false
	for i := 0; i < len(source); i++ {
		switch rest := source[i:]; {
		case strings.HasPrefix(rest, `\u`) && len(rest) >= 6 && strings.Trim(rest[2:6], "0123456789abcdefABCDEF") == "":
			out.WriteString(`\x{` + rest[2:6] + `}`)
			i += 5
		case strings.HasPrefix(rest, `\s`) && inClass:
			out.WriteString(jsSpace)
			i++
		case strings.HasPrefix(rest, `\s`):
			out.WriteString("[" + jsSpace + "]")
			i++
		case rest[0] == '\\' && len(rest) > 1:
			out.WriteString(rest[:2])
			i++
		case strings.HasPrefix(rest, "[^]") && !inClass:
			out.WriteString("(?s:.)")
			i += 2
		case strings.HasPrefix(rest, "[:") && inClass && strings.Contains(rest, ":]"):
			name := rest[:strings.Index(rest, ":]")+2]
			out.WriteString(name)
			i += len(name) - 1
		default:
			inClass = rest[0] == '[' || inClass && rest[0] != ']'
			out.WriteByte(rest[0])
		}
	}
	compiled, err := regexp.Compile(out.String())
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("not a valid regex: %s; patterns are RE2, which has no lookahead, lookbehind or backreferences", fault.Code)
	}
	return compiled, err
}
