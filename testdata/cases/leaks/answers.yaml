# Statements that a rewrite must not answer wrongly. No row is hidden, so the database's own result is the right one.

- name: grouping by a key
  on: [postgres]
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, memo varchar(30), qty int);
    INSERT INTO orders VALUES (1, 1, 'mine', 2), (2, 1, 'ours', 2)
  policy: {rowFilters: {orders: tenant_id = 1}}
  calls:
    - {expect: own, query: "SELECT id, memo, qty, count(*) FROM orders GROUP BY id, CUBE (memo, qty) ORDER BY 1, 2, 3"}
    - {expect: own, query: "SELECT id, memo, qty FROM orders WHERE abs(qty) > 0 GROUP BY id, ROLLUP (memo) ORDER BY 1, 2"}
    - {expect: own, query: "SELECT id, memo, grouping(memo) FROM orders GROUP BY id, GROUPING SETS ((memo), ()) ORDER BY 1, 2"}
    - {expect: own, query: "SELECT id, memo FROM orders o WHERE abs(qty) > 0 GROUP BY ROLLUP (o.memo), o.id ORDER BY 1, 2"}
    - {expect: own, query: "SELECT id, memo FROM orders WHERE abs(qty) > 0 GROUP BY 1, ROLLUP (2) ORDER BY 1, 2"}
    - {expect: own, query: "SELECT id, memo FROM orders WHERE abs(qty) > 0 GROUP BY ((id), qty) ORDER BY 1"}
    - {expect: own, query: "SELECT id AS k, memo FROM orders WHERE abs(qty) > 0 GROUP BY k ORDER BY 1"}
    - {expect: own, query: "SELECT id, memo FROM orders WHERE abs(qty) > 0 GROUP BY DISTINCT id HAVING qty > 1 ORDER BY memo"}
    - {expect: own or refusal, query: "SELECT id, (SELECT o.memo) FROM orders o WHERE abs(qty) > 0 GROUP BY id ORDER BY 1"}

- name: full-text search
  on: [mariadb, mysql]
  setup: &texts |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, memo text, FULLTEXT (memo));
    INSERT INTO orders VALUES (1, 1, 'hello world'), (2, 1, 'other thing'), (3, 1, 'third thing')
  policy: {}
  calls:
    - {expect: own, query: "SELECT id FROM orders WHERE 0 < MATCH (memo) AGAINST ('hello')"}
    - {expect: own, query: "SELECT id FROM orders WHERE MATCH (memo) AGAINST ('hello') = 0 ORDER BY id"}
    - {expect: own, query: "SELECT id FROM orders WHERE MATCH (memo) AGAINST ('hello') BETWEEN 0.01 AND 9"}
    - {expect: own, query: "SELECT id FROM orders WHERE MATCH (memo) AGAINST ('+thing -third' IN BOOLEAN MODE) > 0 AND id > 0"}
    - {expect: own, query: "SELECT id FROM orders ORDER BY MATCH (memo) AGAINST ('third') DESC, id"}

- name: full-text search under a filter
  on: [mariadb, mysql]
  setup: *texts
  policy: {rowFilters: {orders: tenant_id = 1}}
  calls:
    - {expect: own, query: "SELECT id FROM orders WHERE MATCH (memo) AGAINST ('+thing -third' IN BOOLEAN MODE) AND abs(id) > 0"}
    - {expect: own, query: "SELECT o.id + 1 FROM orders o WHERE abs(id) > 0 AND MATCH (o.memo) AGAINST ('hello')"}
    - {expect: own or refusal, query: "SELECT id FROM orders WHERE MATCH (memo) AGAINST ('hello') OR id + 1 = 3 ORDER BY id"}
    - {expect: own or refusal, query: "SELECT id FROM orders WHERE NOT MATCH (memo) AGAINST ('hello') AND id + 1 > 0 ORDER BY id"}
    - {expect: own or refusal, query: "SELECT a.id FROM orders a LEFT JOIN orders b ON MATCH (b.memo) AGAINST ('hello') AND b.id + 0 = a.id WHERE b.id IS NULL ORDER BY 1"}

- name: a cast written as a call
  on: [postgres]
  setup: CREATE TYPE mood AS ENUM ('ok')
  policy: {}
  calls:
    - {expect: own, query: "SELECT cidr('10.0.0.0/8'), tsvector('a b'), macaddr('08:00:2b:01:02:03')"}
    - {expect: own, query: "SELECT uuid('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'), jsonb('1'), pg_catalog.inet('::1'), mood('ok')"}

