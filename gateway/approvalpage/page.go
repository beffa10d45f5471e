// Package approvalpage serves /approvals, where a person reads and decides on requests.
//
// The page is one fixed document with no data in it. Its script sends the approver's token as a bearer token and never
// as a cookie, so a request that another site makes carries no authority, and replicas need no shared session.
package approvalpage

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/gateway/approval"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
)

// Path is where the page is. What its script calls lies below.
const Path = "/approvals"

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// contentPolicy lets only the page's own style and script run, and no text become markup.
var contentPolicy = sync.OnceValue(func() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'", hash(style), hash(script))
})

// Holds reports whether a path is the page's.
func Holds(path string) bool { return path == Path || strings.HasPrefix(path, Path+"/") }

type page struct {
	gateway *gateway.Gateway
	log     zerolog.Logger
}

// New returns the handler of the paths that the page holds.
func New(g *gateway.Gateway, log zerolog.Logger) http.Handler {
	p := page{g, log}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+Path, serveDocument)
	mux.HandleFunc("GET "+Path+"/{$}", serveDocument)
	mux.Handle("GET "+Path+"/requests", p.atDesk(list))
	mux.Handle("GET "+Path+"/requests/{id}", p.atDesk(show))
	mux.Handle("POST "+Path+"/requests/{id}/approve", p.atDesk(decide(true)))
	mux.Handle("POST "+Path+"/requests/{id}/deny", p.atDesk(decide(false)))
	sameSite := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy())
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
		sameSite.ServeHTTP(w, r)
	})
}

func serveDocument(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	strings.NewReplacer("{{style}}", style, "{{script}}", script).WriteString(w, markup)
}

// action returns what is sent as JSON.
type action func(*gateway.Desk, *http.Request) (any, error)

type failure struct {
	Message string `json:"message"`
}

var statusOf = map[string]int{
	connectors.NotFound: http.StatusNotFound, connectors.ForbiddenPolicy: http.StatusForbidden,
	connectors.InvalidArgument: http.StatusBadRequest, connectors.Unavailable: http.StatusServiceUnavailable,
}

func (p page) atDesk(act action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
		desk, refusal := p.gateway.OpenDesk(r.Context(), strings.TrimSpace(token), r.RemoteAddr)
		if refusal != nil {
			w.Header().Set("WWW-Authenticate", `Bearer realm="mcpolyglot approvals"`)
			answer(w, refusal.Status, failure{refusal.ToApprover()})
			return
		}
		result, err := act(desk, r)
		if coded, ok := errors.AsType[*connectors.Error](err); ok {
			answer(w, statusOf[coded.Code], failure{coded.Message})
		} else if err != nil {
			p.log.Error().Str("error", redact.Scrub(err.Error())).Msg("state.unavailable")
			answer(w, http.StatusServiceUnavailable, failure{"The state store cannot be reached. The gateway's log has the details."})
		} else {
			answer(w, http.StatusOK, result)
		}
	}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	json.MarshalWrite(w, body)
}

func list(desk *gateway.Desk, _ *http.Request) (any, error) {
	pending, err := desk.Pending()
	return struct {
		Approver string             `json:"approver"`
		Requests []approval.Summary `json:"requests"`
	}{desk.Name(), pending}, err
}

func show(desk *gateway.Desk, r *http.Request) (any, error) { return desk.Show(r.PathValue("id")) }

func decide(approve bool) action {
	return func(desk *gateway.Desk, r *http.Request) (any, error) {
		var body struct {
			Reason string `json:"reason"`
		}
		if err := json.UnmarshalRead(r.Body, &body); err != nil {
			return nil, connectors.Errorf(connectors.InvalidArgument, `Send a JSON object, with "reason" if you have one.`)
		}
		return struct{}{}, desk.Decide(r.PathValue("id"), approve, body.Reason)
	}
}
