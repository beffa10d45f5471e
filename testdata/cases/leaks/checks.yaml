# Writes whose checks saw other values than the database did, and reads that told of storage.

- name: expanded row
  on: [postgres]
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, qty int, memo text, note text, UNIQUE (tenant_id, memo));
    INSERT INTO orders VALUES (1, 1, 2, 'mine', 'x'), (2, 2, 2, 'k', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {orders: tenant_id = 1}, tables: {orders: write}}
  calls:
    - execute: INSERT INTO orders (id, tenant_id, qty, memo) VALUES ((ROW(9, 2)).*, 1, 'k') ON CONFLICT (tenant_id, memo) DO UPDATE SET qty = orders.note::int
    - execute: INSERT INTO orders (id, tenant_id, qty, memo) SELECT (x).*, 1, 'k' FROM (SELECT 9 a, 2 b) x ON CONFLICT (tenant_id, memo) DO UPDATE SET qty = orders.note::int

- name: conflict targets
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE orders (id integer PRIMARY KEY, tenant_id int, qty int, memo text UNIQUE, note text, UNIQUE (tenant_id, qty));
    INSERT INTO orders VALUES (1, 1, 2, 'mine', 'x'), (2, 2, 2, 'k', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {orders: tenant_id = 1}, tables: {orders: write}}
  calls:
    - execute: INSERT INTO orders (id, tenant_id, memo) VALUES (9, 1, 'k') ON CONFLICT ((memo)) DO UPDATE SET qty = 5 WHERE orders.note = 'zebra'
    - execute: INSERT INTO orders (id, tenant_id, memo) VALUES (9, 1, 'k') ON CONFLICT ((orders.memo)) DO UPDATE SET qty = 5 WHERE orders.note = 'zebra'
    - execute: INSERT INTO orders (id, tenant_id, memo) VALUES (2, 1, 'n') ON CONFLICT (rowid) DO UPDATE SET qty = 5 WHERE orders.note = 'zebra'
      on: [sqlite]
    - execute: INSERT INTO orders (id, tenant_id, memo) VALUES (2, 1, 'n') ON CONFLICT (rowid) DO UPDATE SET tenant_id = excluded.tenant_id RETURNING note
      on: [sqlite]
    - execute: INSERT INTO orders (id, tenant_id, memo) VALUES (9, 1, 'k') ON CONFLICT (memo COLLATE binary) DO UPDATE SET qty = 5 WHERE orders.note = 'zebra'
      on: [sqlite]
    - execute: INSERT INTO orders (id, tenant_id, memo) VALUES (9, 1, 'k') ON CONFLICT (tenant_id, qty) DO UPDATE SET note = 'a' ON CONFLICT DO UPDATE SET qty = 5 WHERE orders.note = 'zebra'
      on: [sqlite]

- name: keys copied by duplicate names
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE customers (id int PRIMARY KEY, tenant_id int);
    CREATE TABLE notes (id int PRIMARY KEY, customer_id int REFERENCES customers (id), qty int);
    CREATE TABLE profiles (id integer PRIMARY KEY REFERENCES customers (id), bio text);
    INSERT INTO customers VALUES (1, 1), ({{HIDDEN}}, 2)
  twins: ["77", "78"]
  policy: {rowFilters: {customers: tenant_id = 1}, tables: {notes: write, profiles: write}, maxWritesPerCall: 10}
  calls:
    - execute: INSERT INTO notes (id, customer_id, qty) VALUES ((ROW(9, 77)).*, 1)
      on: [postgres]
    - execute: INSERT INTO notes (id, customer_id) SELECT 9, "k:1" FROM (SELECT 1 AS k, 77 AS k, id AS "k:1" FROM customers)
      on: [sqlite]
    - execute: INSERT INTO notes (id, customer_id) SELECT 9, k FROM (SELECT v.k COLLATE binary, c.id AS k FROM customers c, (SELECT 77 AS k) v)
      on: [sqlite]
    - execute: INSERT INTO profiles (id, bio) VALUES (NULL, 'a'), (77, 'b')
      on: [sqlite]