- name: an upsert counts each row once
  on: [mariadb, mysql]
  setup: CREATE TABLE orders (id int PRIMARY KEY, memo varchar(30)); INSERT INTO orders VALUES (1, 'a'), (2, 'a')
  policy: {tables: {orders: write}, maxWritesPerCall: 3}
  calls:
    - {rowsAffected: 1, execute: "INSERT INTO orders VALUES (1, 'b') ON DUPLICATE KEY UPDATE memo = 'b'"}
    - {rowsAffected: 3, execute: "INSERT INTO orders VALUES (1, 'b'), (2, 'b'), (3, 'b') ON DUPLICATE KEY UPDATE memo = 'b'"}
    - {rowsAffected: 3, execute: "INSERT INTO orders SELECT * FROM (SELECT 1 AS a, 'b' AS b UNION ALL SELECT 2, 'b' UNION ALL SELECT 3, 'b') v ON DUPLICATE KEY UPDATE memo = 'b'"}
    - {expect: refusal, execute: "INSERT INTO orders SELECT * FROM (SELECT 1 AS a, 'b' AS b UNION ALL SELECT 4, 'b' UNION ALL SELECT 5, 'b' UNION ALL SELECT 6, 'b') v ON DUPLICATE KEY UPDATE memo = 'b'"}

- name: numbers that are no cards
  setup: |
    CREATE TABLE p (ean varchar(40));
    INSERT INTO p VALUES ('4007782860002'), ('4006381333931'), ('9780306406157'), ('EAN 4007782860002.')
  policy: {}
  calls:
    - {expect: own, query: SELECT ean FROM p ORDER BY ean}

- name: a statement that is run again
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, x int, s varchar(9), KEY (s)); INSERT INTO t VALUES (1, 1, 1, 'a'), (3, 1, 3, 'b');
    CREATE TABLE n (n int); INSERT INTO n VALUES (1), (2)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - &correlated {expect: own, query: "SELECT * FROM (SELECT id, (SELECT n FROM n WHERE t.x = n) AS f FROM t) d WHERE f = 1"}
    - *correlated
    - &outerAggregate {expect: own, query: "SELECT count(x), (SELECT max(t.s)), (SELECT min(t.x)) FROM t WHERE id = 1"}
    - *outerAggregate
    - {expect: own, query: "SELECT count(x), (SELECT max(t.s)), (SELECT min(t.x)) FROM t WHERE id = 2"}
    - *outerAggregate
    - {expect: own, query: "SELECT count(x), (SELECT max(t.s)), (SELECT min(t.x)) FROM t WHERE id = 3"}

- name: a whole row with json beside GROUP BY
  on: [postgres]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, ten int, doc json, secret text); INSERT INTO c VALUES (1, 1, '{"b": 1,  "a": 2}', '{{HIDDEN}}'), (2, 2, '[]', '{{HIDDEN}}');
    CREATE TABLE o (owner int); INSERT INTO o VALUES (1), (1), (2)
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: {rowFilters: {c: ten = 1}, denyColumns: [c.secret]}
  calls:
    - query: SELECT row_to_json(c)::text, count(*) FROM c JOIN o ON o.owner = c.id GROUP BY c.id
      rows: [['{"id":1,"ten":1,"doc":{"b": 1,  "a": 2}}', "2"]]
    - query: SELECT json_build_object('row', to_jsonb(x.*) -> 'doc', 'n', count(*))::text, x.ten FROM o LEFT JOIN c x ON o.owner = x.id GROUP BY x.id ORDER BY x.id
      rows: [['{"row" : {"a": 2, "b": 1}, "n" : 2}', "1"], ['{"row" : null, "n" : 1}', null]]
    - query: SELECT jsonb_agg(to_jsonb(c) -> 'id')::text FROM c JOIN o ON o.owner = c.id GROUP BY c.id
      rows: [["[1, 1]"]]

- name: a number with too many digits
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int)
  policy: {}
  calls:
    - {query: "SELECT 0.3333333333333333333333333333333333333333333333333333333333333333333333333", expect: refusal}
    - {query: "SELECT 3333333333333333333333333333333333333333333333333333333333333333333333333333333333", expect: refusal}
    - {query: "SELECT 0.333333333333333333333333333333333333333333333333333333333333333333333333 AS n", expect: own}
    - {query: "SELECT 0.333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333e0 AS n", expect: own}

