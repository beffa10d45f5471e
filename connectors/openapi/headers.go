package openapi

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// addFixedHeaders sets the source's headers. A list's elements are joined by commas.
func (c *connector) addFixedHeaders(header http.Header, call *connectors.Call) error {
	for _, fixed := range c.source.Headers {
		value, err := call.Bind(fixed)
		if err != nil {
			return err
		}
		var parts []string
		for _, element := range value.Elements() {
			// Sent any other way than as it is, a value could pass for another caller's.
			splits := value.Kind == schema.List && strings.Contains(element.Text, ",")
			trimmed := fixed.Attribute != "" && element.Text != strings.TrimSpace(element.Text)
			if splits || trimmed || !httpguts.ValidHeaderFieldValue(element.Text) {
				return refuse("This caller's value for the header %s cannot be sent as it is.", fixed.Name)
			}
			parts = append(parts, element.Text)
		}
		header.Set(fixed.Name, strings.Join(parts, ","))
	}
	return nil
}

// callerHeaders returns the values of the fixed headers that say whom a request is for. All claims together change with each token.
func (c *connector) callerHeaders(request *http.Request) []string {
	var values []string
	for _, fixed := range c.source.Headers {
		if fixed.Attribute != "" && fixed.Attribute != schema.ClaimsAttribute {
			values = append(values, request.Header.Get(fixed.Name))
		}
	}
	return values
}

func (c *connector) isFixedHeader(name string) bool {
	return slices.ContainsFunc(c.source.Headers, func(fixed schema.Setting) bool {
		return parameterKey("header", fixed.Name) == parameterKey("header", name)
	})
}

// maxShownHeader bounds one header of a reply. A longer one is left out.
const maxShownHeader = 8 << 10

var linkTarget = lazy.Regexp(`<[^<>]*>`)

// writeHeaders writes the headers of a reply that tell a caller how to go on, if it has any.
func (x *exchange) writeHeaders(w *connectors.Writer, header http.Header) {
	links := linkTarget().ReplaceAllStringFunc(strings.Join(header.Values("Link"), ", "), func(target string) string {
		return "<" + x.shownURL(target[1:len(target)-1]) + ">"
	})
	shown := []pair{{"link", links}, {"location", x.shownURL(header.Get("Location"))}, {"retry-after", header.Get("Retry-After")}}
	shown = slices.DeleteFunc(shown, func(h pair) bool { return h.value == "" || len(h.value) > min(maxShownHeader, w.Room()/8) })
	for i, h := range shown {
		if i == 0 {
			w.Raw(`,"headers":{`)
		} else {
			w.Byte(',')
		}
		w.Raw(`"` + h.name + `":`)
		w.String(strings.ToValidUTF8(x.signedBy.scrubString(h.value), "\uFFFD"))
	}
	if len(shown) > 0 {
		w.Byte('}')
	}
}

// credentialParameter matches the names under which a URL carries a key or a signature.
var credentialParameter = lazy.Regexp(`(?i)^(x-(amz|goog)-)?((access|refresh|id|auth|private|security)?[-_]?token|(api)?[-_]?key|(client)?[-_]?secret|sig|signature|credential|password)$`)

// shownURL returns a URL without its credentials, or the mask if it would spell out a hidden field.
func (x *exchange) shownURL(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return connectors.Mask
	}
	if x.pathHoldsHiddenField(u) {
		return connectors.Mask
	}
	declared, _ := x.parameters(x.view.spec, x.operation) // the request was built from them
	u.User, u.Fragment, u.RawFragment = nil, "", ""
	u.RawQuery = withoutParameters(u.RawQuery, func(name string) bool {
		isCredential := credentialParameter().MatchString(name) && !slices.Contains(namesIn(declared, "query"), name)
		return isCredential || x.reserved(x.view.spec, "query", name) || x.hides(name)
	})
	return u.String()
}

// pathHoldsHiddenField reports whether the URL is that of an operation such as /users/{ssn}.
func (x *exchange) pathHoldsHiddenField(u *url.URL) bool {
	if len(x.rules) == 0 && len(x.source.Redact.Keys) == 0 {
		return false
	}
	below := strings.TrimPrefix(u.Path, strings.TrimRight(x.base.Path, "/"))
	for _, o := range x.view.operationsAt("/" + below) {
		for _, name := range placeholder().FindAllString(o.path, -1) {
			if x.hides(name[1 : len(name)-1]) {
				return true
			}
		}
	}
	return false
}

// hides reports whether a rule on this reply names such a field, at whatever depth.
func (x *exchange) hides(name string) bool {
	isField := func(f connectors.Field) bool {
		return strings.EqualFold(f.Name[strings.LastIndex(f.Name, ".")+1:], name)
	}
	for _, rule := range x.rules {
		// allowColumns matches every other name, also that of a parameter such as page.
		last := rule.Path[len(rule.Path)-1]
		if last.Matches(name) && (last.Except == nil || slices.ContainsFunc(x.operation.replyFields(), isField)) {
			return true
		}
	}
	return slices.Contains(x.source.Redact.Keys, strings.ToLower(name))
}

// withoutParameters keeps the order and the spelling of the others, which may be an opaque cursor.
func withoutParameters(query string, drop func(name string) bool) string {
	parts := slices.DeleteFunc(strings.Split(query, "&"), func(part string) bool {
		written, _, _ := strings.Cut(part, "=")
		name, err := url.QueryUnescape(written)
		return err != nil || drop(name)
	})
	return strings.Join(parts, "&")
}
