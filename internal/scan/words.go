package scan

import (
	"strings"
	"unicode"
)

// words are the parts of a name, in lower case and in the singular: APIKeys2 is api, key.
type words []string

func wordsOf(name string) (ws words) {
	letters := []rune(name)
	start := 0
	for i := 0; i <= len(letters); i++ {
		isLetter := i < len(letters) && unicode.IsLetter(letters[i])
		if isLetter && !startsWord(letters, i) {
			continue
		}
		if i > start {
			ws = append(ws, singular(strings.ToLower(string(letters[start:i]))))
		}
		start = i
		if !isLetter {
			start++
		}
	}
	return ws
}

// startsWord finds the edges inside passwordHash and APIKey, but none in IPs.
func startsWord(letters []rune, i int) bool {
	if i == 0 || !unicode.IsUpper(letters[i]) {
		return false
	}
	lowerAt := func(i int) bool { return i < len(letters) && unicode.IsLower(letters[i]) }
	return lowerAt(i-1) || (lowerAt(i+1) && lowerAt(i+2))
}

func singular(word string) string {
	switch {
	case word == "people":
		return "person"
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "shes"):
		return strings.TrimSuffix(word, "es")
	case len(word) > 4 && strings.HasSuffix(word, "ies") && word != "cookies":
		return strings.TrimSuffix(word, "ies") + "y"
	case len(word) < 3, strings.HasSuffix(word, "ss"), strings.HasSuffix(word, "us"), list("has sms gps nhs aws").has(word):
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// fromEnd returns the last word for 0, the one before it for 1, and "" past the start.
func (ws words) fromEnd(n int) string {
	if n >= len(ws) {
		return ""
	}
	return ws[len(ws)-1-n]
}

func (ws words) last() string { return ws.fromEnd(0) }

// without drops the words at the end that are in the list. It keeps the first word.
func (ws words) without(suffixes list) words {
	for len(ws) > 1 && suffixes.has(ws.last()) {
		ws = ws[:len(ws)-1]
	}
	return ws
}

func (ws words) holds(l list) bool {
	for end := range ws {
		if ws[:end+1].endsIn(l) {
			return true
		}
	}
	return false
}

// endsIn reports whether the last one, two or three words are in the list.
// They are joined, so that first_name, firstName and firstname are all alike.
func (ws words) endsIn(l list) bool {
	for n := 1; n <= min(3, len(ws)); n++ {
		if l.has(strings.Join(ws[len(ws)-n:], "")) {
			return true
		}
	}
	return false
}

// is reports whether the whole name is in the list.
func (ws words) is(l list) bool { return l.has(strings.Join(ws, "")) }

// A list is words that are parted by white space. Being a constant, it costs other commands nothing at start.
type list string

func (l list) has(word string) bool {
	if word == "" {
		return false
	}
	for from := 0; ; {
		i := strings.Index(string(l[from:]), word)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(word)
		startsEntry := start == 0 || l[start-1] <= ' '
		endsEntry := end == len(l) || l[end] <= ' '
		if startsEntry && endsEntry {
			return true
		}
		from = start + 1
	}
}
