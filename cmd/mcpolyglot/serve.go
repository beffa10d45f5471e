package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/gateway/monitor"
	"github.com/mcpolyglot/mcpolyglot/gateway/reload"
	"github.com/mcpolyglot/mcpolyglot/gateway/transport"
	"github.com/mcpolyglot/mcpolyglot/internal/starter"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

type serveCmd struct {
	URL string `arg:"" optional:"" help:"Serve this one database, read-only, with no config file."`
	configFlags
	listenFlags
	HTTP  bool   `name:"http" help:"Serve Streamable HTTP, whatever the config's transport.kind."`
	Agent string `placeholder:"ID" help:"On stdio, act as this agent."`
}

type listenFlags struct {
	Host string  `help:"The address to listen on (default: transport.host, else 127.0.0.1)."`
	Port *uint16 `placeholder:"N" help:"The port to listen on; 0 takes a free one (default: transport.port, else 7337)."`
}

func (c *serveCmd) Run(ctx context.Context) error {
	if c.URL != "" && len(c.Config) > 0 {
		return errors.New("give a URL or -c, not both")
	}
	return c.serve(ctx, printBanner)
}

// firstConfig also tells the watcher how to load the later ones.
func (c *serveCmd) firstConfig(ctx context.Context, watcher *reload.Watcher) (*schema.Resolved, error) {
	if c.URL != "" {
		watcher.Load = func() (*schema.Resolved, error) { return c.withFlags(starter.Serve(ctx, c.URL, newLog())) }
		return watcher.Load()
	}
	watcher.Try = c.try
	watcher.Load = func() (*schema.Resolved, error) { return c.withFlags(c.loadUnbounded(schema.Options{})) }
	return c.withFlags(c.load())
}

// serve calls announce once HTTP is listening.
func (c *serveCmd) serve(ctx context.Context, announce func(*gateway.Gateway, string)) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // a closed stdout must not cut off a write or its audit line
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	watcher := reload.Watcher{Signals: hangUps, Loaded: time.Now()}
	config, err := c.firstConfig(ctx, &watcher)
	if err != nil {
		return err
	}
	if config.Transport.HTTP && c.Agent != "" {
		return errors.New("--agent is for stdio: over HTTP, the token says which agent is calling")
	}
	log := newLog()
	g, err := openGateway(config, c.Agent, log)
	if err != nil {
		return err
	}
	observer, err := monitor.Start(g, log)
	if err != nil {
		g.Close()
		return err
	}
	watcher.Gateway, watcher.Log, watcher.Done = g, log, observer.Reloaded
	watcher.Slow = observer.ReloadSlow
	var watching sync.WaitGroup
	watching.Go(contain.Func(func() { watcher.Run(ctx) }))

	err = c.listen(ctx, g, config, log, announce)
	stop()
	watching.Wait()
	g.Close()
	observer.Close()
	return err
}

func (c *serveCmd) listen(ctx context.Context, g *gateway.Gateway, config *schema.Resolved, log zerolog.Logger, announce func(*gateway.Gateway, string)) error {
	for _, warning := range config.Warnings {
		log.Warn().Stringer("problem", warning).Msg("config.warning")
	}
	started := log.Info().Str("sessionId", g.Session()).Int("tools", len(g.AllTools())).Str("configHash", config.Hash)
	if !config.Transport.HTTP {
		started.Str("transport", "stdio").Msg("mcpolyglot.started")
		return transport.ServeStdio(ctx, g, c.Agent, os.Stdin, os.Stdout)
	}
	server, err := transport.Listen(g, log)
	if err != nil {
		return err
	}
	started.Str("transport", "http").Msg("mcpolyglot.started")
	announce(g, server.URL())
	return server.Serve(ctx)
}

func (c *serveCmd) withFlags(config *schema.Resolved, err error) (*schema.Resolved, error) {
	if err != nil {
		return nil, err
	}
	flagged := *config
	t := &flagged.Transport
	t.HTTP, t.Host = t.HTTP || c.HTTP, cmp.Or(c.Host, t.Host)
	if c.Port != nil {
		t.Port = int(*c.Port)
	}
	return &flagged, nil
}

func printBanner(g *gateway.Gateway, url string) {
	banner := fmt.Sprintf("MCP:    %[1]s/mcp\nHealth: %[1]s/healthz\n", url)
	if len(g.Config().Approvers) > 0 {
		banner += "Approvals: " + url + "/approvals\n"
	}
	if token := g.GeneratedToken(); token != "" {
		banner += "Token:  " + token + "\n"
	}
	fmt.Fprint(os.Stderr, banner)
}

// untilSignal ends ctx at SIGINT or SIGTERM. A second signal ends the process.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func newLog() zerolog.Logger {
	zerolog.MessageFieldName = "msg"
	return zerolog.New(os.Stderr).Level(zerolog.InfoLevel).With().Timestamp().Logger()
}

// openGateway fails unless agent is "" or one of the config's.
func openGateway(config *schema.Resolved, agent string, log zerolog.Logger) (*gateway.Gateway, error) {
	if agent != "" && config.Agent(agent) == nil {
		return nil, fmt.Errorf("the config has no agent %q", agent)
	}
	return gateway.New(config, gateway.Options{Log: log, Console: os.Stderr, Version: binaryVersion()})
}
