package openapi

import (
	"bytes"
	"io"
	"net/http"
	"sort"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A reply is what was read of the API's answer.
type reply struct {
	status int
	header http.Header
	body   []byte
	cut    bool // the API sent more
}

func (x *exchange) read(response *http.Response) (reply, error) {
	// A little more than fits is read, so that a credential which straddles the limit is still recognized.
	limit := x.source.Limits.MaxBytes + x.signedBy.longest()
	body := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), int64(limit))+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(response.Body, int64(limit)+1))
	return reply{response.StatusCode, response.Header, body.Bytes(), body.Len() > limit}, err
}

const closing = `,"encoding":"base64","truncated":false}`

// write writes {status, headers?, body, truncated}.
func (x *exchange) write(call *connectors.Call, r reply) error {
	w := call.Out
	w.Raw(`{"status":`)
	w.Int(int64(r.status))
	x.writeHeaders(w, r.header)
	w.Raw(`,"body":`)
	truncated, err := x.writeBody(w, r, x.rules)
	if err != nil {
		return err
	}
	w.Raw(`,"truncated":`)
	w.Bool(truncated)
	w.Byte('}')
	call.Record.SetTruncated(truncated)
	call.Failed = !x.succeeded(r.status)
	return nil
}

func (x *exchange) writeBody(w *connectors.Writer, r reply, rules policy.FieldRules) (truncated bool, err error) {
	if r.status/100 == 3 { // the body of a redirect only repeats its location, credentials and all
		w.Raw(`""`)
		return false, nil
	}
	start, offset := w.Position(), w.Len()
	body := bytes.TrimPrefix(r.body, []byte("\ufeff"))
	guarded := (len(rules) > 0 || len(x.source.Redact.Keys) > 0) && (r.cut || len(bytes.TrimSpace(body)) > 0)
	if !r.cut && (guarded || isJSON(r.header.Get("Content-Type"))) {
		// A string could be a document in JSON text, which no rule reaches.
		ok := !guarded || jsontext.Value(body).Kind() != '"'
		if echoed := x.signedBy.mayAppearInJSON(body); ok && (guarded || echoed) {
			body, ok = x.conceal(body, rules.Root(), echoed)
		}
		if ok && w.JSON(body) {
			if w.Room() >= len(`,"truncated":false}`) {
				return false, nil
			}
			// What does not fit as JSON goes as the start of its text, with all the rules applied.
			text := w.Payload()[offset:]
			w.Rewind(start)
			writeText(w, text, true)
			return true, nil
		}
	}
	if guarded {
		why := "is not JSON"
		if r.cut {
			why = "is larger than limits.maxBytes: ask the API for less"
		}
		if x.operation.writes() { // an error would be audited as a refusal, and invite the caller to write again
			w.Raw(`null,"withheld":`)
			w.Name("The policy hides fields of this reply, and it " + why + ".")
			return false, nil
		}
		return false, refuse("The request was made, and the API answered with status %d. Its reply is withheld, because the policy hides fields of it and it %s.", r.status, why)
	}
	text := x.signedBy.scrub(r.body)
	if r.cut {
		text = text[:max(len(text)-x.signedBy.longest(), 0)]
	}
	return writeText(w, text, r.cut), nil
}

// writeText writes as much of a body as fits: as a string, or in base64 if it is no text.
func writeText(w *connectors.Writer, body []byte, cut bool) (truncated bool) {
	whole := func(text []byte) []byte { // without the piece of a character at its end
		for i := 1; i < utf8.UTFMax && i <= len(text); i++ {
			if tail := text[len(text)-i:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
				return text[:len(text)-i]
			}
		}
		return text
	}
	if cut {
		body = whole(body)
	}
	isText := utf8.Valid(body)
	if isText { // first, so that a cut cannot leave part of a match
		body = w.Redacted(body)
	}
	start := w.Position()
	fits := func(n int) bool {
		if w.Rewind(start); isText {
			w.Verbatim(whole(body[:n]))
		} else {
			w.Base64(body[:n])
		}
		return w.Room() >= len(closing)
	}
	if !fits(len(body)) {
		cut = true
		fits(max(sort.Search(len(body), func(n int) bool { return !fits(n) })-1, 0))
	}
	if !isText {
		w.Raw(`,"encoding":"base64"`)
	}
	return cut
}

// conceal returns a JSON value without its hidden fields and the credential. It fails if raw is not one valid value.
func (x *exchange) conceal(raw []byte, at policy.Position, echoed bool) ([]byte, bool) {
	f := filter{jsontext.NewDecoder(bytes.NewBuffer(raw), lenient), make([]byte, 0, len(raw)), nil, x.masks}
	if echoed {
		f.credential = x.signedBy
	}
	if f.value(at) != nil {
		return nil, false
	}
	_, err := f.ReadToken()
	return f.out, err == io.EOF
}

type filter struct {
	*jsontext.Decoder
	out        []byte
	credential *credential // nil when it does not appear
	masks      *mask.Key
}

func (f *filter) value(at policy.Position) error {
	opener := f.PeekKind()
	if opener != '{' && opener != '[' || !at.Guarded() && f.credential == nil {
		value, err := f.ReadValue()
		f.append(value)
		return err
	}
	if _, err := f.ReadToken(); err != nil {
		return err
	}
	f.out = append(f.out, byte(opener))
	for empty := len(f.out); f.PeekKind() != '}' && f.PeekKind() != ']'; {
		member := len(f.out)
		if member > empty {
			f.out = append(f.out, ',')
		}
		below, rule := at, (*policy.FieldRule)(nil)
		if opener == '{' {
			key, err := f.ReadValue()
			if err != nil {
				return err
			}
			below, rule = at.Enter(connectors.ScalarOf(key).Text)
			f.append(key)
			f.out = append(f.out, ':')
		}
		var err error
		switch {
		case rule == nil:
			err = f.value(below)
		case rule.Denies():
			f.out, err = f.out[:member], f.SkipValue()
		default:
			err = f.masked(rule.Mask)
		}
		if err != nil {
			return err
		}
	}
	closer, err := f.ReadToken()
	f.out = append(f.out, byte(closer.Kind()))
	return err
}

// masked writes what a mask shows of the next value. It shows nothing of an object or an array.
func (f *filter) masked(shows policy.Mask) error {
	value, err := f.ReadValue()
	switch kind := value.Kind(); {
	case err != nil:
	case kind == '{' || kind == '[' || shows.Form() == policy.Redact:
		f.out = append(f.out, `"`+connectors.Mask+`"`...)
	case kind == 'n':
		f.out = append(f.out, value...)
	default:
		f.out, err = jsontext.AppendQuote(f.out, f.masks.Apply(shows, connectors.ScalarOf(value).Text))
	}
	return err
}

func (f *filter) append(value jsontext.Value) {
	if f.credential != nil {
		if text := []byte(connectors.ScalarOf(value).Text); f.credential.appearsIn(text) {
			f.out, _ = jsontext.AppendQuote(f.out, f.credential.scrub(text))
			return
		}
	}
	f.out = append(f.out, value...)
}
