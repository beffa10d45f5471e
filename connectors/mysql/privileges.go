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

// sightGrants returns what an account needs in order to see the schema. The server shows no table, column or
// foreign key that the account has no privilege on, and MySQL no trigger without TRIGGER.
func (c *conn) sightGrants(tables []*bind.Table, account string) (grants []string) {
	for _, b := range tables {
		database := Dialect.Quote(b.Name.Schema)
		keys := "GRANT REFERENCES ON " + database + ".* TO " + account + ";"
		if !systemDatabases[strings.ToLower(b.Name.Schema)] && !slices.Contains(grants, keys) {
			grants = append(grants, keys)
		}
		if isWritten(b) && !c.mariaDB {
			grants = append(grants, "GRANT TRIGGER ON "+database+"."+Dialect.Quote(b.Name.Table)+" TO "+account+";")
		}
	}
	return grants
}

func isWritten(b *bind.Table) bool { return b.Access == policy.Write }

// functionGrants returns what an account needs to call the functions that the policy lists.
func (c *conn) functionGrants(account string) (grants []string) {
	for _, listed := range c.source.Grant.Policy.Functions {
		database, name, qualified := strings.Cut(listed, ".")
		if !qualified {
			database, name = c.database, listed
		}
		grants = append(grants, "GRANT EXECUTE ON FUNCTION "+Dialect.Quote(database)+"."+Dialect.Quote(name)+" TO "+account+";")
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
	if i := slices.IndexFunc(tables, func(b *bind.Table) bool { return isPartlySeen(b.Table) }); i >= 0 && held == nil && err == nil {
		return []connectors.Finding{{Account: true, Warning: true,
			Message: "the account cannot see all columns and keys of " + tables[i].Name.String() +
				", so under a policy that hides anything it takes no writes, and reading it may need a sort",
			Fix: "Grant it these:\n" + strings.Join(sight, "\n")}}, nil
	}
	if held == nil && err == nil && slices.ContainsFunc(tables, isWritten) && !(seesKeys && seesTriggers) {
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
			strings.Join(slices.Concat(sqlsource.TableGrants(Dialect, tables, account), c.functionGrants(account), sight), "\n")}}, nil
}
