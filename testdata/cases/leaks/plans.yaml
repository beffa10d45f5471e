- name: a plan that only a bound value allows, in a large file
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int, name text COLLATE NOCASE, state text, pay int);
    INSERT INTO t VALUES (1, 'ann', 'open', 50), (2, 'ann', 'open', {{HIDDEN}});
    CREATE TABLE padding AS SELECT zeroblob(5000000) AS bytes;
    CREATE INDEX by_name ON t (name, pay);
    CREATE INDEX open_by_state ON t (state, pay) WHERE state = 'open'
  twins: ["10", "90"]
  policy: {denyColumns: [t.pay]}
  calls:
    - {query: "SELECT id FROM t WHERE name LIKE ?", params: ["an%"]}
    - query: SELECT id FROM t WHERE state = 'open'

- name: a column that a search steps over
  on: [sqlite]
  setup: |
    CREATE TABLE t (x_{{HIDDEN}} int, a int, b int, PRIMARY KEY (x_{{HIDDEN}}, a)) WITHOUT ROWID;
    INSERT INTO t WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 2000) SELECT n % 2, n, n FROM s;
    CREATE TABLE u (x_{{HIDDEN}} int, a int, b int); CREATE INDEX i ON u (x_{{HIDDEN}}, a); INSERT INTO u SELECT * FROM t;
    CREATE VIEW v AS SELECT a, b FROM u
  analyze: [t, u]
  twins: [aardvark, zebra]
  policy: {denyColumns: ["*.x_*"]}
  calls:
    - {explain: SELECT b FROM t WHERE a = 5, holds: "(a=?)"}
    - explain: SELECT b FROM v WHERE a = 5
    - explain: SELECT * FROM (SELECT b FROM t WHERE a = 5 UNION SELECT b FROM v WHERE a = 6)

- name: a plan beside a hidden key
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, doc json); INSERT INTO t VALUES (1, '{"n": 1, "ssn": {{HIDDEN}}}')
  twins: ["1", "2"]
  policy: {denyColumns: [t.doc->ssn]}
  lacks: [ssn]
  calls:
    - {on: [postgres, mysql], expect: refusal, explain: SELECT doc FROM t}
    - {on: [mariadb, sqlite], holds: rows, explain: "SELECT doc FROM t WHERE id = 1 AND doc LIKE '%2%'"}

- name: the plan of a lookup through a prefix index
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, email varchar(40), UNIQUE KEY k (email(3))); INSERT INTO t VALUES (1, '{{HIDDEN}}'), (2, 'other')
  twins: [aardvark, zebra]
  policy: {masks: {t.email: lookup}}
  calls: [{explain: "SELECT id FROM t WHERE email = 'zebu'"}]

- name: the size of a table and the order of two errors
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, n int) WITH (fillfactor = 10); INSERT INTO t VALUES (1, 1, 1);
    INSERT INTO t SELECT g, 2, g FROM generate_series(2, {{HIDDEN}}) g
  analyze: [t]
  twins: ["2", "15000"]
  policy: {rowFilters: {t: tenant = 1}}
  calls: [{query: "SELECT id FROM t WHERE n = 'x' AND lower(n) = 'a'", expect: error}]

- name: a plan that counts the values with a prefix
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, k int, email varchar(40), KEY e (email(3)), KEY k (k));
    INSERT INTO t SELECT seq, seq % 20, concat('{{HIDDEN}}', seq) FROM seq_1_to_400
  analyze: [t]
  twins: [aardvark, zebra]
  policy: {masks: {t.email: lookup}}
  calls: [{explain: "SELECT id FROM t WHERE email = 'zeb' AND k = 1", expect: refusal}]

- name: a hidden index among those that a plan merges
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
    CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int, {{HIDDEN}} int, KEY a_{{HIDDEN}} (a, {{HIDDEN}}), KEY b (b));
    INSERT INTO t SELECT n, n, n, 1, 1 FROM (SELECT x.n * 100 + y.n * 10 + z.n AS n FROM d x, d y, d z) s;
    CREATE VIEW v AS SELECT id, a, b, c FROM t WHERE a = 1 OR b = 2
  analyze: [t]
  twins: [aardvark, zebra]
  policy: {allowColumns: {t: [id, a, b, c]}}
  calls: [{explain: SELECT * FROM v}]

- name: samples behind a view with a limit
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t SELECT g, CASE WHEN g <= 3 THEN 'top' ELSE '{{HIDDEN}}' END FROM generate_series(1, 200) g;
    CREATE VIEW top3 AS SELECT id, name FROM t ORDER BY id LIMIT 3
  analyze: [t]
  twins: [aardvark, zebra]
  policy: {tables: {t: none, top3: read}}
  calls: [{query: SELECT * FROM top3 WHERE name LIKE '%ze\'}]

- name: the condition of a hidden partial index
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, a int, b int, pad text, {{HIDDEN}} text);
    INSERT INTO t SELECT g, g % 100, g % 50, repeat('x', 100), 'x' FROM generate_series(1, 5000) g;
    CREATE INDEX i ON t (b) WHERE a > 0 OR {{HIDDEN}} = 'vip'
  analyze: [t]
  twins: [aardvark, zebra]
  policy: {allowColumns: {t: [id, a, b, pad]}}
  calls: [{explain: SELECT pad FROM t WHERE b = 5 AND a > 0, holds: that of the index scan}]
