package syntax

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Tokenize splits sql as the database would, and blanks out its comments.
func (d *Dialect) Tokenize(sql string) (*Text, error) {
	nul := strings.IndexByte(sql, 0)
	if nul >= 0 || !utf8.ValidString(sql) {
		return nil, Unreadable(sql, max(nul, 0), "the text must be UTF-8 with no NUL; pass such values in params")
	}
	l := lexer{Text: &Text{SQL: sql, dialect: d, Tokens: make([]Token, 0, min(len(sql)/4+4, 8192))}}
	for l.pos < len(sql) {
		start := l.pos
		if err := l.next(); err != nil {
			return nil, Unreadable(sql, start, err.Error())
		}
	}
	if l.blanked != nil {
		l.SQL = string(l.blanked)
	}
	return l.Text, nil
}

type lexer struct {
	*Text
	pos         int
	blanked     []byte
	afterEscape bool // the last token was an E'' string, which a further string continues
}

const byteOrderMark = "\uFEFF"

var errOpenQuote = errors.New("a quote is not closed")

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isWordByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func endsWord(r rune) bool { return r < utf8.RuneSelf && !isWordByte(byte(r)) }

func isSpace(c byte) bool { return c == ' ' || ('\t' <= c && c <= '\r') }

func oneOf(c byte, signs string) bool { return strings.IndexByte(signs, c) >= 0 }

// at returns the byte at an offset, or 0 outside the text.
func (l *lexer) at(offset int) byte {
	if offset < 0 || offset >= len(l.SQL) {
		return 0
	}
	return l.SQL[offset]
}

func (l *lexer) peek(n int) byte { return l.at(l.pos + n) }

func (l *lexer) skip(from int, while func(byte) bool) int {
	for from < len(l.SQL) && while(l.SQL[from]) {
		from++
	}
	return from
}

func (l *lexer) emit(kind TokenKind, end int) error {
	l.Tokens = append(l.Tokens, Token{Span: Span{l.pos, end}, Kind: kind})
	l.pos = end
	l.afterEscape = false
	return nil
}

// follows reports whether the last token is this sign, with no space after it.
func (l *lexer) follows(sign string) bool {
	last := len(l.Tokens) - 1
	return l.At(last) == sign && l.Tokens[last].End == l.pos
}

// next reads one token, space or comment.
func (l *lexer) next() error {
	c, d := l.peek(0), l.dialect
	switch {
	case isSpace(c):
		l.pos++
		return nil
	case strings.HasPrefix(l.SQL[l.pos:], byteOrderMark): // SQLite skips one before any token
		return l.blank(l.pos + len(byteOrderMark))
	case l.atEscapeString():
		return l.escapeString()
	case isLetter(c):
		return l.word()
	case l.atLineComment():
		return l.lineComment()
	case c == '/' && l.peek(1) == '*':
		return l.blockComment()
	case oneOf(c, d.StringQuotes):
		return l.quoted(StringToken, l.pos, d.BackslashEscapes)
	case oneOf(c, d.NameQuotes):
		return l.quotedName()
	case oneOf(c, d.PlaceholderSigns) && (c == '?' || isDigit(l.peek(1))):
		return l.placeholder()
	case c == '$' && d.DollarQuotes:
		return l.dollarQuoted()
	case d.NamesStartWithDigits && isWordByte(c) && l.follows("."):
		return l.word()
	case l.atNumber():
		return l.number()
	case c == '$' && !oneOf(c, d.PlaceholderSigns):
		return errors.New("put a name that starts with $ in backticks, and write placeholders as ?")
	case isWordByte(c):
		return l.word()
	case c == '\\' || c < ' ':
		return errors.New("this character has no place outside a string")
	}
	return l.emit(SignToken, l.pos+1)
}

func (l *lexer) word() error { return l.emit(WordToken, l.skip(l.pos, isWordByte)) }

func (l *lexer) atLineComment() bool {
	if l.peek(0) == '#' {
		return l.dialect.HashComments
	}
	if l.peek(0) != '-' || l.peek(1) != '-' {
		return false
	}
	return !l.dialect.DashCommentsNeedSpace || l.peek(2) <= ' ' || l.peek(2) == 0x7f
}

func (l *lexer) lineComment() error {
	enders := "\n"
	if l.dialect.ReturnEndsComments {
		enders = "\n\r"
	}
	return l.blank(l.skip(l.pos, func(c byte) bool { return !oneOf(c, enders) }))
}

func (l *lexer) blockComment() error {
	body := l.SQL[l.pos+2:]
	if l.dialect.ExecutableComments && (strings.HasPrefix(body, "!") || strings.HasPrefix(body, "M!")) {
		return errors.New("the server would run this comment; write its content as plain SQL")
	}
	depth := 1
	for i := l.pos + 2; i+1 < len(l.SQL); i++ {
		switch pair := l.SQL[i : i+2]; {
		case pair == "/*" && l.dialect.NestedComments:
			depth++
			i++
		case pair == "*/" && depth == 1:
			return l.blank(i + 2)
		case pair == "*/":
			depth--
			i++
		}
	}
	if l.dialect.UnclosedComments {
		return l.blank(len(l.SQL))
	}
	return errors.New("a comment is not closed")
}

