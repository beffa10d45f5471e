package connectors

import (
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// plain marks the bytes that stand for themselves in a string. '<' does not, so that data cannot close the wrapper.
var plain = func() (table [256]bool) {
	for c := ' '; c < 0x7f; c++ {
		table[c] = c != '"' && c != '\\' && c != '<'
	}
	return table
}()

var shortEscapes = [utf8.RuneSelf]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

// Verbatim writes a string that patterns must not touch, such as a decimal or a date.
func (w *Writer) Verbatim(text []byte) {
	w.note(text, anyString)
	w.buf = append(w.buf, '\\', '"')
	start := 0
	for i := 0; i < len(text); {
		c := text[i]
		if plain[c] {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if size > 1 && !Invisible(r) {
			i += size
			continue
		}
		w.buf = append(w.buf, text[start:i]...)
		if c < utf8.RuneSelf && shortEscapes[c] != "" {
			w.Raw(shortEscapes[c])
		} else {
			w.escapeRune(r)
		}
		i += size
		start = i
	}
	w.buf = append(append(w.buf, text[start:]...), '\\', '"')
	w.escapes += 2
}

// Invisible reports whether r could hide or reorder text for a reader. Escaping it keeps the value exact.
func Invisible(r rune) bool {
	if r < 0x61c {
		return r < 0xa0
	}
	return r == 0x2028 || r == 0x2029 || r >= 0xe0000 && r <= 0xe007f || r < 0x2070 && unicode.Is(unicode.Bidi_Control, r)
}

func (w *Writer) escapeRune(r rune) {
	const hex = "0123456789abcdef"
	var units [2]uint16
	for _, u := range utf16.AppendRune(units[:0], r) {
		w.buf = append(w.buf, '\\', '\\', 'u', hex[u>>12], hex[u>>8&15], hex[u>>4&15], hex[u&15])
		w.escapes++
	}
}