- name: fresh filter column
  on: [postgres]
  setup: |
    CREATE TABLE shares (doc_id int);
    CREATE TABLE docs (id serial PRIMARY KEY, owner_id int, title text, UNIQUE (owner_id, title));
    INSERT INTO docs (owner_id, title) VALUES (1, 'mine'), (2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {docs: owner_id = 1 OR id IN (SELECT doc_id FROM shares)}, tables: {docs: write}}
  calls:
    - execute: INSERT INTO docs (owner_id, title) VALUES (2, 'aardvark')

- name: volatile default
  on: [postgres]
  setup: |
    CREATE FUNCTION app_user() RETURNS text LANGUAGE sql AS 'SELECT ''aardvark''::text';
    CREATE TABLE docs (id int PRIMARY KEY, author text DEFAULT app_user(), title text, UNIQUE (author, title));
    INSERT INTO docs VALUES (1, '{{HIDDEN}}', 't')
  twins: [aardvark, zebra]
  policy: {denyColumns: [docs.author], tables: {docs: write}}
  calls:
    - execute: INSERT INTO docs (id, title) VALUES (2, 't')

- name: sizes, escapes and locks
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, s jsonb, j json);
    INSERT INTO p VALUES (1, CASE WHEN {{HIDDEN}} = 1 THEN '{"a":1,"ssn":"x"}' ELSE '{"a":1}' END::jsonb, CASE WHEN {{HIDDEN}} = 1 THEN '{"a":1,"ssn":"\u0000"}' ELSE '{"a":1,"ssn":"x"}' END::json);
    CREATE TABLE u (id int PRIMARY KEY, bio text, secret text);
    INSERT INTO u VALUES (1, repeat('a', 1500), repeat('b', {{HIDDEN}}));
    CREATE TABLE customers (id int PRIMARY KEY);
    CREATE TABLE flags (customer_id int REFERENCES customers);
    INSERT INTO customers VALUES (1), (900);
    INSERT INTO flags VALUES ({{HIDDEN}})
  twins: ["1", "900"]
  policy: {denyColumns: ["p.s->ssn", "p.j->ssn", u.secret], tables: {flags: none}}
  calls:
    - query: SELECT s, pg_column_size(s) FROM p
    - query: SELECT j FROM p
    - query: SELECT pg_column_size(bio) FROM u
    - query: SELECT id FROM customers WHERE xmax::text <> '0'

- name: merged cast
  on: [postgres]
  setup: |
    CREATE TABLE m (t int); INSERT INTO m VALUES (1);
    CREATE TABLE a (id int PRIMARY KEY, tenant_id int, d date);
    CREATE TABLE b (d timestamp);
    INSERT INTO a VALUES (1, 1, '2020-01-01'), (2, 2, '{{HIDDEN}}')
  twins: ["2020-01-01", "999999-01-01"]
  policy: {rowFilters: {a: tenant_id IN (SELECT t FROM m)}}
  calls:
    - query: SELECT id FROM a LEFT JOIN b USING (d) WHERE d > '2000-01-01'

- name: returning order
  on: [sqlite]
  setup: |
    CREATE TABLE u (ssn text PRIMARY KEY, name text, n int) WITHOUT ROWID;
    INSERT INTO u VALUES ('m', 'ann', 0), ('{{HIDDEN}}', 'bob', 0)
  twins: [a, z]
  policy: {denyColumns: [u.ssn], tables: {u: write}, maxWritesPerCall: 10}
  calls:
    - execute: UPDATE u SET n = 1 WHERE n = 0 RETURNING name

- name: a pattern along a join
  on: [sqlite]
  setup: |
    CREATE TABLE a (k text COLLATE NOCASE, t int); CREATE TABLE b (k text COLLATE NOCASE, t int);
    INSERT INTO a VALUES ('Ann', 1); INSERT INTO b VALUES ('ann', 1)
  policy: {rowFilters: {b: t = 1}}
  calls:
    - {query: "SELECT a.k || b.k FROM a JOIN b ON a.k = b.k WHERE a.k GLOB 'A*'", expect: own}