func (l *lexer) blank(end int) error {
	// Two minus signs and the blanks after them would make a new comment.
	if l.dialect.DashCommentsNeedSpace && l.follows("-") && l.At(len(l.Tokens)-2) == "-" {
		return errors.New("put a space between a minus sign and a comment")
	}
	if l.blanked == nil {
		l.blanked = []byte(l.SQL)
	}
	l.Comments = append(l.Comments, l.SQL[l.pos:end])
	for ; l.pos < end; l.pos++ {
		if l.blanked[l.pos] != '\n' {
			l.blanked[l.pos] = ' '
		}
	}
	return nil
}

func (l *lexer) atEscapeString() bool {
	if l.peek(0) == '\'' {
		return l.afterEscape
	}
	return l.dialect.EscapeStrings && l.peek(1) == '\'' && oneOf(l.peek(0), "eE")
}

func (l *lexer) escapeString() error {
	opener := l.pos + strings.IndexByte(l.SQL[l.pos:], '\'')
	err := l.quoted(StringToken, opener, true)
	l.afterEscape = true
	return err
}

func (l *lexer) quotedName() error {
	if l.peek(0) != '[' {
		return l.quoted(QuotedToken, l.pos, false)
	}
	length := strings.IndexByte(l.SQL[l.pos:], ']')
	if length < 0 {
		return errors.New("a name is not closed")
	}
	return l.emit(QuotedToken, l.pos+length+1)
}

// quoted reads up to the quote that closes the one at opener.
func (l *lexer) quoted(kind TokenKind, opener int, backslashes bool) error {
	quote := l.SQL[opener]
	for i := opener + 1; i < len(l.SQL); i++ {
		switch c := l.SQL[i]; {
		case c == '\\' && backslashes, c == quote && l.at(i+1) == quote:
			i++
		case c == quote:
			return l.emit(kind, i+1)
		}
	}
	return errOpenQuote
}

func (l *lexer) dollarQuoted() error {
	end := l.skip(l.pos+1, func(c byte) bool { return isWordByte(c) && c != '$' })
	if l.at(end) != '$' {
		return l.badPlaceholder()
	}
	tag := l.SQL[l.pos : end+1]
	length := strings.Index(l.SQL[end+1:], tag)
	if length < 0 {
		return errOpenQuote
	}
	return l.emit(StringToken, end+1+length+len(tag))
}

func (l *lexer) placeholder() error {
	end := l.skip(l.pos+1, isDigit)
	number := l.Params + 1
	if digits := l.SQL[l.pos+1 : end]; digits != "" {
		if !l.dialect.NumberedPlaceholders {
			return l.badPlaceholder()
		}
		number, _ = strconv.Atoi(digits)
	}
	longer := l.dialect.LongPlaceholderNames && oneOf(l.at(end), "(:")
	if number < 1 || number > maxParams || longer || isWordByte(l.at(end)) {
		return l.badPlaceholder()
	}
	l.emit(ParamToken, end)
	l.Tokens[len(l.Tokens)-1].Param = int32(number - 1)
	l.Params = max(l.Params, number)
	return nil
}

func (l *lexer) badPlaceholder() error {
	return errors.New("placeholders are written " + l.dialect.Placeholders())
}

func (l *lexer) atNumber() bool {
	if l.peek(0) != '.' {
		return isDigit(l.peek(0))
	}
	qualifies := l.dialect.NamesStartWithDigits && isWordByte(l.peek(-1))
	return isDigit(l.peek(1)) && !qualifies
}

func (l *lexer) inNumber(c byte) bool { return isDigit(c) || (c == '_' && l.dialect.DigitSeparators) }

func (l *lexer) number() error {
	whole := l.skip(l.pos, l.inNumber)
	end := whole
	if l.at(end) == '.' {
		end = l.skip(end+1, l.inNumber)
	}
	end = l.skipExponent(end)
	wordEnd := l.skip(end, isWordByte)
	switch {
	case wordEnd == end:
		return l.emit(NumberToken, end)
	case end == l.pos+1 && l.peek(0) == '0' && oneOf(l.peek(1), "xXbBoO"):
		return l.emit(NumberToken, wordEnd)
	case end == whole && l.dialect.NamesStartWithDigits:
		return l.emit(WordToken, wordEnd)
	}
	return errors.New("put a space after the number")
}

func (l *lexer) skipExponent(from int) int {
	digits := from + 1
	if oneOf(l.at(digits), "+-") {
		digits++
	}
	if !oneOf(l.at(from), "eE") || !isDigit(l.at(digits)) {
		return from
	}
	return l.skip(digits, l.inNumber)
}
