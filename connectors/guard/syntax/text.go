package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Text is one statement as tokens. Its comments are blanked out, so that the parser and the database
// cannot disagree about them, and offsets still point into what the caller wrote.
type Text struct {
	SQL    string
	Tokens []Token
	// Comments holds what was blanked out.
	Comments []string
	dialect  *Dialect
	shape    string
	Params   int // how many values its placeholders take
}

// Token is a word, literal or sign. Operators are split into single signs.
type Token struct {
	Span
	Kind  TokenKind
	Param int32 // a placeholder's index, from 0
}

// TokenKind is the kind of a Token.
type TokenKind uint8

const (
	SignToken TokenKind = iota
	WordToken
	QuotedToken // an identifier
	StringToken
	NumberToken
	ParamToken
)

// Dialect returns the dialect that split the text.
func (t *Text) Dialect() *Dialect { return t.dialect }

// Index returns the first token that starts at or after pos.
func (t *Text) Index(pos int) int {
	i, _ := slices.BinarySearchFunc(t.Tokens, pos, func(token Token, pos int) int { return token.Start - pos })
	return i
}

// At returns the text of token i, or nothing when there is none.
func (t *Text) At(i int) string {
	if i < 0 || i >= len(t.Tokens) {
		return ""
	}
	return t.SQL[t.Tokens[i].Start:t.Tokens[i].End]
}

// Kind returns the kind of token i.
func (t *Text) Kind(i int) TokenKind {
	if i < 0 || i >= len(t.Tokens) {
		return SignToken
	}
	return t.Tokens[i].Kind
}

// IsNumber reports whether token i is a number.
func (t *Text) IsNumber(i int) bool { return t.Kind(i) == NumberToken }

// Is reports whether token i is one of these signs or keywords. A part of a dotted name is no keyword.
func (t *Text) Is(i int, choices ...string) bool {
	text := t.At(i)
	for _, choice := range choices {
		if len(text) == len(choice) && strings.EqualFold(text, choice) {
			return t.Kind(i) != WordToken || !t.IsPartOfName(i)
		}
	}
	return false
}

// IsPartOfName reports whether a dot makes the word at token i a name, whatever it spells.
func (t *Text) IsPartOfName(i int) bool {
	if !t.dialect.KeywordsPrecedeDots {
		return t.At(i-1) == "." || t.At(i+1) == "."
	}
	followsDot := func(i int) bool { return t.Kind(i) == WordToken && t.At(i-1) == "." && t.Adjoins(i) }
	return followsDot(i) || (followsDot(i+2) && t.Adjoins(i+1))
}

// Adjoins reports whether token i follows the one before with no space.
func (t *Text) Adjoins(i int) bool { return t.Tokens[i-1].End == t.Tokens[i].Start }

// Range returns the span of tokens first to last.
func (t *Text) Range(first, last int) Span {
	return Span{t.Tokens[first].Start, t.Tokens[min(last, len(t.Tokens)-1)].End}
}

// Slice returns the text of a span.
func (t *Text) Slice(s Span) string { return t.SQL[s.Start:s.End] }

// Find returns the first of the keywords at or after token i and at its depth.
// Failing that, it returns the bracket that closes that depth, or the number of tokens.
func (t *Text) Find(i int, keywords ...string) int {
	for depth := 0; i < len(t.Tokens); i++ {
		text := t.At(i)
		closes := text == ")" || text == "]"
		switch {
		case depth == 0 && (closes || t.Is(i, keywords...)):
			return i
		case text == "(" || text == "[":
			depth++
		case closes:
			depth--
		}
	}
	return i
}

// WithoutBrackets returns the patches that turn FROM (t) into FROM t.
func (t *Text) WithoutBrackets(ref *TableRef) (patches []Patch) {
	opener, closer := t.Index(ref.Span.Start)-1, t.Index(ref.Hints.End)
	for ; t.At(opener) == "(" && t.At(closer) == ")"; opener, closer = opener-1, closer+1 {
		patches = append(patches, Patch{Span: t.Tokens[opener].Span, Text: " "}, Patch{Span: t.Tokens[closer].Span, Text: " "})
	}
	return patches
}

// NameSpan returns the span of the dotted name that starts at an offset.
func (t *Text) NameSpan(pos int) Span {
	first := t.Index(pos)
	return t.Range(first, t.NameEnd(first))
}