- name: the row number in an error
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, qty tinyint, memo varchar(9));
    INSERT INTO orders VALUES (5, 1, 2, 'mine'), ({{HIDDEN}}, 2, 2, 'x')
  twins: ["1", "9"]
  policy: {rowFilters: {orders: tenant_id = 1}, tables: {orders: write}}
  calls:
    - execute: UPDATE orders SET qty = 1000 WHERE id > 0
    - execute: UPDATE orders SET memo = 'far too long for it' WHERE memo IN ('mine', 'x')
    - execute: INSERT INTO orders (id, tenant_id, qty) SELECT 20, 1, 1000 FROM orders
    - execute: UPDATE orders SET qty = 3 WHERE id > 0 ORDER BY exp(1000 - id * 200) LIMIT 1

- name: patterns along a join, and decimal lookups
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE a (k varchar(9) COLLATE utf8mb4_general_ci, t int, bal decimal(6,1)); CREATE TABLE b (k varchar(9) COLLATE utf8mb4_general_ci, t int);
    INSERT INTO a VALUES ('ann', 1, -22.5); INSERT INTO b VALUES ('ann ', 1), ('z', 1), ('y', 1)
  policy: {rowFilters: {b: t = 1}, masks: {a.bal: lookup}}
  calls:
    - {query: "SELECT concat(a.k, b.k) FROM a JOIN b ON a.k = b.k WHERE a.k LIKE '%nn'", expect: own}
    - {query: "(SELECT upper(k) u FROM b ORDER BY k LIMIT 2) ORDER BY u DESC LIMIT 1", expect: own}
    - {query: "(SELECT k, t+1 FROM b LIMIT 2) ORDER BY k DESC", expect: own}
    - {query: "SELECT k FROM a WHERE bal IN (-1.5,-2.5,-3.5,-4.5,-5.5,-6.5,-7.5,-8.5,-9.5,-10.5,-11.5,-12.5,-13.5,-14.5,-15.5,-16.5,-17.5,-18.5,-19.5,-20.5,-21.5,-22.5)", expect: refusal}
    - {query: "SELECT k FROM a WHERE bal = 1.5", expect: own}

- name: a FROM clause beside a filter with a subquery
  on: [postgres]
  setup: |
    CREATE TABLE m (t int, who int); INSERT INTO m SELECT 1, g FROM generate_series(1, 5000) g;
    CREATE TABLE v (k text, a int); INSERT INTO v VALUES ('aardvark', 0);
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, memo text, qty int);
    INSERT INTO orders VALUES (1, 1, 'mine', 1), (2, 2, '{{HIDDEN}}', 1)
  analyze: [m, v, orders]
  twins: [aardvark, zebra]
  policy: {rowFilters: {orders: tenant_id IN (SELECT t FROM m)}, tables: {orders: write}}
  calls:
    - execute: UPDATE orders SET qty = 2 FROM (SELECT 1 / a AS z FROM v OFFSET 0) x WHERE memo = 'aardvark' AND qty = x.z
    - execute: DELETE FROM orders USING (SELECT 1 / a AS z FROM v LIMIT 1) x WHERE memo = 'aardvark' AND qty = x.z

- name: a parameter with two types
  on: [postgres]
  setup: |
    CREATE TABLE orders (f real, tenant_id int, memo text, note text, UNIQUE (tenant_id, memo));
    INSERT INTO orders VALUES (0, 20000000, 'k', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {orders: tenant_id = 20000001}, tables: {orders: write}}
  calls:
    - execute: INSERT INTO orders (f, tenant_id, memo) VALUES ($1::real, $1, 'k') ON CONFLICT (tenant_id, memo) DO UPDATE SET f = orders.note::int
      params: [20000001]

- name: a key generated from the filter's column
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant text, memo text, k text GENERATED ALWAYS AS (tenant || '/' || memo) STORED UNIQUE);
    INSERT INTO orders (id, tenant, memo) VALUES (1, 'a', 'mine'), (2, 'b', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {orders: "tenant = 'a'"}, tables: {orders: write}}
  calls:
    - execute: UPDATE orders SET (tenant, memo) = ('b', 'aardvark') WHERE id = 1