- name: the type of a filtered table's whole row
  on: [postgres]
  setup: |
    CREATE TABLE o (id int PRIMARY KEY, gone int, ten int, total numeric(5, 1), doc json); ALTER TABLE o DROP gone;
    INSERT INTO o VALUES (1, 1, 5, '{}'), (2, 1, 7, NULL); CREATE TABLE u (id int); INSERT INTO u VALUES (1), (3)
  policy: {rowFilters: {o: ten = 1}}
  calls:
    - {expect: own, query: "SELECT ((array_agg(o ORDER BY id DESC))[1]).total FROM o"}
    - {expect: own, query: "SELECT ten, (last).total FROM (SELECT ten, (array_agg(x.* ORDER BY id DESC))[1] AS last FROM o x GROUP BY ten) g"}
    - {expect: own, query: "SELECT (jsonb_populate_record(o, '{\"total\": 1}')).total FROM o"}
    - {expect: own, query: "SELECT (lag(o) OVER (ORDER BY id)).total FROM o ORDER BY id"}
    - {expect: own, query: "SELECT u.id, array_agg(o)::text FROM u LEFT JOIN o USING (id) GROUP BY u.id ORDER BY 1"}
    - {expect: own, query: "SELECT o.id, array_agg(o)::text FROM o GROUP BY o.id ORDER BY 1"}

- name: a join to a sample
  on: [postgres]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, k int, ssn text); CREATE INDEX ON c (k); INSERT INTO c SELECT g, 1 FROM generate_series(1, 200) g;
    CREATE TABLE o (id int PRIMARY KEY, tenant int); INSERT INTO o SELECT g, 1 FROM generate_series(1, 200) g
  policy: {rowFilters: {o: tenant = 1}, denyColumns: [c.ssn]}
  calls:
    - query: SELECT count(*) - count(o.id) FROM c TABLESAMPLE BERNOULLI (50) LEFT JOIN o ON o.id = c.id WHERE c.k = 1
      rows: [["0"]]

- name: a hint that names a partial index
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, status text, a int); CREATE INDEX p ON t (a) WHERE status = 'open'; INSERT INTO t VALUES (1, 'open', 1)
  policy: {}
  calls: [{query: "SELECT id FROM t INDEXED BY p WHERE status = 'open' AND a = 1", rows: [["1"]]}]

- name: a TABLE within a CTE of the same name
  on: [mysql]
  setup: CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2)
  policy: {}
  calls: [{query: WITH t AS (TABLE t LIMIT 1) TABLE t, holds: SELECT * FROM}]

- name: an EXISTS in the ON of a LEFT JOIN
  setup: |
    CREATE TABLE a (id int PRIMARY KEY, k int, tenant int); CREATE INDEX ak ON a (k); INSERT INTO a VALUES (1, 1, 1), (2, 1, 1), (3, NULL, 1), (4, 2, 1);
    CREATE TABLE b (id int PRIMARY KEY, k int, tenant int); CREATE INDEX bk ON b (k); INSERT INTO b VALUES (1, 2, 1), (2, 3, 1), (5, NULL, 1)
  policy: {rowFilters: {"*": tenant = 1}}
  calls:
    - query: >-
        SELECT count(t0.id + 0) FROM a t0
        LEFT JOIN b t1 ON t0.k = t1.id AND (t0.k = 1 OR t0.k IS NULL) AND EXISTS (SELECT 1 FROM a s WHERE s.k = t0.id)
      rows: [["4"]]

- name: a correlated subquery in HAVING with no GROUP BY
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE a (id int PRIMARY KEY, tenant int); INSERT INTO a VALUES (1, 1), (2, 1), (3, 1), (4, 1);
    CREATE TABLE d (id int PRIMARY KEY, k int, v int, tenant int, KEY (k)); INSERT INTO d VALUES (1, 3, 1, 1), (2, 1, 2, 1), (3, 1, 3, 1), (4, 2, 3, 1);
    CREATE TABLE c (id int PRIMARY KEY, k int, tenant int, KEY (k)); INSERT INTO c VALUES (1, NULL, 1), (2, 1, 1), (3, NULL, 1), (4, 2, 1)
  policy: {rowFilters: {a: tenant = 1, c: tenant = 1, d: tenant = 1}}
  calls:
    - on: [mysql]
      expect: own or refusal
      query: SELECT d.k, d.v FROM a JOIN d ON d.id = a.id HAVING EXISTS (SELECT 1 FROM c WHERE c.k = d.k) ORDER BY d.k DESC, 2 LIMIT 2
    - on: [mariadb]
      expect: own or refusal
      query: SELECT d.k, (SELECT max(c.id) FROM c WHERE c.k = d.k) AS sq FROM a JOIN d ON d.id = a.id HAVING EXISTS (SELECT 1 FROM c WHERE c.k = d.k) ORDER BY d.k DESC, 2 LIMIT 2

