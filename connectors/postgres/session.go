package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const setLocally = "SELECT pg_catalog.set_config($1, $2, true)"

// queueSession queues what the source's config asks of each transaction. All of it ends with the transaction,
// so nothing passes to the connection's next user, here or behind a pooler. values are the caller's, or nil for a statement of our own.
func (c *conn) queueSession(values []string) {
	set := func(name, value string) { c.execute(setLocally, true, [][]byte{[]byte(name), []byte(value)}, nil) }
	if c.searchPath != "" {
		set("search_path", c.searchPath)
	}
	if role := c.source.Connection.Role; role != "" {
		set("role", role)
	}
	for i, value := range values {
		set(c.source.Connection.Settings[i].Name, value)
	}
}

// keepSearchPath spares each transaction the URL's search path, where a setting lasts.
func (c *conn) keepSearchPath(ctx context.Context) error {
	if !c.direct || c.searchPath == "" {
		return nil
	}
	c.execute("SELECT pg_catalog.set_config('search_path', $1, false)", false, [][]byte{[]byte(c.searchPath)}, nil)
	c.searchPath = ""
	return c.exchange(ctx)
}

// rowSecuritySQL lists the tables that have row security: whether it binds this role, whether any policy lets the role read, and whether they hold data.
const rowSecuritySQL = `SELECT c.oid, current_user, pg_catalog.row_security_active(c.oid), EXISTS (
		SELECT FROM pg_catalog.pg_policy p WHERE polrelid = c.oid AND polpermissive AND polcmd IN ('r', '*') AND polqual IS NOT NULL
		AND EXISTS (SELECT FROM pg_catalog.unnest(polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_catalog.pg_has_role(r, 'USAGE') END)
	), CASE WHEN c.oid NOT IN (` + lockedSQL + `) THEN relkind = 'p' OR reltuples > 0 OR pg_catalog.pg_relation_size(c.oid) > 0 END
	FROM pg_catalog.pg_class c WHERE relrowsecurity`

// These bound asking tables for a row.
const (
	maxProbes    = 50
	probeTimeout = 300 * time.Millisecond
)

// rowSecurity explains the tables whose row security gives the account nothing, or does not bind it though a session is set.
func (c *conn) rowSecurity(ctx context.Context, tables []*bind.Table) ([]connectors.Finding, error) {
	results, err := c.script(ctx, false, rowSecuritySQL)
	if err != nil || len(results[0]) == 0 {
		return nil, err
	}
	byID := map[uint32][]string{}
	for _, row := range results[0] {
		byID[oid(row[0])] = row
	}
	config, role := c.source.Connection, results[0][0][1]
	dependsOnCaller := slices.ContainsFunc(config.Settings, func(s schema.Setting) bool { return s.Attribute != "" })
	var unbound, closed, empty []string
	probes := 0
	for _, t := range tables {
		switch row := byID[t.ID]; {
		case row == nil:
		case row[2] != "t":
			unbound = append(unbound, t.Name.String())
		case row[3] != "t":
			closed = append(closed, t.Name.String())
		case row[4] == "t" && !dependsOnCaller && probes < maxProbes:
			probes++
			if gives, err := c.givesRows(ctx, t); err != nil {
				return nil, err
			} else if !gives {
				empty = append(empty, t.Name.String())
			}
		}
	}
	var findings []connectors.Finding
	warn := func(names []string, message, fix string) {
		if len(names) > 0 {
			findings = append(findings, connectors.Finding{Account: true, Warning: true, Message: fmt.Sprintf(message, role, listOf(names)), Fix: fix})
		}
	}
	warn(closed, "row security gives the role %q no rows of %s: no policy lets that role read",
		"Set session.role to a role that the policies name, or add one: CREATE POLICY … FOR SELECT TO "+Dialect.Quote(role)+" USING (…);")
	warn(empty, "row security gives the role %q no rows of %s, though it holds data",
		"If its policies read a setting such as app.tenant or request.jwt.claims, give that in session.settings.")
	if config.Role != "" || config.Settings != nil {
		warn(unbound, "row security does not bind the role %q on %s, since that role is the owner, a superuser or has BYPASSRLS",
			"Set session.role to another role, or run ALTER TABLE … FORCE ROW LEVEL SECURITY.")
	}
	return findings, nil
}

// givesRows reports whether a table shows any row under the source's fixed settings. A policy that fails shows none.
func (c *conn) givesRows(ctx context.Context, t *bind.Table) (bool, error) {
	var values []string
	for _, setting := range c.source.Connection.Settings {
		values = append(values, setting.Value.Reveal())
	}
	gives := false
	c.execute("BEGIN READ ONLY", true, nil, nil)
	c.queueSettings(probeTimeout, true)
	c.queueSession(values)
	c.execute("SELECT FROM "+Dialect.Quote(t.Name.Schema)+"."+Dialect.Quote(t.Name.Table)+" LIMIT 1", false, nil, func([][]byte) { gives = true })
	defer c.Rollback(ctx)
	err := c.exchange(ctx)
	if refusal, ok := errors.AsType[*serverError](err); ok {
		const timedOut, notGranted = "57014", "42501" // neither tells anything of the policies
		return refusal.Code == timedOut || refusal.Code == notGranted, nil
	}
	return gives, err
}

func listOf(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
