package connstring

import (
	"errors"
	"regexp"
	"strings"
)

const dotNet = ".net"

// A pairSyntax is one way to write keys and values.
type pairSyntax struct {
	pair    *regexp.Regexp // the next key and its value
	unquote func(value string) string
}

var (
	// libpq separates by space, and escapes with a backslash.
	libpqPairs = pairSyntax{
		regexp.MustCompile(`^(\w+)\s*=\s*('(?:[^'\\]|\\.)*'|(?:[^'\s\\]|\\.)(?:[^\s\\]|\\.)*|$)\s*`),
		func(value string) string {
			if strings.HasPrefix(value, "'") {
				value = value[1 : len(value)-1]
			}
			return backslashed.ReplaceAllString(value, "$1")
		},
	}
	backslashed = regexp.MustCompile(`\\(.)`)

	// .NET separates by semicolons, and doubles a quote within quotes.
	dotNetPairs = pairSyntax{
		regexp.MustCompile(`^([A-Za-z][\w -]*?)\s*=\s*('(?:[^']|'')*'|"(?:[^"]|"")*"|[^;'"][^;]*?|)\s*(?:;[;\s]*|$)`),
		func(value string) string {
			if value == "" || (value[0] != '\'' && value[0] != '"') {
				return value
			}
			quote := value[:1]
			return strings.ReplaceAll(value[1:len(value)-1], quote+quote, quote)
		},
	}
	// dotNetStart matches a first value that a semicolon ends.
	dotNetStart = regexp.MustCompile(`^[^=]+=[^=';]*;`)
)

func parsePairs(text string) (*Parts, error) {
	p, syntax := new(Parts), libpqPairs
	if dotNetStart.MatchString(text) {
		p.Tool, syntax = dotNet, dotNetPairs
	}
	var settings []Param
	for text != "" {
		match := syntax.pair.FindStringSubmatch(text)
		if match == nil {
			return nil, errors.New("it is not key=value throughout; put a value that holds a space or a semicolon in single quotes")
		}
		settings = append(settings, Param{Name: match[1], Value: syntax.unquote(match[2])})
		text = text[len(match[0]):]
	}
	if err := p.take(settings); err != nil {
		return nil, err
	}
	if !p.namesServer() {
		return nil, errors.New("it names no host; write host=… or a URL")
	}
	return p, nil
}

// namesServer is false where the default host would be tried because a key was not understood.
// libpq's own `dbname=shop user=ann` does mean the default host.
func (p *Parts) namesServer() bool {
	if len(p.Hosts) > 0 && p.Hosts[0].Name != "" {
		return true
	}
	understood := p.Tool != dotNet && p.Database+p.User != ""
	for _, param := range p.Params {
		if param.Name == "hostaddr" || param.Name == "service" {
			return true
		}
		understood = understood && libpqOption.MatchString(param.Name)
	}
	return understood
}

var libpqOption = regexp.MustCompile(`^(ssl[a-z]+|application_name|connect_timeout|options|passfile|target_session_attrs)$`)