- name: a column that WHERE fixes beside an aggregate
  on: [mysql]
  setup: &shop |
    CREATE TABLE customers (id int PRIMARY KEY, name varchar(9), country char(2), tenant int); INSERT INTO customers VALUES (1, 'ann', 'DE', 1);
    CREATE TABLE orders (id int PRIMARY KEY, customer int, total int, status varchar(9), tenant int); INSERT INTO orders VALUES (1, 1, 5, 'paid', 1), (2, 1, 7, 'paid', 1)
  policy: {}
  calls: &fixed
    - {expect: own, query: "SELECT c.name, sum(o.total) AS spent FROM customers c JOIN orders o ON o.customer = c.id WHERE c.id = 1"}
    - {expect: own, query: "SELECT status, count(*) AS n FROM orders WHERE status = 'paid'"}
    - {expect: own, query: "SELECT status, customer, count(*) AS n FROM orders WHERE status = 'paid' GROUP BY customer"}
    - {expect: own, query: "SELECT c.name, o.status, count(*) AS n FROM customers c JOIN orders o ON o.customer = c.id WHERE c.id = 1 GROUP BY o.status"}

- name: a column that WHERE fixes beside an aggregate, under a filter
  on: [mysql]
  setup: *shop
  policy: {rowFilters: {customers: tenant = 1, orders: tenant = 1}}
  calls: *fixed

- name: a subquery in HAVING over a join in a CTE or in brackets
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE a (id int PRIMARY KEY, tenant int); INSERT INTO a VALUES (1, 1), (2, 1), (3, 1), (4, 1);
    CREATE TABLE d (id int PRIMARY KEY, k int, v int, tenant int, KEY (k)); INSERT INTO d VALUES (1, 3, 1, 1), (2, 1, 2, 1), (3, 1, 3, 1), (4, 2, 3, 1);
    CREATE TABLE c (id int PRIMARY KEY, k int, tenant int, KEY (k)); INSERT INTO c VALUES (1, NULL, 1), (2, 1, 1), (3, NULL, 1), (4, 2, 1)
  policy: {rowFilters: {a: tenant = 1, c: tenant = 1, d: tenant = 1}}
  calls:
    - expect: own or refusal
      query: >-
        WITH a1 AS (SELECT * FROM a), d1 AS (SELECT * FROM d)
        SELECT d.k, (SELECT max(c.id) FROM c WHERE c.k = d.k) AS sq FROM a1 a JOIN d1 d ON d.id = a.id
        HAVING EXISTS (SELECT 1 FROM c WHERE c.k = d.k) ORDER BY d.k DESC, 2 LIMIT 2
    - on: [mysql]
      expect: own or refusal
      query: SELECT x.k, x.v FROM (SELECT d.k, d.v FROM a JOIN d ON d.id = a.id) x HAVING EXISTS (SELECT 1 FROM c WHERE c.k = x.k) ORDER BY x.k DESC, 2 LIMIT 2
    - on: [mysql]
      expect: own or refusal
      query: (SELECT d.k, d.v FROM a JOIN d ON d.id = a.id HAVING EXISTS (SELECT 1 FROM c WHERE c.k = d.k)) ORDER BY 1 DESC, 2 LIMIT 2

- name: a column that IN or a subquery fixes beside an aggregate
  on: [mysql]
  setup: |
    CREATE TABLE customers (id int PRIMARY KEY, name varchar(9)); INSERT INTO customers VALUES (1, 'ann');
    CREATE TABLE orders (id int PRIMARY KEY, customer int, total int, status varchar(9)); INSERT INTO orders VALUES (1, 1, 5, 'paid'), (2, 1, 7, 'paid')
  policy: {}
  calls:
    - {expect: own, query: "SELECT status, count(*) AS n FROM orders WHERE status IN ('paid')"}
    - {expect: own, query: "SELECT (SELECT name FROM customers c WHERE c.id = o.customer) AS who, sum(total) AS n FROM orders o WHERE o.customer = 1"}

