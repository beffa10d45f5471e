package mysql

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

var missingColumn = lazy.Regexp(`^Unknown column '(?:[^']*\.)?([^'.]*)'`)

// translate turns the server's refusal into the agent's error.
func (c *conn) translate(s *sqlsource.Statement, err error) error {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return err
	}
	coded := s.Tell(complaintOf(refusal))
	switch refusal.Number {
	case 1053, 1927, 4031, 1461: // the server is closing the session, or has no room for its statements
		c.broken = true
		return errors.New(refusal.Message)
	case 1146, 1176, 1615: // a table or index that the catalog has is gone
		if strings.Contains(refusal.Message, syntax.ReservedPrefix) {
			return connectors.Errorf(connectors.ForbiddenPolicy, "This server would take a name from the WITH clause for the table of that name. Give it another name.")
		}
		return &sqlsource.UnknownName{Cause: coded, Listed: true}
	case 3024, 1969:
		return sqlsource.ErrTimeout
	case 1038:
		return sqlsource.ErrSortMemory
	case 1290, 1836:
		if strings.Contains(refusal.Message, "read-only") { // 1290 is for any option of the server
			return &sqlsource.ReadOnlyServer{Message: refusal.Message}
		}
	case 1792:
		coded.Code = connectors.ForbiddenReadOnly
	case 1064:
		return syntaxRefusal(s, refusal.Message)
	case 1054:
		unknown := &sqlsource.UnknownName{Cause: coded}
		if name := missingColumn().FindStringSubmatch(coded.Message); name != nil {
			unknown.Column = name[1]
		}
		return unknown
	}
	return coded
}

// syntaxRefusal points into the agent's own text, where the server quotes the rewritten one.
func syntaxRefusal(s *sqlsource.Statement, message string) error {
	_, near, _ := strings.Cut(message, " near '")
	for near = near[:max(strings.LastIndex(near, "' at line"), 0)]; s != nil && len(near) > 2; near = near[:len(near)-1] {
		if i := strings.Index(s.Written, near); i >= 0 {
			return syntax.Unreadable(s.Written, i, "this server does not have that syntax")
		}
	}
	return connectors.Errorf("1064", "This server does not have some of the statement's syntax.")
}

// listed says what the messages of each error can hold.
var listed = map[guard.Subject][]uint16{
	guard.AboutStatement: {
		1052, 1054, 1055, 1056, 1060, 1066, 1093, 1096, 1110, 1111, 1116, 1136, 1140, 1191, 1205, 1210, 1213, 1214, 1221, 1222, 1235, 1241, 1242,
		1247, 1248, 1250, 1253, 1267, 1270, 1271, 1283, 1305, 1353, 1582, 1583, 1584, 1630, 1792, 3065, 3579, 3580, 3593, 3636, 4009, 4015,
	},
	guard.AboutValue: {
		1048, 1139, 1263, 1264, 1265, 1292, 1300, 1364, 1365, 1366, 1406, 1411, 1441, 1525, 1690, 1906, 3020, 3037,
		3105, 3140, 3141, 3143, 3146, 3149, 3156, 3158, 3685, 3688, 3691, 3692, 3854,
	},
	guard.AboutDuplicate: {1062, 1586},
	guard.AboutReference: {1216, 1217, 1451, 1452},
	guard.AboutCheck:     {1526, 3819, 4025},
	guard.FromAuthor:     {1644},
}

// namedColumn takes the longest reading, which is no visible column's if a hidden name holds a quote or a dot.
var namedColumn = lazy.Regexp("(?is)(?:column|field) (?:`[^`]*`\\.)*['`](.*)['`](?: at row \\d+| [a-z ']*|\\.?)$")

// printedCall matches an expression in a message. That is the rewritten one, with its masks and their key.
var printedCall = lazy.Regexp("(?s)\\w\\(.*[(`]")

// rowNumber counts every row that was read, filtered out or not.
var rowNumber = lazy.Regexp(`(?i) at row \d+`)

func complaintOf(refusal *mysql.MySQLError) guard.Complaint {
	c := guard.Complaint{Code: strconv.Itoa(int(refusal.Number)), Message: refusal.Message}
	for subject, numbers := range listed {
		if slices.Contains(numbers, refusal.Number) {
			c.About = subject
		}
	}
	switch refusal.Number {
	case 1690: // goes on to print the expression, with the subqueries and views in it
		c.Message, _, _ = strings.Cut(c.Message, " in '")
	case 1055, 1140: // name a column that the statement selects, as its subquery has it
		c.Message = strings.ReplaceAll(c.Message, syntax.RowAlias+".", "")
	}
	if (c.About == guard.AboutValue || c.About == guard.AboutStatement) && printedCall().MatchString(c.Message) {
		c.About = guard.Unlisted
	}
	if name := namedColumn().FindStringSubmatch(c.Message); name != nil {
		c.Column = name[1]
	}
	if _, column, qualified := strings.Cut(c.Column, "."); qualified && refusal.Number == 3140 {
		c.Column = column
	}
	c.Message = rowNumber().ReplaceAllString(c.Message, "")
	return c
}
