package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

var (
	dangerous     = lazy.Regexp(`\b(ALL PRIVILEGES|SUPER|FILE)\b`)
	showsKeys     = lazy.Regexp(`\b(ALL PRIVILEGES|REFERENCES|INSERT|UPDATE|DELETE)\b`)
	showsTriggers = lazy.Regexp(`\b(ALL PRIVILEGES|TRIGGER)\b`)
)

// sightGrants returns what an account that writes needs in order to see what else its writes change.
// The server shows no foreign key of a table that the account has no privilege on, and MySQL no trigger without TRIGGER.
func (c *conn) sightGrants(tables []*bind.Table, account string) (grants []string) {
	for _, b := range tables {
		if b.Access < policy.Write {
			continue
		}
		database := Dialect.Quote(b.Name.Schema)
		if keys := "GRANT REFERENCES ON " + database + ".* TO " + account + ";"; !slices.Contains(grants, keys) {
			grants = append(grants, keys)
		}
		if !c.mariaDB {
			grants = append(grants, "GRANT TRIGGER ON "+database+"."+Dialect.Quote(b.Name.Table)+" TO "+account+";")
		}
	}
	return grants
}

func (c *conn) Privileges(ctx context.Context, tables []*bind.Table) ([]connectors.Finding, error) {
	var replica [][]string
	err := c.watch(ctx, func() (err error) {
		replica, err = c.rows("SELECT 1 FROM DUAL WHERE @@read_only")
		return err
	})
	if err != nil {
		return nil, c.translate(nil, err)
	}
	findings, err := c.grantFindings(ctx, tables)
	readOnly := len(replica) > 0 || c.inherited.readOnly
	if readOnly && c.protection.Key != dial.ReadURLKey {
		findings = append(findings, sqlsource.UnusableWrites(tables, "the server has read_only or transaction_read_only on")...)
	}
	return findings, err
}

func (c *conn) grantFindings(ctx context.Context, tables []*bind.Table) ([]connectors.Finding, error) {
	var grants [][]string
	err := c.watch(ctx, func() (err error) {
		grants, err = c.rows("SHOW GRANTS")
		return err
	})
	var held []string
	seesKeys, seesTriggers := false, c.mariaDB
	for _, row := range grants {
		privileges, scope, _ := strings.Cut(row[0], " ON ") // the rest may hold a password's hash
		seesKeys = seesKeys || strings.Contains(scope, ".* TO ") && showsKeys().MatchString(privileges)
		seesTriggers = seesTriggers || showsTriggers().MatchString(privileges)
		held = append(held, dangerous().FindAllString(privileges, -1)...)
	}
	const account = "'mcpolyglot'@'%'"
	sight := c.sightGrants(tables, account)
	if held == nil && err == nil && sight != nil && !(seesKeys && seesTriggers) {
		return []connectors.Finding{{Account: true, Warning: true,
			Message: "the account cannot see all foreign keys and triggers, so what they change on a write goes unchecked",
			Fix:     "Grant it these:\n" + strings.Join(sight, "\n")}}, nil
	}
	if held == nil {
		return nil, c.translate(nil, err)
	}
	slices.Sort(held)
	return []connectors.Finding{{Account: true, Warning: sqlsource.IsLocal(c.socket.RemoteAddr()),
		Message: "the account has " + strings.Join(slices.Compact(held), ", "),
		Fix: "Connect as an account with no more than the policy needs:\nCREATE USER 'mcpolyglot'@'%' IDENTIFIED BY '…';\n" +
			strings.Join(append(sqlsource.TableGrants(Dialect, tables, account), sight...), "\n")}}, nil
}