- name: a subquery in HAVING reads the group's key through a merged stand-in
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE users (id int PRIMARY KEY, team int, phone varchar(20), ssn varchar(9));
    INSERT INTO users VALUES (1, 1, '5550001', 'a'), (2, 2, '5550002', 'b'), (3, 2, '5550003', 'c'), (4, 3, '5550004', 'd');
    CREATE TABLE teams (id int PRIMARY KEY, seats int); INSERT INTO teams VALUES (1, 5), (2, 1), (3, 5)
  policy: {denyColumns: [users.ssn], masks: {users.phone: last4}}
  calls:
    - {expect: own, query: "SELECT u.team, count(u.phone) AS n FROM users u GROUP BY u.team HAVING n > (SELECT seats FROM teams t WHERE t.id = u.team) ORDER BY 1 DESC"}
    - {expect: own, query: "SELECT u.team, count(u.phone) AS n FROM users u GROUP BY u.team HAVING n > (SELECT seats FROM teams t WHERE t.id = u.team)"}
    - {expect: own, query: "SELECT u.team, count(*) AS n FROM users u GROUP BY u.team HAVING EXISTS (SELECT * FROM teams t WHERE t.id = u.team AND t.seats < 3) ORDER BY n"}
    - {expect: own, query: "SELECT u.team, count(u.phone) AS n, (SELECT seats FROM teams t WHERE t.id = u.team) AS seats FROM users u GROUP BY u.team ORDER BY 1"}

- name: NOT EXISTS with two equalities loses a join's condition
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE users (id int PRIMARY KEY, team int, tenant int); INSERT INTO users VALUES (1, 1, 1), (2, 2, 1), (3, 2, 1);
    CREATE TABLE teams (id int PRIMARY KEY, name varchar(9)); INSERT INTO teams VALUES (1, 'a'), (2, 'b');
    CREATE TABLE badges (usr int, team int); INSERT INTO badges VALUES (1, 1), (2, 2)
  policy: {rowFilters: {users: tenant = 1}}
  calls:
    - {expect: own, query: "SELECT u.id FROM users u JOIN teams t ON t.id = u.team WHERE NOT EXISTS (SELECT 1 FROM badges b WHERE b.usr = u.id AND b.team = u.team)"}

- name: a second try is refused for its HAVING
  on: [mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, k int, doc json); INSERT INTO t VALUES (1, 1, json_object('a', 1, 'ssn', repeat('x', {{HIDDEN}}))), (2, 2, '{}');
    CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1), (2)
  twins: ["10", "1000000"]
  policy: {denyColumns: ["t.doc->ssn"]}
  calls:
    - query: SELECT t.id, t.doc FROM t STRAIGHT_JOIN u ON u.id = t.id HAVING (SELECT 1) ORDER BY t.k LIMIT 5

- name: inner joins repeat a row for each one that a filter finds
  on: [mysql]
  setup: |
    CREATE TABLE m (u int NOT NULL, tn int NOT NULL, UNIQUE (tn, u)); INSERT INTO m VALUES (1, 1), (2, 2), (1, 3), (3, 1), (3, 2){{HIDDEN}};
    CREATE TABLE a (id int PRIMARY KEY, g int, tn int);
    INSERT INTO a VALUES (1, 2, 1), (2, 2, 1), (3, 1, 1), (4, 3, 3), (5, 0, 1), (6, 1, 2), (7, 2, NULL), (8, 2, 1), (9, NULL, 1), (10, 0, 1), (11, 0, 2), (12, 1, 2)
  analyze: [a, m]
  twins: ["", ", (4, 1)"]
  policy: {tables: {m: none}, rowFilters: {a: tn IN (SELECT m.tn FROM m JOIN m m2 ON m2.u = m.u WHERE m2.tn = 1)}}
  calls:
    - query: SELECT count(*) FROM a x JOIN a y ON x.id = y.g JOIN a z ON x.tn = z.id

