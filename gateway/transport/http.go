package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors/brief"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/gateway/approvalpage"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
)

// HTTP serves stateless Streamable HTTP.
type HTTP struct {
	*protocol
	log       zerolog.Logger
	listener  net.Listener
	loopback  bool
	tls       *tls.Config
	sdk       http.Handler
	approvals func() http.Handler
	old       oldClients
	running   runningCalls
	bounds    bounds
	stopping  <-chan struct{}
}

// Listen opens the port that the gateway's config names.
func Listen(g *gateway.Gateway, log zerolog.Logger) (*HTTP, error) {
	h := &HTTP{protocol: newProtocol(g, nil), log: log, bounds: newBounds()}
	h.sdk = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return h.server }, &mcp.StreamableHTTPOptions{
		Stateless:                  true,
		DisableLocalhostProtection: true, // checkSite does it, for both ways in
	})
	h.approvals = sync.OnceValue(func() http.Handler { return approvalpage.New(g, log) })
	config := g.Config().Transport
	var err error
	if config.TLS != nil {
		if h.tls, err = newTLSConfig(*config.TLS, log); err != nil {
			return nil, err
		}
	}
	if h.listener, err = net.Listen("tcp", net.JoinHostPort(config.Host, strconv.Itoa(config.Port))); err != nil {
		return nil, err
	}
	h.listener = brief.Listener(h.listener)
	address := h.listener.Addr().(*net.TCPAddr)
	h.loopback = address.IP.IsLoopback()
	auth := "bearer"
	if config.OAuth != nil {
		auth = "oauth"
	}
	log.Info().Str("host", config.Host).Int("port", address.Port).Str("auth", auth).Msg("http.listening")
	if !h.loopback {
		log.Warn().Str("host", config.Host).Bool("tls", h.tls != nil).Msg("http.bound_non_loopback")
	}
	return h, nil
}

// URL is the server's address as a client on this machine writes it, without a path.
func (h *HTTP) URL() string {
	address := *h.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if h.tls != nil {
		return "https://" + address.String()
	}
	return "http://" + address.String()
}

// Serve answers requests until ctx ends, and then lets the running ones finish.
func (h *HTTP) Serve(ctx context.Context) error {
	h.stopping = ctx.Done()
	server := &http.Server{
		Handler:           h,
		TLSConfig:         h.tls,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       20 * time.Second,
		WriteTimeout:      2 * time.Minute, // the longest call takes one
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ConnContext:       h.bounds.connections.accepted,
		ConnState:         h.bounds.connections.changed,
		ErrorLog:          stdlog.New(errorLog{h.log.Sample(&zerolog.BurstSampler{Burst: 10, Period: 10 * time.Second})}, "", 0),
	}
	failed := make(chan error, 1)
	contain.Go(func() {
		if h.tls != nil {
			failed <- server.ServeTLS(h.listener, "", "")
		} else {
			failed <- server.Serve(h.listener)
		}
	})
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		return server.Close()
	}
	return nil
}

type errorLog struct{ log zerolog.Logger }

func (l errorLog) Write(line []byte) (int, error) {
	l.log.Warn().Str("error", redact.Scrub(strings.TrimSpace(string(line)))).Msg("http.transport.error")
	return len(line), nil
}

func (h *HTTP) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && (r.RequestURI == "/healthz" || r.RequestURI == "/readyz") {
		h.serveProbe(w, r)
		return
	}
	config := h.gateway.Config()
	if len(config.Approvers) > 0 && approvalpage.Holds(r.URL.Path) {
		if h.checkHost(w, r, &config.Transport) { // the page takes no other origin, whatever allowedOrigins says
			h.approvals().ServeHTTP(w, r)
		}
		return
	}
	if !h.checkSite(w, r, &config.Transport) || serveMetadata(w, r, config.Transport.OAuth) {
		return
	}
	caller, ok := h.authenticate(w, r)
	if !ok {
		return
	}
	who := ownerOf(caller)
	if !h.bounds.requests.take(who, 1) {
		refuseBusy(w, "requests")
		return
	}
	defer h.bounds.requests.release(who, 1)
	connection := h.bounds.connections.pin(r)
	defer h.bounds.connections.unpin(connection)
	if h.old.refuse(w, r) {
		return
	}
	modern := r.Header.Get(versionHeader) >= sessionless
	switch {
	case r.Method == http.MethodPost:
		h.servePost(w, r, caller, config)
	case r.Method == http.MethodGet && !modern:
		h.serveIdleStream(w, r, who)
	case r.Method == http.MethodDelete && !modern:
		// There is no session to end.
	default:
		w.Header().Set("Allow", "POST")
		refuse(w, http.StatusMethodNotAllowed, "Method not allowed: send MCP messages with POST.")
	}
}

func (h *HTTP) serveProbe(w http.ResponseWriter, r *http.Request) {
	ready := h.gateway.Health().Ready
	select {
	case <-h.stopping:
		ready = false
	default:
	}
	if ready || r.RequestURI == "/healthz" {
		writeJSON(w, http.StatusOK, []byte(`{"ok":true}`))
	} else {
		writeJSON(w, http.StatusServiceUnavailable, []byte(`{"ok":false}`))
	}
}

// serveIdleStream holds the stream that older clients open for a server's own messages. We send none.
func (h *HTTP) serveIdleStream(w http.ResponseWriter, r *http.Request, who owner) {
	if !strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		refuse(w, http.StatusNotAcceptable, "Not acceptable: Accept must list text/event-stream.")
		return
	}
	if !h.bounds.streams.take(who, 1) {
		// To a client this status says that there is no such stream, and it goes on without one.
		w.Header().Set("Allow", "POST")
		refuse(w, http.StatusMethodNotAllowed, "Too many streams are open. None is needed: send MCP messages with POST.")
		return
	}
	defer h.bounds.streams.release(who, 1)
	w.Header()["Content-Type"], w.Header()["Cache-Control"] = eventStream, noCache
	ctx, done := h.old.greet(w, r)
	defer done()
	control := http.NewResponseController(w)
	keepAlive := time.NewTicker(30 * time.Second)
	defer keepAlive.Stop()
	for control.SetWriteDeadline(time.Now().Add(time.Minute)) == nil && control.Flush() == nil {
		select {
		case <-keepAlive.C:
			io.WriteString(w, ":\n\n")
		case <-ctx.Done():
			return
		case <-h.stopping:
			return
		}
	}
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	w.Write(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	const serverError = -32000
	writeJSON(w, status, failure(nil, serverError, message))
}
