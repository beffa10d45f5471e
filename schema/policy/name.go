package policy

import "strings"

// Name is what a table, view, collection or operation resolves to.
type Name struct {
	Schema, Table string
	// Elsewhere marks a table that its bare name does not lead to. A bare key restricts it, but never opens it.
	Elsewhere bool
	// System marks a table that only a qualified key of the source opens:
	// a system table, or one in another MySQL database.
	System bool
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// IsPattern reports whether a name holds a *, which stands for any text.
func IsPattern(name string) bool { return strings.Contains(name, "*") }

// Match reports whether a name fits a pattern. It compares letter for letter, so both should be in lower case.
func Match(pattern, name string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return prefix == name
	}
	name, ok := strings.CutPrefix(name, prefix)
	for ok {
		var part string
		part, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

// lowered is a Name in lower case, as keys are.
type lowered struct {
	schema, bare, qualified string
	elsewhere               bool
}

func (n Name) lower() lowered {
	s := lowered{schema: strings.ToLower(n.Schema), bare: strings.ToLower(n.Table), elsewhere: n.Elsewhere}
	s.qualified = s.bare
	if s.schema != "" {
		s.qualified = s.schema + "." + s.bare
	}
	return s
}

// Matches reports whether a table key, in lower case, bears on n.
func (n Name) Matches(key string) bool { return n.lower().matches(key) }

func (s lowered) matches(key string) bool { return Match(key, s.bare) || s.matchesWithSchema(key) }

// opens reports whether a key lists the table, so that a layer's default does not apply to it.
func (s lowered) opens(key string) bool {
	return s.matchesWithSchema(key) || (!s.elsewhere && Match(key, s.bare))
}

// matchesWithSchema takes *.orders for the table orders in any schema, or in none.
func (s lowered) matchesWithSchema(key string) bool {
	if s.schema == "" {
		return strings.HasPrefix(key, "*.") && Match(key[2:], s.bare)
	}
	return strings.Contains(key, ".") && Match(key, s.qualified)
}

// plainKeys returns the keys that match the table and are found by lookup. See isTablePattern.
func (s lowered) plainKeys() []string {
	keys := make([]string, 0, 4)
	keys = append(keys, s.qualified)
	if s.schema != "" {
		keys = append(keys, s.schema+".*", s.bare)
	}
	for i := range len(s.bare) {
		if s.bare[i] == '.' {
			keys = append(keys, s.bare[:i]+".*")
		}
	}
	return keys
}

// isTablePattern reports whether a key must be tried on every name. A whole schema, such as hr.*, need not.
func isTablePattern(key string) bool { return IsPattern(strings.TrimSuffix(key, ".*")) }
