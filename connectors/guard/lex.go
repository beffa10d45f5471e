package guard

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Tokenize splits sql as the database would, and blanks out its comments.
func (f Family) Tokenize(sql string) (*Text, error) {
	if i := strings.IndexByte(sql, 0); i >= 0 || !utf8.ValidString(sql) {
		return nil, SyntaxError(sql, max(i, 0), "the text must be UTF-8 with no NUL; pass such values in params")
	}
	l := lexer{Text: &Text{SQL: sql, family: f, Tokens: make([]Token, 0, min(len(sql)/4+4, 512))}}
	for l.pos < len(sql) {
		start := l.pos
		if problem := l.next(); problem != "" {
			return nil, SyntaxError(sql, start, problem)
		}
	}
	if l.blanked != nil {
		l.SQL = string(l.blanked)
	}
	return l.Text, nil
}

type lexer struct {
	*Text
	pos        int
	blanked    []byte
	lastEscape bool // the last token was a Postgres E'' string, which a further string continues
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

func (l *lexer) peek(n int) byte {
	if l.pos+n < len(l.SQL) {
		return l.SQL[l.pos+n]
	}
	return 0
}

func (l *lexer) skip(from int, while func(byte) bool) int {
	for from < len(l.SQL) && while(l.SQL[from]) {
		from++
	}
	return from
}

func (l *lexer) emit(kind TokenKind, end int) string {
	l.Tokens = append(l.Tokens, Token{Span: Span{l.pos, end}, Kind: kind})
	l.pos, l.lastEscape = end, false
	return ""
}

// follows reports whether the last token is this sign, with no space after it.
func (l *lexer) follows(sign string) bool {
	last := len(l.Tokens) - 1
	return l.At(last) == sign && l.Tokens[last].End == l.pos
}

// next reads one token, space or comment, or says what is wrong.
func (l *lexer) next() string {
	c, f := l.peek(0), l.family
	switch {
	case c == ' ' || '\t' <= c && c <= '\r':
		l.pos++
		return ""
	case c == '-' && l.peek(1) == '-' && (f != MySQL || l.peek(2) <= ' ' || l.peek(2) == 0x7f), c == '#' && f == MySQL:
		return l.blank(l.skip(l.pos, func(c byte) bool { return c != '\n' && (c != '\r' || f != Postgres) }))
	case c == '/' && l.peek(1) == '*':
		return l.blockComment()
	case f == Postgres && (c|0x20 == 'e' && l.peek(1) == '\'' || c == '\'' && l.lastEscape):
		problem := l.quoted(StringToken, strings.IndexByte(l.SQL[l.pos:], '\''), '\'', true)
		l.lastEscape = true
		return problem
	case c == '\'', c == '"' && f == MySQL:
		return l.quoted(StringToken, 0, c, f == MySQL)
	case c == '"', c == '`' && f != Postgres:
		return l.quoted(QuotedToken, 0, c, false)
	case c == '[' && f == SQLite:
		if n := strings.IndexByte(l.SQL[l.pos:], ']'); n >= 0 {
			return l.emit(QuotedToken, l.pos+n+1)
		}
		return "a name is not closed"
	case c == '?' && f != Postgres, c == '$' && f != MySQL && isDigit(l.peek(1)):
		return l.placeholder()
	case c == '$' && f == Postgres:
		return l.dollarQuoted()
	case f == MySQL && isWordByte(c) && l.follows("."):
		return l.emit(WordToken, l.skip(l.pos, isWordByte))
	case isDigit(c), c == '.' && isDigit(l.peek(1)) && (f != MySQL || l.pos == 0 || !isWordByte(l.SQL[l.pos-1])):
		return l.number()
	case c == '$' && f == MySQL:
		return "put a name that starts with $ in backticks, and write placeholders as ?"
	case isWordByte(c):
		return l.emit(WordToken, l.skip(l.pos, isWordByte))
	case c == '\\' || c < ' ':
		return "this character has no place outside a string"
	}
	return l.emit(SignToken, l.pos+1)
}

func (l *lexer) blank(end int) string {
	if l.family == MySQL && l.follows("-") && l.At(len(l.Tokens)-2) == "-" {
		return "put a space between a minus sign and a comment" // or blanking would make a new comment
	}
	if l.blanked == nil {
		l.blanked = []byte(l.SQL)
	}
	for ; l.pos < end; l.pos++ {
		if l.blanked[l.pos] != '\n' {
			l.blanked[l.pos] = ' '
		}
	}
	return ""
}

func (l *lexer) blockComment() string {
	if l.family == MySQL && (l.peek(2) == '!' || l.peek(2) == 'M' && l.peek(3) == '!') {
		return "the server would run this comment; write its content as plain SQL"
	}
	depth := 1
	for i := l.pos + 2; i+1 < len(l.SQL); i++ {
		switch pair := l.SQL[i : i+2]; {
		case pair == "/*" && l.family == Postgres:
			depth++
			i++
		case pair == "*/":
			if depth--; depth == 0 {
				return l.blank(i + 2)
			}
			i++
		}
	}
	if l.family == SQLite {
		return l.blank(len(l.SQL))
	}
	return "a comment is not closed"
}

func (l *lexer) quoted(kind TokenKind, prefix int, quote byte, backslashes bool) string {
	for i := l.pos + prefix + 1; i < len(l.SQL); i++ {
		switch c := l.SQL[i]; {
		case c == '\\' && backslashes, c == quote && i+1 < len(l.SQL) && l.SQL[i+1] == quote:
			i++
		case c == quote:
			return l.emit(kind, i+1)
		}
	}
	return "a quote is not closed"
}

func (l *lexer) dollarQuoted() string {
	end := l.skip(l.pos+1, func(c byte) bool { return isWordByte(c) && c != '$' })
	if end == len(l.SQL) || l.SQL[end] != '$' {
		return "placeholders are written $1, $2"
	}
	tag := l.SQL[l.pos : end+1]
	if n := strings.Index(l.SQL[end+1:], tag); n >= 0 {
		return l.emit(StringToken, end+1+n+len(tag))
	}
	return "a quote is not closed"
}

func (l *lexer) placeholder() string {
	end, number := l.skip(l.pos+1, isDigit), l.params+1
	if end > l.pos+1 {
		number, _ = strconv.Atoi(l.SQL[l.pos+1 : end])
	}
	// SQLite would read $1( or $1:: as the start of a longer name.
	joined := end < len(l.SQL) && (isWordByte(l.SQL[end]) || l.family == SQLite && strings.IndexByte("(:", l.SQL[end]) >= 0)
	if number < 1 || number > maxParams || joined || l.family == MySQL && end > l.pos+1 {
		return "placeholders are written " + l.family.Placeholders()
	}
	l.emit(ParamToken, end)
	l.Tokens[len(l.Tokens)-1].param = int32(number - 1)
	l.params = max(l.params, number)
	return ""
}

func (l *lexer) number() string {
	digits := func(c byte) bool { return isDigit(c) || c == '_' && l.family != MySQL }
	whole := l.skip(l.pos, digits)
	end := whole
	if end < len(l.SQL) && l.SQL[end] == '.' {
		end = l.skip(end+1, digits)
	}
	if rest := l.SQL[end:]; len(rest) > 1 && rest[0]|0x20 == 'e' {
		if exponent := strings.TrimLeft(rest[1:], "+-"); len(rest)-len(exponent) <= 2 && exponent != "" && isDigit(exponent[0]) {
			end = l.skip(len(l.SQL)-len(exponent), digits)
		}
	}
	switch joined := l.skip(end, isWordByte); {
	case joined == end:
		return l.emit(NumberToken, end)
	case end == l.pos+1 && l.peek(0) == '0' && strings.IndexByte("xXbBoO", l.peek(1)) >= 0:
		return l.emit(NumberToken, joined)
	case end == whole && l.family == MySQL:
		return l.emit(WordToken, joined) // MySQL's names may start with digits
	}
	return "put a space after the number"
}
