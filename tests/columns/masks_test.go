package columns

import (
	"strconv"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const people = `
CREATE TABLE customers (id integer PRIMARY KEY, tenant int, email varchar(40), phone varchar(40), work varchar(40), born date, ssn varchar(20), note varchar(20));
CREATE UNIQUE INDEX by_email ON customers (email);
INSERT INTO customers VALUES (1, 1, 'ann@a.com', '555-0100', 'x@corp.com', '1984-05-06', '111', NULL), (2, 1, 'bö@b.com', '777-0100', 'y@corp.com', '1984-12-31', '222', NULL),
	(3, 1, NULL, '0100', 'nobody', NULL, NULL, NULL), (4, 2, 'eve@a.com', '555-0199', 'z@evil.com', '1990-01-01', '444', NULL);
CREATE TABLE signups (id integer PRIMARY KEY, address text);
INSERT INTO signups VALUES (7, 'bö@b.com'), (8, 'zed@z.com')`

const masks = `masks: {customers.email: [hash, lookup], customers.phone: [last4, lookup], customers.work: domain, customers.born: year,
	customers.ssn: lookup, signups.address: hash}, tables: {customers: write}`

func pseudonym(text string) string { return mask.New(schema.NewSecret(key)).Apply(policy.Hash, text) }

func TestMasksShowTheirPartAndAllowTheirUses(t *testing.T) {
	onEvery(t, func(t *testing.T, e *testdb.Engine) {
		// With the filter, most of these statements get a barrier.
		for _, filter := range []string{"", `, rowFilters: {customers: "tenant < 3"}`} {
			g := serve(t, e.New(t, people), "policy: {"+masks+filter+"}")
			ann := pseudonym("ann@a.com")
			for sql, want := range map[string]string{
				"SELECT email, phone, work, born, ssn FROM customers WHERE id < 4 ORDER BY id": ann + ",***0100,***@corp.com,1984-**-**,[REDACTED];" +
					pseudonym("bö@b.com") + ",***0100,***@corp.com,1984-**-**,[REDACTED];NULL,***,***,NULL,[REDACTED]",
				"SELECT work, count(*) FROM customers GROUP BY work ORDER BY 2 DESC, work":                "***@corp.com,2;***,1;***@evil.com,1",
				"SELECT count(email), count(DISTINCT born), count(DISTINCT phone) FROM customers":         "3,2,3",
				"SELECT DISTINCT born FROM customers WHERE born IS NOT NULL ORDER BY born":                "1984-**-**;1990-**-**",
				"SELECT count(*) OVER (PARTITION BY phone) FROM customers ORDER BY id":                    "2;2;1;1",
				"SELECT c.id, s.id FROM customers c JOIN signups s ON s.address = c.email":                "2,7",
				"SELECT id FROM signups WHERE address NOT IN (SELECT email FROM customers WHERE id < 3)":  "8",
				"SELECT id FROM customers WHERE email = '" + ann + "'":                                    "1",
				"SELECT id FROM (SELECT * FROM customers) d WHERE phone IN ('***0199', '***') ORDER BY 1": "3;4",
				"SELECT id FROM customers WHERE born <> '1984-**-**'":                                     "4",

				"SELECT lower(email) FROM customers":                                                refused,
				"SELECT max(born) FROM customers":                                                   refused,
				"SELECT id FROM customers WHERE born > '1985-**-**'":                                refused,
				"SELECT id FROM customers WHERE born = '1984-05-06'":                                refused,
				"SELECT id FROM customers WHERE work LIKE '%corp%'":                                 refused,
				"SELECT id FROM signups WHERE address = 'zed@z.com'":                                refused,
				"SELECT 1 FROM customers a JOIN customers b ON a.phone = b.phone":                   refused,
				"SELECT 1 FROM customers a JOIN customers b ON a.email = b.note":                    refused,
				"SELECT count(ssn) FROM customers":                                                  refused,
				"SELECT id FROM customers WHERE ssn IS NULL":                                        refused,
				"SELECT email FROM customers UNION SELECT note FROM customers":                      refused,
				"UPDATE customers SET note = phone WHERE id = 1":                                    refused,
				"UPDATE customers SET phone = '1' WHERE id = 1":                                     refused,
				"UPDATE customers SET note = 'n' WHERE email = '" + ann + "' AND phone = '***0100'": "1",
			} {
				g.want(t, sql, want)
			}
			if e.Dialect != "mysql" {
				g.want(t, "UPDATE customers SET note = 'm' WHERE id = 1 RETURNING phone, customers.email", "***0100,"+ann)
			}
		}
	})
}

func TestALookupFindsRowsAndNothingElse(t *testing.T) {
	values := func(from, to int) string {
		var list []string
		for n := from; n < to; n++ {
			list = append(list, "'"+strconv.Itoa(n)+"'")
		}
		return "(" + strings.Join(list, ", ") + ")"
	}
	onEvery(t, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, people), "policy: {"+masks+`, rowFilters: {customers: "tenant = 1"}}`)
		g.want(t, "SELECT id, phone FROM customers WHERE email = ?", "1,***0100", "ann@a.com")
		g.want(t, "SELECT id, phone FROM customers WHERE email = ?", "1,***0100", pseudonym("ann@a.com"))
		for sql, want := range map[string]string{
			"SELECT id FROM customers WHERE email = 'eve@a.com'":                                                                          "",
			"SELECT abs(id) FROM customers c WHERE '222' = c.ssn":                                                                         "2",
			"SELECT id FROM customers WHERE ssn IN ('111', '222', '444') ORDER BY id":                                                     "1;2",
			"SELECT c.id FROM customers c WHERE email = 'ann@a.com' OR phone = '777-0100' ORDER BY id":                                    "1;2",
			"SELECT count(*) FROM (SELECT * FROM customers WHERE ssn = '111' OR id = 3) d":                                                "2",
			"SELECT s.id, c.id FROM signups s LEFT JOIN customers c ON c.ssn = '111' AND s.id = 7 ORDER BY 1":                             "7,1;8,NULL",
			"SELECT s.id FROM signups s LEFT JOIN customers c ON c.email = s.address WHERE c.ssn = '222'":                                 "7",
			"SELECT id FROM customers WHERE ssn IN " + values(100, 120):                                                                   "1",
			"UPDATE customers SET note = 'found' WHERE email = 'ann@a.com'":                                                               "1",
			"SELECT id FROM customers WHERE ssn IN " + values(100, 121):                                                                   refused,
			"SELECT id FROM customers WHERE ssn IN " + values(0, 15) + " OR phone IN " + values(20, 30):                                   refused,
			"SELECT 1 FROM customers WHERE ssn IN " + values(0, 15) + " UNION ALL SELECT 1 FROM customers WHERE ssn IN " + values(20, 30): refused,
			"SELECT id FROM customers WHERE ssn <> '111'":                                                                                 refused,
			"SELECT id FROM customers WHERE NOT ssn = '111'":                                                                              refused,
			"SELECT ssn = '111' FROM customers":                                                                                           refused,
			"SELECT id FROM customers WHERE ssn = note":                                                                                   refused,
			"SELECT id FROM customers WHERE ssn IN (SELECT '111')":                                                                        refused,
			"SELECT id FROM customers WHERE ssn >= '111'":                                                                                 refused,
			"SELECT id FROM (SELECT * FROM customers) d WHERE ssn = '111'":                                                                refused,
			"SELECT id FROM customers WHERE email IN ('a', '" + pseudonym("b") + "')":                                                     refused,
		} {
			g.want(t, sql, want)
		}
	})
}

func TestTheKeyReachesNoReply(t *testing.T) {
	inner, outer := mask.New(schema.NewSecret(key)).Pads()
	onEvery(t, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, people), "policy: {"+masks+"}")
		for _, sql := range []string{
			"SELECT email FROM customers ORDER BY email",
			"SELECT * FROM (SELECT (SELECT email FROM customers WHERE id = 1)) d",
			"SELECT 9223372036854775807 + (SELECT count(email) FROM customers)",
			"SELECT email, note FROM customers GROUP BY note",
		} {
			for _, tool := range []string{"query", "explain"} {
				reply := g.call(t, tool, sql).Text
				if strings.Contains(reply, inner[:16]) || strings.Contains(reply, outer[:16]) || strings.Contains(reply, "mcpolyglot_") {
					t.Errorf("%s %s\n%s", tool, sql, reply)
				}
			}
		}
	})
}
