package mongo

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"

	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const connectTimeout = 5 * time.Second

// databaseOf finds the database's name without the DNS queries that the driver's parser may make.
func databaseOf(src *schema.Source) (string, error) {
	scheme, rest, _ := strings.Cut(src.URL.Reveal(), "://")
	if scheme != "mongodb" && scheme != "mongodb+srv" {
		return "", errors.New("the url must start with mongodb:// or mongodb+srv://")
	}
	if account, address, ok := strings.Cut(rest, "@"); ok {
		// Otherwise a piece of the password would pass for a host or a database, and be printed.
		_, err := url.PathUnescape(account)
		if err != nil || strings.Contains(address, "@") || strings.Contains(account, "/") || strings.Count(account, ":") > 1 {
			return "", errors.New("the url's user name, password or options hold one of @ / : % unescaped: write them as %40 %2F %3A %25")
		}
		rest = address
	}
	rest, _, _ = strings.Cut(rest, "?")
	_, path, _ := strings.Cut(rest, "/")
	inURL, err := url.PathUnescape(path)
	if name := cmp.Or(src.Database, inURL); err == nil && name != "" {
		return name, nil
	}
	return "", errors.New("no database is named: add it to the url, as in mongodb://host/shop, or set `database`")
}

// A pool is one client of the driver, opened on first use.
type pool struct {
	source *schema.Source
	// idle is how long it stays open with no call; 0 means for ever.
	idle time.Duration

	mu     sync.Mutex
	client *client
	users  int
	timer  *time.Timer
}

type client struct {
	*driver.Client
	options *options.ClientOptions
}

func (p *pool) acquire() (*client, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.client == nil {
		opts := options.Client().SetAppName("mcpolyglot").
			SetConnectTimeout(connectTimeout).SetServerSelectionTimeout(connectTimeout).
			ApplyURI(p.source.URL.Reveal()).
			SetMaxPoolSize(uint64(cmp.Or(p.source.Pool.Max, 4)))
		if idle := p.source.Pool.IdleTimeout; idle > 0 {
			opts.SetMaxConnIdleTime(idle)
		}
		connected, err := driver.Connect(opts)
		if err != nil {
			return nil, connectors.Errorf(connectors.Unavailable, "The url of the source %q cannot be used: %s", p.source.ID, scrub(p.source, err))
		}
		p.client = &client{connected, opts}
	}
	p.users++
	return p.client, nil
}

func (p *pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.users--; p.users > 0 || p.idle == 0 {
		return
	}
	if p.timer == nil {
		p.timer = time.AfterFunc(p.idle, p.closeIfUnused)
	} else {
		p.timer.Reset(p.idle)
	}
}

func (p *pool) closeIfUnused() {
	p.mu.Lock()
	unused := p.client
	if p.users > 0 || unused == nil {
		p.mu.Unlock()
		return
	}
	p.client = nil
	p.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = unused.Disconnect(ctx) // the server ends what is left when the connections drop
}

// scrub returns an error's text without the URL's secrets.
func scrub(src *schema.Source, err error) string {
	message := err.Error()
	_, rest, _ := strings.Cut(src.URL.Reveal(), "://")
	var secrets []string
	if account, _, ok := strings.Cut(rest, "@"); ok {
		_, password, _ := strings.Cut(account, ":")
		secrets = append(secrets, password)
	}
	_, query, _ := strings.Cut(rest, "?")
	for option := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(option, "="); strings.Contains(strings.ToLower(name), "password") || strings.EqualFold(name, "authMechanismProperties") {
			secrets = append(secrets, value)
		}
	}
	for _, secret := range secrets {
		if decoded, _ := url.PathUnescape(secret); decoded != "" {
			message = strings.NewReplacer(secret, connectors.Mask, decoded, connectors.Mask).Replace(message)
		}
	}
	return message
}
