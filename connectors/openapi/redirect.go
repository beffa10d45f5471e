package openapi

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func isRedirect(response *http.Response) bool {
	return response.StatusCode/100 == 3 && response.StatusCode != http.StatusNotModified
}

// follow returns the request that a read's redirect asks for. The credential goes with it, so it must stay below the base URL,
// and the policy applies to the operation that it leads to.
func (x *exchange) follow(request *http.Request, response *http.Response) (*http.Request, error) {
	target, err := request.URL.Parse(response.Header.Get("Location"))
	if err != nil || response.Header.Get("Location") == "" {
		return nil, refuse("The API answered with a redirect (%d) that names no place.", response.StatusCode)
	}
	below, ok := x.belowBase(target)
	if !ok {
		return nil, refuse("The API answered with a redirect (%d) that leaves the base URL, and is not followed.", response.StatusCode)
	}
	if !x.admit(below) {
		return nil, refuse("The API answered with a redirect (%d) to something that you cannot call.", response.StatusCode)
	}
	next := repeat(request)
	if response.StatusCode == http.StatusSeeOther {
		next.Body, next.ContentLength = http.NoBody, 0
	}
	next.URL = new(*x.base)
	next.URL.Path, next.URL.RawPath, next.URL.RawQuery = target.Path, target.RawPath, x.withBaseQuery(target.RawQuery)
	return next, nil
}

// belowBase returns the part of a URL's path that follows the base URL's.
func (c *connector) belowBase(target *url.URL) (below string, ok bool) {
	below, ok = strings.CutPrefix(target.Path, strings.TrimRight(c.base.Path, "/"))
	startsSegment := below == "" || below[0] == '/'
	return below, ok && startsSegment && originOf(target) == originOf(c.base) && !hasDotSegment(target.Path)
}

func originOf(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

// withBaseQuery puts the base URL's own parameters in the place of any of their names.
func (c *connector) withBaseQuery(query string) string {
	fixed := c.base.Query()
	query = withoutParameters(query, fixed.Has)
	return strings.Trim(c.base.RawQuery+"&"+query, "&")
}

// admit reports whether a redirect may lead to a path, and takes on the field rules of each operation that it could be.
func (x *exchange) admit(below string) bool {
	known := false
	for _, o := range x.view.operationsAt(below) {
		if o.method != x.operation.method && o.method != http.MethodGet {
			continue
		}
		if x.view.refused[o] != "" && (o.method == x.operation.method || slices.Contains(x.source.AllowMethods, o.method)) {
			return false
		}
		known = true
		x.rules = slices.Concat(x.rules, x.policy.Fields(o.id))
	}
	unnamed, _ := x.policy.Access(policy.Name{Table: "\x00"})
	return known || unnamed.Access > policy.None
}

// operationsAt returns the operations that some server would take a decoded path for.
func (s *spec) operationsAt(decoded string) []*operation {
	readings := readingsOf(decoded)
	var found []*operation
	for _, r := range s.routes() {
		matches := func(reading string) bool {
			ok, _ := path.Match(r.pattern, reading)
			return ok
		}
		if slices.ContainsFunc(readings, matches) {
			found = append(found, r.operation)
		}
	}
	return found
}
