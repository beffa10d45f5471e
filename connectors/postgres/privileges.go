package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

const (
	powersSQL = `SELECT session_user, pg_catalog.current_database(), rolsuper, (SELECT string_agg(r, ', ')
		FROM unnest(ARRAY['pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program']) r WHERE pg_catalog.pg_has_role(session_user, r, 'MEMBER'))
		FROM pg_catalog.pg_roles WHERE rolname = session_user`
	unreadableSQL = `SELECT oid FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND oid >= ` + firstUserOID + `
		AND NOT (pg_catalog.has_any_column_privilege(oid, 'SELECT') AND pg_catalog.has_schema_privilege(relnamespace, 'USAGE'))`
)

func (c *conn) Privileges(ctx context.Context, tables []*bind.Table) ([]connectors.Finding, error) {
	results, err := c.script(ctx, true, powersSQL, unreadableSQL)
	if err != nil {
		return nil, err
	}
	role, database, superuser, memberships := results[0][0][0], results[0][0][1], results[0][0][2] == "t", results[0][0][3]
	var findings []connectors.Finding
	if c.inherited.readOnly && c.protection.Key != dial.ReadURLKey {
		findings = sqlsource.UnusableWrites(tables, whyReadOnly)
	}
	if superuser || memberships != "" {
		finding := connectors.Finding{Account: true, Message: fmt.Sprintf("the role %q is a member of %s", role, memberships),
			Fix: "Connect as a role with no more than the policy needs:\nCREATE ROLE mcpolyglot LOGIN PASSWORD '…';\nGRANT CONNECT ON DATABASE " +
				Dialect.Quote(database) + " TO mcpolyglot;\n" + grants(tables, "mcpolyglot")}
		if superuser {
			finding.Message, finding.Warning = fmt.Sprintf("the role %q is a superuser", role), sqlsource.IsLocal(c.pg.Conn().RemoteAddr())
		}
		findings = append(findings, finding)
	}
	unreadable := map[uint32]bool{}
	for _, row := range results[1] {
		unreadable[oid(row[0])] = true
	}
	if missing := slices.DeleteFunc(slices.Clone(tables), func(b *bind.Table) bool { return !unreadable[b.ID] }); len(missing) > 0 {
		findings = append(findings, connectors.Finding{Account: true, Warning: true,
			Message: fmt.Sprintf("the role %q cannot read %d of the tables that the policy opens or looks up, such as %s", role, len(missing), missing[0].Name),
			Fix:     "Hide them in the policy, or grant them:\n" + grants(missing, Dialect.Quote(role))})
	}
	secured, err := c.rowSecurity(ctx, tables)
	return append(findings, secured...), err
}

func grants(tables []*bind.Table, role string) string {
	var lines []string
	for _, b := range tables {
		name := Dialect.Quote(b.Name.Schema)
		if lines = append(lines, "GRANT USAGE ON SCHEMA "+name+" TO "+role+";"); b.Access == policy.Write {
			lines = append(lines, "GRANT USAGE ON ALL SEQUENCES IN SCHEMA "+name+" TO "+role+";")
		}
	}
	slices.Sort(lines)
	return strings.Join(append(slices.Compact(lines), sqlsource.TableGrants(Dialect, tables, role)...), "\n")
}
