package redact

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isDigit(c byte) bool      { return c-'0' < 10 }
func isLetter(c byte) bool     { return (c|0x20)-'a' < 26 }
func isAlnum(c byte) bool      { return isDigit(c) || isLetter(c) }
func isWord(c byte) bool       { return isAlnum(c) || c == '_' }
func isBase64URL(c byte) bool  { return isWord(c) || c == '-' }
func isUpperAlnum(c byte) bool { return isDigit(c) || c-'A' < 26 }

// at returns text[i], or 0 beyond either end.
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skip(text []byte, i int, class func(byte) bool) int {
	for i < len(text) && class(text[i]) {
		i++
	}
	return i
}

// nextWord returns where the next word with this prefix starts, or -1.
func nextWord(text []byte, from int, prefix string) int {
	for {
		i := bytes.Index(text[from:], []byte(prefix))
		if i < 0 {
			return -1
		}
		if from += i; !isWord(at(text, from-1)) {
			return from
		}
		from++
	}
}

// inAddress admits accented Latin, Greek and Cyrillic letters, but not the scripts that
// are written without spaces, where an address would swallow its sentence.
func inAddress(r rune, punctuation string) bool {
	if r < utf8.RuneSelf {
		return isAlnum(byte(r)) || strings.IndexByte(punctuation, byte(r)) >= 0
	}
	return r < 0x530 && unicode.IsLetter(r)
}

func findEmail(text []byte, from int) (start, end int) {
	for next := from; ; {
		i := bytes.IndexByte(text[next:], '@')
		if i < 0 {
			return -1, -1
		}
		sign := next + i
		next = sign + 1
		start, end = localPartStart(text, from, sign), domainEnd(text, next)
		if start == sign || end < 0 {
			continue
		}
		if isMailbox(text[start:sign], text[next:end]) {
			return start, end
		}
		from, next = end, end
	}
}

func localPartStart(text []byte, from, sign int) int {
	start := sign
	for i := sign; i > from; {
		r, size := utf8.DecodeLastRune(text[from:i])
		if !inAddress(r, "_.%+-") {
			break
		}
		if i -= size; inAddress(r, "_") {
			start = i
		}
	}
	return start
}

// domainEnd returns the end of the longest domain at start, or -1.
func domainEnd(text []byte, start int) int {
	end := -1
	for i := start; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if !inAddress(r, ".-") {
			break
		}
		if r == '.' && i > start {
			if last := skip(text, i+1, isLetter); last-i > 2 && !isWord(at(text, last)) {
				end = last
			}
		}
		i += size
	}
	return end
}

// None of these is a top-level domain.
var fileExtensions = []string{"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "pdf", "css", "js", "json"}

// isMailbox tells an address from a file name (logo@2x.png) and from a git remote.
func isMailbox(local, domain []byte) bool {
	last := domain[bytes.LastIndexByte(domain, '.')+1:]
	return string(local) != "git" &&
		!slices.ContainsFunc(fileExtensions, func(ext string) bool { return bytes.EqualFold(last, []byte(ext)) })
}

func findJWT(text []byte, from int) (start, end int) {
	for {
		if start = nextWord(text, from, "eyJ"); start < 0 {
			return -1, -1
		}
		from = skip(text, start, isBase64URL)
		parts := 1
		for end = from; parts < 3 && at(text, end) == '.' && isBase64URL(at(text, end+1)); parts++ {
			end = skip(text, end+1, isBase64URL)
		}
		if parts == 3 && from > start+len("eyJ") {
			return start, end
		}
	}
}

func findAWSKey(text []byte, from int) (start, end int) {
	for ; ; from = end {
		if start = nextWord(text, from, "A"); start < 0 {
			return -1, -1
		}
		end = skip(text, start, isUpperAlnum)
		if end-start == 20 && !isWord(at(text, end)) {
			if prefix := text[start : start+4]; string(prefix) == "AKIA" || string(prefix) == "ASIA" {
				return start, end
			}
		}
	}
}

func findGitHubToken(text []byte, from int) (start, end int) {
	for ; ; from = start + 1 {
		if start = nextWord(text, from, "gh"); start < 0 {
			return -1, -1
		}
		if strings.IndexByte("posu", at(text, start+2)) < 0 || at(text, start+3) != '_' {
			continue
		}
		if end = skip(text, start+4, isAlnum); end-start >= 40 && !isWord(at(text, end)) {
			return start, end
		}
	}
}

func findSSN(text []byte, from int) (start, end int) {
	const shape = "000-00-0000"
	for start = from; start+len(shape) <= len(text); start++ {
		end = start + len(shape)
		if text[start+3] == '-' && hasShape(text, start, shape, isDigit) && !isWord(at(text, start-1)) && !isWord(at(text, end)) {
			return start, end
		}
	}
	return -1, -1
}

// hasShape reports whether text at start has the shape's hyphens, and bytes of the class between them.
func hasShape(text []byte, start int, shape string, class func(byte) bool) bool {
	for i := range len(shape) {
		if c := at(text, start+i); shape[i] == '-' && c != '-' || shape[i] != '-' && !class(c) {
			return false
		}
	}
	return true
}