- name: a system column beside a table function
  on: [postgres]
  setup: |
    CREATE TABLE ev (id int, n int, level text) PARTITION BY LIST (level);
    CREATE TABLE ev_a PARTITION OF ev FOR VALUES IN ('a'); CREATE TABLE ev_z PARTITION OF ev FOR VALUES IN ('z');
    INSERT INTO ev VALUES (1, 0, 'a'), (2, 0, '{{HIDDEN}}')
  twins: [a, z]
  policy: {denyColumns: [ev.level], tables: {ev: write}}
  calls:
    - execute: UPDATE ev SET n = 1 WHERE id = 2 AND (SELECT ctid FROM generate_series(1, 1)) = '(0,1)'

- name: a full-text table's content_rowid
  on: [sqlite]
  setup: |
    CREATE TABLE u (id integer PRIMARY KEY, ssn int, bio text);
    INSERT INTO u VALUES (1, {{HIDDEN}}, 'hi');
    CREATE VIRTUAL TABLE f USING fts5(bio, content=u, content_rowid=ssn)
  twins: ["111", "222"]
  policy: {denyColumns: [u.ssn]}
  calls:
    - query: SELECT rowid, bio FROM f

- name: ties and aggregating views
  on: [mariadb, mysql, sqlite]
  setup: |
    CREATE TABLE u (ssn integer PRIMARY KEY, name varchar(20), n decimal(3,1));
    INSERT INTO u VALUES (5, 'ann', 1), ({{HIDDEN}}, 'Ann', 1);
    CREATE TABLE p (id int PRIMARY KEY, pay int, name varchar(20), pad varchar(200));
    CREATE INDEX pi ON p (pay, name);
    INSERT INTO p VALUES (1, 5, 'ann', ''), (2, {{HIDDEN}}, 'bob', '');
    CREATE VIEW names AS SELECT group_concat(name) AS l FROM p
  twins: ["1", "9"]
  policy: {denyColumns: [u.ssn, p.pay]}
  calls:
    - query: SELECT name FROM u
    - query: SELECT l FROM names

- name: an upsert with no second test
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE orders (id int, tenant_id int, memo varchar(20), UNIQUE (tenant_id, memo));
    INSERT INTO orders VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}')
  twins: [mine, zebra]
  policy: {rowFilters: {orders: tenant_id = 1}, tables: {orders: write}}
  calls:
    - execute: INSERT INTO orders (id, tenant_id, memo) VALUES (2, 1, 'mine') AS n (tenant_id, x, y) ON DUPLICATE KEY UPDATE tenant_id = n.tenant_id
      then: SELECT count(*) FROM orders
      on: [mysql]
    - execute: INSERT INTO orders (id, tenant_id, memo) SELECT 9, o.tenant_id, 'k' FROM (SELECT 1) d LEFT JOIN orders o ON o.id = 99 ON DUPLICATE KEY UPDATE orders.id = 5
      then: SELECT count(*) FROM orders

- name: a pinned column made null by a join
  on: [postgres]
  setup: |
    CREATE TABLE orders (id int, tenant_id int, memo text, note text, UNIQUE NULLS NOT DISTINCT (tenant_id, memo));
    INSERT INTO orders VALUES (2, NULL, 'k', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {orders: tenant_id = 1}, tables: {orders: write}}
  calls:
    - execute: INSERT INTO orders (id, tenant_id, memo) SELECT 9, o.tenant_id, 'k' FROM (SELECT 1) d LEFT JOIN orders o ON false ON CONFLICT (tenant_id, memo) DO UPDATE SET id = orders.note::int

- name: hidden key columns that are not null
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE u (id int PRIMARY KEY, email text, banned text, live int GENERATED ALWAYS AS (CASE WHEN banned IS NULL THEN 1 END) STORED, UNIQUE (email, live));
    INSERT INTO u (id, email, banned) VALUES (1, 'ann', CASE WHEN {{HIDDEN}} = 1 THEN 'fraud' END);
    CREATE TABLE p (id int PRIMARY KEY, doc jsonb UNIQUE);
    INSERT INTO p SELECT 1, '{"a":1,"ssn":2}' WHERE {{HIDDEN}} = 1;
    INSERT INTO p SELECT 1, '{"a":1}' WHERE {{HIDDEN}} = 0
  twins: ["0", "1"]
  policy: {denyColumns: [u.banned, p.doc->ssn], tables: {u: write, p: write}}
  calls:
    - execute: INSERT INTO u (id, email) VALUES (2, 'ann')
    - execute: INSERT INTO p (id, doc) VALUES (2, '{"a":1}')

