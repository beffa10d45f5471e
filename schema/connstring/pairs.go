package connstring

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

const dotNet = ".net"

// Few configs have these forms, so their patterns are not compiled at start.
const (
	// libpq separates by space, and escapes with a backslash.
	libpqPair = `^(\w+)\s*=\s*('(?:[^'\\]|\\.)*'|(?:[^'\s\\]|\\.)(?:[^\s\\]|\\.)*|$)\s*`
	// .NET separates by semicolons, and doubles a quote within quotes.
	dotNetPair = `^([A-Za-z][\w -]*?)\s*=\s*('(?:[^']|'')*'|"(?:[^"]|"")*"|[^;'"][^;]*?|)\s*(?:;[;\s]*|$)`
	// dotNetStart matches a first value that a semicolon ends.
	dotNetStart = `^[^=]+=[^=';]*;`
)

func unquoteLibpq(value string) string {
	if strings.HasPrefix(value, "'") {
		value = value[1 : len(value)-1]
	}
	return regexp.MustCompile(`\\(.)`).ReplaceAllString(value, "$1")
}

func unquoteDotNet(value string) string {
	if value == "" || (value[0] != '\'' && value[0] != '"') {
		return value
	}
	quote := value[:1]
	return strings.ReplaceAll(value[1:len(value)-1], quote+quote, quote)
}

func parsePairs(text string) (*Parts, error) {
	p, pattern, unquote := new(Parts), libpqPair, unquoteLibpq
	if regexp.MustCompile(dotNetStart).MatchString(text) {
		p.Tool, pattern, unquote = dotNet, dotNetPair, unquoteDotNet
	}
	pair := regexp.MustCompile(pattern)
	var settings []Param
	for text != "" {
		match := pair.FindStringSubmatch(text)
		if match == nil {
			return nil, errors.New("it is not key=value throughout; put a value that holds a space or a semicolon in single quotes")
		}
		settings = append(settings, Param{Name: match[1], Value: unquote(match[2])})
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
		understood = understood && (strings.HasPrefix(param.Name, "ssl") || slices.Contains(libpqOptions, param.Name))
	}
	return understood
}

var libpqOptions = []string{"application_name", "connect_timeout", "options", "passfile", "target_session_attrs"}