// ParamAt returns the index, from 0, of the value that the placeholder at an offset takes.
func (t *Text) ParamAt(pos int) int {
	i := t.Index(pos)
	if t.Kind(i) != ParamToken {
		Abort(Unreadable(t.SQL, pos, "placeholders are written "+t.dialect.Placeholders()))
	}
	return int(t.Tokens[i].Param)
}

// Closer returns the parenthesis that closes the one at token i.
func (t *Text) Closer(i int) int { return t.Find(i + 1) }

// NameEnd returns the last token of the dotted name that starts at token i.
func (t *Text) NameEnd(i int) int {
	for {
		i = t.partEnd(i)
		if t.At(i+1) != "." {
			return i
		}
		i += 2
	}
}

// partEnd returns the last token of one part of a name, which is longer than one in U&"…" UESCAPE '!'.
func (t *Text) partEnd(i int) int {
	escaped := t.dialect.UnicodeNames && strings.EqualFold(t.At(i), "u") && t.At(i+1) == "&" && t.Kind(i+2) == QuotedToken
	switch {
	case !escaped:
		return i
	case t.Is(i+3, "uescape"):
		return i + 4
	}
	return i + 2
}

// Name returns the identifier at token i without its quotes, or nothing if it is none.
func (t *Text) Name(i int) string {
	switch text := t.At(i); t.Kind(i) {
	case WordToken:
		return text
	case QuotedToken:
		return unquote(text)
	}
	return ""
}

// Identifier is Name as the parser has it, where only a name can stand.
func (t *Text) Identifier(i int) string {
	switch {
	case t.Kind(i) == StringToken: // SQLite takes one for a name
		return unquote(t.At(i))
	case t.Kind(i) == WordToken && t.dialect.LowersBareNames:
		return lowerASCII(t.At(i))
	}
	return t.Name(i)
}

func unquote(quoted string) string {
	quote := quoted[len(quoted)-1:]
	return strings.ReplaceAll(quoted[1:len(quoted)-1], quote+quote, quote)
}

// Shape returns the statement with each literal replaced by ?, for the audit log.
func (t *Text) Shape() string {
	if t.shape != "" {
		return t.shape
	}
	const longest = 2000
	var b strings.Builder
	b.Grow(min(len(t.SQL), longest))
	for i, token := range t.Tokens {
		if i > 0 && t.Tokens[i-1].End < token.Start {
			b.WriteByte(' ')
		}
		overflows := token.Kind != StringToken && b.Len()+token.End-token.Start > longest
		if overflows || b.Len() > longest {
			b.WriteString("…")
			break
		}
		if token.Kind == StringToken || token.Kind == NumberToken {
			b.WriteByte('?')
		} else {
			b.WriteString(t.At(i))
		}
	}
	t.shape = b.String()
	return t.shape
}

// Mentions reports whether any token is one of these keywords.
func (t *Text) Mentions(keywords ...string) bool {
	for i := range t.Tokens {
		if t.Is(i, keywords...) {
			return true
		}
	}
	return false
}

// PlainValue returns the value of tokens first to last if they are a string with no escapes, a small integer,
// or the sum or difference of two. Nine digits keep that within 32 bits, the type that such a literal has.
func (t *Text) PlainValue(first, last int) schema.Scalar {
	if token := t.At(first); t.Kind(first) == StringToken && first == last && token[0] == '\'' && !strings.Contains(token, `\`) {
		return schema.Scalar{Kind: schema.String, Text: unquote(token)}
	}
	sum, sign := 0, 1
	for i := first; i <= last; i++ {
		token := t.At(i)
		n, err := strconv.Atoi(token)
		switch {
		case token == "-":
			sign = -sign
		case token == "+":
		case t.Kind(i) != NumberToken || err != nil || len(token) > 9:
			return schema.Scalar{}
		default:
			sum, sign = sum+sign*n, 1
		}
	}
	return schema.Scalar{Kind: schema.Number, Text: strconv.Itoa(sum)}
}

// Identifiers returns the names in a piece of the database's own SQL, such as a CHECK constraint.
func (d *Dialect) Identifiers(sql string) []string {
	t, err := d.Tokenize(sql)
	if err != nil {
		return strings.FieldsFunc(sql, endsWord)
	}
	var names []string
	for i := range t.Tokens {
		if name := t.Name(i); name != "" {
			names = append(names, name)
		} else if quoted := t.At(i); t.At(i-1) == "." && len(quoted) > 2 && quoted[0] == '\'' { // a string may stand for a column there
			names = append(names, strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'"))
		}
	}
	return names
}