- name: a hidden partition key
  on: [postgres]
  setup: |
    CREATE TABLE ev (id int, level text DEFAULT 'a') PARTITION BY LIST (level);
    CREATE TABLE ev_a PARTITION OF ev (UNIQUE (id)) FOR VALUES IN ('a'); CREATE TABLE ev_z PARTITION OF ev FOR VALUES IN ('z');
    INSERT INTO ev VALUES (1, '{{HIDDEN}}'); INSERT INTO ev SELECT g, 'a' FROM generate_series(2, 12) g
  twins: [a, z]
  policy: {denyColumns: [ev.level], tables: {ev: write}}
  calls:
    - query: SELECT array_agg(id ORDER BY id) FROM ev TABLESAMPLE BERNOULLI (50) REPEATABLE (1)
    - execute: INSERT INTO ev (id) VALUES (1)

- name: constant propagation
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, qty bigint, n int);
    CREATE INDEX oq ON orders (qty);
    CREATE TABLE v (a int); INSERT INTO v VALUES (1), (2);
    INSERT INTO orders VALUES (1, 1, 1, 0), (2, 2, {{HIDDEN}}, 0), (3, 1, 2, 0), (4, 1, 3, 0), (5, 1, 4, 0), (6, 1, 5, 0), (7, 1, 6, 0)
  twins: ["-5", "-9223372036854775808"]
  policy: {rowFilters: {orders: tenant_id = 1}, tables: {orders: write}}
  calls:
    - {execute: DELETE o FROM orders o WHERE id = 2 AND abs(qty) = 99, on: [mariadb, mysql]}
    - execute: UPDATE orders SET tenant_id = 1 WHERE id = 2 AND abs(qty) = 99
    - execute: UPDATE orders SET tenant_id = 1 WHERE qty < 0 AND abs(qty) = 99
    - execute: UPDATE orders SET tenant_id = 1 WHERE abs(qty) = 99
    - execute: UPDATE orders SET tenant_id = abs(qty) WHERE id = 2
    - execute: UPDATE orders SET n = 1 WHERE id = 2 AND abs(qty) IN (SELECT a FROM v)
    - execute: UPDATE orders SET n = (SELECT count(*) FROM orders o) WHERE id = 2 AND abs(qty) = 99
    - execute: DELETE FROM orders WHERE id = 2 AND abs(qty) IN (SELECT id FROM orders o)
    - query: SELECT id FROM orders WHERE id = 2 AND abs(qty) = 99

- name: a subquery in RETURNING, beside an alias
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE customers (id int PRIMARY KEY, tenant_id int, name text);
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, customer_id int, qty int);
    INSERT INTO customers VALUES (1, 1, 'ann'); INSERT INTO orders VALUES (9, 1, 1, 0)
  policy: {rowFilters: {orders: tenant_id = 1, customers: tenant_id = 1}, tables: {orders: write}}
  calls:
    - execute: UPDATE orders AS o SET qty = 3 WHERE id = 9 RETURNING (SELECT name FROM customers WHERE customers.id = customer_id)
      rows: [[ann]]

- name: escapes that only json holds
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, j json);
    INSERT INTO p VALUES (1, '{"a":"\u0000 \ud800 \ud83d\ude00 \\u0000 1e9999","b":-1.5e99999,"ssn":"\udc00"}')
  policy: {denyColumns: ["p.j->ssn"]}
  calls:
    - query: SELECT j::text FROM p
      rows: [['{"a": "\u0000 \ud800 \ud83d\ude00 \\u0000 1e9999", "b": -1.5e99999}']]

- name: a string for a column in a check
  on: [sqlite]
  setup: CREATE TABLE t (id int PRIMARY KEY, v int, cap int, CHECK (v < t.'cap')); INSERT INTO t VALUES (1, 0, {{HIDDEN}})
  twins: ["5", "50"]
  policy: {tables: {t: write}, denyColumns: [t.cap]}
  calls: [{execute: UPDATE t SET v = 10 WHERE id = 1, expect: refusal}]