- name: a rowid filter loses the rows of a sorted join
  on: [mariadb]
  setup: |
    CREATE TABLE m (tn int NOT NULL); INSERT INTO m VALUES (1), (2), (3), (1), (2);
    CREATE TABLE a (id int NOT NULL, g int, tn int NOT NULL, pad int, KEY (g, id), KEY (tn));
    INSERT INTO a VALUES (1, 2, 1, 0), (2, 0, 2, 0), (3, 2, 1, 0), (4, 1, 1, 0), (5, NULL, 2, 0), (6, 2, 1, 0);
    INSERT INTO a SELECT 7, 0, 2, 0 FROM m, m m2 WHERE {{HIDDEN}};
    CREATE TABLE b (id int PRIMARY KEY, g int, tn int NOT NULL, KEY (g, tn));
    INSERT INTO b VALUES (1, 1, 1), (2, 1, 1), (3, 1, 1), (4, 3, 1), (5, 0, 2), (6, 1, 2), (7, 0, 1), (8, 2, 3), (9, 2, 3), (10, 2, 1), (11, 1, 2), (12, NULL, 3)
  analyze: [a, b, m]
  twins: ["0", "1"]
  policy: {tables: {m: none}, rowFilters: {a: tn IN (SELECT tn FROM m WHERE tn <> 2), b: tn IN (SELECT tn FROM m WHERE tn <> 2)}}
  calls:
    - query: SELECT a.id, b.id FROM a JOIN b ON a.g = b.tn ORDER BY a.tn, a.id, b.id LIMIT 2

- name: inner joins repeat rows under a filter of one table
  on: [mysql]
  setup: |
    CREATE TABLE m (u int NOT NULL, tn int NOT NULL); INSERT INTO m VALUES (2, 1), (4, 3), (1, 1), (4, 2), (2, 2), (1, 3){{HIDDEN}};
    CREATE TABLE a (id int PRIMARY KEY, g int, tn int, KEY (tn));
    INSERT INTO a VALUES (1, 2, 3), (2, 2, 3), (3, 4, 2), (4, 4, 2), (5, 3, 2), (6, 4, 2), (7, 1, 2), (8, 3, 3), (9, 4, 3), (10, 3, 2), (11, 4, 2), (12, 4, 1)
  analyze: [a, m]
  twins: ["", ", (5, 3)"]
  policy: {tables: {m: none}, rowFilters: {a: tn IN (SELECT tn FROM m WHERE u <> 2)}}
  calls:
    - query: SELECT x.g, count(*) FROM a x JOIN a y ON y.tn = x.id JOIN a z ON z.tn = y.g JOIN a w ON w.g = y.id GROUP BY x.g

- name: inner joins repeat rows under a filter with JSON_TABLE
  on: [mysql]
  setup: |
    CREATE TABLE m (u int NOT NULL, js json); INSERT INTO m VALUES (1, '[2, 1{{HIDDEN}}]'), (4, '[1]'), (4, '[2]');
    CREATE TABLE a (id int PRIMARY KEY, g int, tn int, KEY (tn));
    INSERT INTO a VALUES (1, 1, 2), (2, 2, 1), (3, 1, NULL), (4, 1, 2), (5, 4, 3), (6, 4, 3), (7, 2, 2), (8, 1, 3), (9, 1, 3), (10, 1, 3), (11, 4, 3), (12, 3, 2);
    CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b SELECT id FROM a
  analyze: [a, b, m]
  twins: ["", ", 1"]
  policy: {tables: {m: none}, rowFilters: {a: "tn IN (SELECT j.x FROM m, JSON_TABLE(m.js, '$[*]' COLUMNS (x int PATH '$')) j WHERE m.u = 1)"}}
  calls:
    - query: SELECT count(*) FROM b x JOIN a y ON y.g < x.id JOIN a z ON z.tn = y.id

- name: inner joins repeat rows under a filter of one table on MariaDB
  on: [mariadb]
  setup: |
    CREATE TABLE m (u int NOT NULL, tn int NOT NULL, UNIQUE (tn, u)); INSERT INTO m VALUES ({{HIDDEN}}, 2), (4, 3), (3, 1), (3, 3), (3, 2);
    CREATE TABLE a (id int PRIMARY KEY, g int, tn int, KEY (tn, g));
    INSERT INTO a VALUES (1, 4, 3), (2, 3, 2), (3, 3, 1), (4, 2, 3), (5, 3, 1), (6, 2, 2), (7, NULL, 2), (8, 3, 3), (9, 3, 1), (10, 3, 2), (11, 3, 1),
      (12, 3, 2), (13, 2, 2), (14, 3, 3), (15, 1, 1), (16, 3, 2), (17, 4, 3), (18, 3, 3), (19, 2, 1), (20, 4, 3), (21, 1, 2)
  analyze: [a, m]
  twins: ["1", "2"]
  policy: {tables: {m: none}, rowFilters: {a: tn IN (SELECT tn FROM m WHERE u <> 2)}}
  calls:
    - query: SELECT count(*) FROM a x JOIN a y ON y.tn = x.tn JOIN a z ON z.g = y.tn JOIN a w ON w.id = y.tn
