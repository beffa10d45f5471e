package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

var dangerous = regexp.MustCompile(`\b(ALL PRIVILEGES|SUPER|FILE)\b`)

func (c *conn) Privileges(ctx context.Context, tables []*guard.Binding) ([]connectors.Finding, error) {
	var grants [][]string
	err := c.watch(ctx, func() (err error) {
		grants, err = c.rows("SHOW GRANTS")
		return err
	})
	var held []string
	for _, row := range grants {
		privileges, _, _ := strings.Cut(row[0], " ON ") // the rest may hold a password's hash
		held = append(held, dangerous.FindAllString(privileges, -1)...)
	}
	if held == nil {
		return nil, c.translate(nil, err)
	}
	slices.Sort(held)
	return []connectors.Finding{{Account: true, Warning: sqlsource.IsLocal(c.socket.RemoteAddr()),
		Message: "the account has " + strings.Join(slices.Compact(held), ", "),
		Fix: "Connect as an account with no more than the policy needs:\nCREATE USER 'mcpolyglot'@'%' IDENTIFIED BY '…';\n" +
			strings.Join(sqlsource.TableGrants(guard.MySQL, tables, "'mcpolyglot'@'%'"), "\n")}}, nil
}
