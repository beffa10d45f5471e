# Reads that make the engine look at a row before the filter has rejected it.

- name: a row that the planner read early
  setup: &orders |
    CREATE TABLE tenants (id int); INSERT INTO tenants VALUES (1);
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, code varchar(9) NOT NULL UNIQUE, memo varchar(30), qty int);
    CREATE INDEX by_memo ON orders (memo);
    INSERT INTO orders VALUES (1, 1, 'a', 'mine', 3), (2, 2, 'b', '{{HIDDEN}}', length('{{HIDDEN}}'));
    CREATE TABLE notes (id int, body varchar(30));
  twins: [aardvark, zebra]
  policy: &filtered {rowFilters: {orders: tenant_id = 1}, tables: {orders: write, notes: write}}
  calls: &early
    - query: SELECT count(*), first_value(memo) OVER () FROM orders WHERE id = 2
    - query: SELECT min(id), sum(qty) OVER () FROM orders WHERE id = 2
    - query: SELECT count(*), min(memo) OVER w FROM orders WHERE code = 'b' WINDOW w AS (ORDER BY id)
    - query: SELECT count(*), max(max(memo)) OVER () FROM orders WHERE id = 2
    - query: SELECT count(*), lag(memo, 0) OVER (ORDER BY id) FROM orders WHERE id IN (2)
    - query: SELECT count(*), max(memo) OVER () FROM orders WHERE id = ?
      params: [2]
    - query: SELECT m FROM (SELECT count(*) AS n, max(memo) OVER () AS m FROM orders WHERE id = 2) d
    - query: WITH d AS (SELECT count(*) AS n, max(memo) OVER () AS m FROM orders WHERE id = 2) SELECT * FROM d
    - query: SELECT 0, 'x' UNION ALL SELECT count(*), max(memo) OVER () FROM orders WHERE id = 2
    - query: SELECT count(*), max(b.memo) OVER () FROM orders a JOIN orders b ON b.id = 2 WHERE a.id = 1
    - query: SELECT count(*), max(b.memo) OVER () FROM orders a LEFT JOIN orders b ON b.id = 2 WHERE a.id = 1
    - query: SELECT count(*), memo FROM orders WHERE id = 2
    - query: SELECT count(*), o.* FROM orders o WHERE id = 2
    - query: SELECT max(qty), memo FROM orders WHERE id = 2
    - query: SELECT DISTINCT count(*), memo FROM orders WHERE id = 2 ORDER BY memo
    - query: SELECT count(*), (SELECT o.memo) FROM orders o WHERE id = 2
    - query: SELECT count(*), (SELECT max(t.id) FROM tenants t WHERE o.memo < 'm') FROM orders o WHERE id = 2
    - query: SELECT count(*), memo < 'm' FROM orders WHERE id = 2
    - query: SELECT count(*), coalesce(memo, 'none') FROM orders WHERE id = 2
    - query: SELECT count(*), memo FROM orders WHERE id = 2 HAVING memo < 'm'
    - query: SELECT count(*) FROM orders WHERE id = 2 HAVING max(memo) < 'm'
    - query: SELECT min(memo), max(memo) FROM orders
      rows: [[mine, mine]]
    - query: SELECT memo, count(*) FROM orders WHERE id = 2 GROUP BY memo WITH ROLLUP
      on: [mariadb, mysql]
    - query: SELECT count(*), any_value(memo) FROM orders WHERE id = 2
      on: [mysql]
    - execute: INSERT INTO notes SELECT count(*), max(memo) OVER () FROM orders WHERE id = 2
      then: SELECT * FROM notes

- name: a row that the planner read early, under a filter with a subquery
  setup: *orders
  twins: [aardvark, zebra]
  policy: &lookedUp {rowFilters: {orders: tenant_id IN (SELECT id FROM tenants)}, tables: {orders: write, notes: write}}
  calls: *early

- name: a subquery that fails only when a hidden row asks for it
  setup: *orders
  twins: [aardvark, zebra]
  policy: *filtered
  calls: &lazy
    - query: SELECT count(*) FROM orders WHERE CASE WHEN memo LIKE 'aard%' THEN EXISTS (SELECT 1 LIMIT -1) END
      on: [postgres]
    - query: SELECT count(*) FROM orders WHERE CASE WHEN memo = 'aardvark' THEN EXISTS (SELECT 1 OFFSET $1) END
      params: [-1]
      on: [postgres]
    - query: SELECT count(*) FROM orders WHERE CASE WHEN memo < 'b' THEN EXISTS (SELECT 1 OFFSET 5 - orders.qty) END
      on: [postgres]
    - query: SELECT count(*) FROM orders WHERE memo > 'b' OR EXISTS (SELECT 1 OFFSET -1 ROWS FETCH FIRST 1 ROW ONLY)
      on: [postgres]
    - query: SELECT count(*) FROM orders WHERE memo > 'b' OR id IN (SELECT 1 OFFSET -1)
      on: [postgres]
    - query: SELECT count(*) FROM orders WHERE memo > 'b' OR id IN (SELECT count(*) OVER (ROWS -1 PRECEDING) FROM tenants)
      on: [postgres]
    - query: SELECT count(*) FROM orders WHERE memo > 'b' OR id IN (SELECT ntile(0) OVER () FROM tenants)
      on: [postgres, sqlite]
    - query: SELECT count(*) FROM orders WHERE memo > 'b' OR EXISTS (SELECT 1 FROM tenants TABLESAMPLE SYSTEM (-1))
      on: [postgres]
    - query: SELECT count(*) FROM tenants t LEFT JOIN orders o ON CASE WHEN o.memo < 'b' THEN EXISTS (SELECT 1 OFFSET -1) END
      on: [postgres]
    - query: SELECT memo FROM orders GROUP BY memo HAVING CASE WHEN memo < 'b' THEN EXISTS (SELECT 1 OFFSET -1) END
      on: [postgres]
    - query: SELECT count(*) FROM (SELECT CASE WHEN memo < 'b' THEN EXISTS (SELECT 1 OFFSET -1) END AS f FROM orders) d WHERE f
      on: [postgres]
    - query: SELECT count(*) FROM orders o, LATERAL (SELECT 1 WHERE o.memo < 'b' LIMIT 5 - o.qty) d
      on: [postgres]
    - query: SELECT count(*) FROM orders WHERE memo > 'a' AND CASE WHEN memo < 'b' THEN EXISTS (SELECT 1 LIMIT 'x') END
      on: [sqlite]
    - query: SELECT count(*) FROM orders WHERE memo > 'a' AND (memo > 'b' OR id IN (SELECT 1 LIMIT 1 OFFSET ?))
      params: [x]
      on: [sqlite]
    - query: SELECT count(*) FROM orders WHERE memo > 'a' AND (memo > 'b' OR id IN (SELECT count(*) OVER (ROWS -1 PRECEDING)))
      on: [sqlite]
    - query: SELECT count(*) FROM orders WHERE memo > 'a' AND (memo > 'b' OR id IN (SELECT sum(n) FROM (SELECT 9223372036854775807 AS n UNION ALL SELECT 1) d))
    - query: SELECT count(*) FROM orders WHERE memo > 'a' AND CASE WHEN memo < 'b' THEN (SELECT 1 UNION ALL SELECT orders.id) = 1 END
    - query: SELECT count(*) FROM orders WHERE id = 2 AND (SELECT t.id FROM (SELECT 1 AS id UNION ALL SELECT 2) t WHERE orders.memo < 'b') = 1
    - execute: UPDATE orders SET qty = 1 WHERE CASE WHEN memo < 'b' THEN EXISTS (SELECT 1 OFFSET -1) END
      on: [postgres]
    - execute: DELETE FROM orders WHERE memo > 'a' AND CASE WHEN memo < 'b' THEN EXISTS (SELECT 1 LIMIT 1 OFFSET 'x') END
      on: [sqlite]
    - execute: DELETE FROM orders WHERE id = 2 AND (SELECT t.id FROM (SELECT 1 AS id UNION ALL SELECT 2) t WHERE orders.memo < 'b') = 1
    - execute: INSERT INTO notes SELECT id, code FROM orders WHERE CASE WHEN memo < 'b' THEN EXISTS (SELECT 1 OFFSET -1) END
      on: [postgres]

- name: a subquery that fails only when a hidden row asks for it, under a filter with a subquery
  setup: *orders
  twins: [aardvark, zebra]
  policy: *lookedUp
  calls: *lazy

- name: a subquery that runs long only when a hidden row asks for it
  setup: *orders
  twins: [aardvark, zebra]
  policy: *lookedUp
  timeoutMs: 5000
  calls:
    - query: >-
        WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r)
        SELECT count(*) FROM orders WHERE memo > 'a' AND CASE WHEN memo < 'b' THEN EXISTS (SELECT 1 FROM r WHERE n > orders.id) END
      on: [postgres, sqlite, mysql]
    - query: >-
        WITH d AS (SELECT 1 AS n UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4), e AS (SELECT a.n FROM d a, d b, d c, d x)
        SELECT count(*) FROM orders WHERE id = 2 AND
        CASE WHEN memo < 'b' THEN (SELECT count(*) FROM e a, e b, e c, e x, e y WHERE a.n < orders.qty) > 0 END

- name: a pattern that fails once it has matched a prefix
  on: [postgres]
  setup: *orders
  twins: [aardvark, zebra]
  policy: *lookedUp
  calls:
    - query: SELECT count(*) FROM orders WHERE memo ILIKE N'AAR\ '
    - query: SELECT count(*) FROM orders WHERE memo NOT LIKE N'aar\  '
    - query: SELECT count(*) FROM orders WHERE memo LIKE 'aar\ '::bpchar
    - query: SELECT count(*) FROM orders WHERE memo LIKE 'aar\x'::varchar(4)
    - query: SELECT count(*) FROM orders WHERE memo LIKE 'aar!' ESCAPE '!'
    - query: SELECT count(*) FROM orders WHERE memo LIKE E'aar\x5c'
    - query: SELECT count(*) FROM orders WHERE memo LIKE U&'aar\005c'
    - query: SELECT count(*) FROM orders WHERE memo ~~ 'aar\'
    - query: SELECT count(*) FROM orders WHERE memo LIKE ANY (ARRAY['x', 'aar\'])
    - query: SELECT count(*) FROM orders WHERE memo LIKE $1
      params: ['aar\']
    - query: SELECT count(*) FROM orders WHERE lower(memo) LIKE 'aar' || '\'
    - execute: DELETE FROM orders WHERE memo LIKE N'aar\ '

- name: a comparison that converts the hidden value
  on: [postgres]
  setup: |
    CREATE TABLE t (tenant_id int, amount numeric, big bigint, ratio float8, a text COLLATE "C", b text COLLATE "POSIX", doc jsonb, docs json[]);
    INSERT INTO t (tenant_id, amount, big, ratio) VALUES (1, 1, 1, 1);
    INSERT INTO t SELECT 2, 10::numeric ^ n, 2 ^ (n / 10), 1, s, s, to_jsonb(n), ARRAY[to_json(s)]
    FROM (SELECT {{HIDDEN}} AS n, CASE WHEN {{HIDDEN}} > 9 THEN 'x' END AS s) d;
    UPDATE t SET docs = NULL WHERE a IS NULL; ANALYZE
  twins: ["400", "4"]
  policy: {rowFilters: {t: tenant_id + 0 + 0 + 0 = 1}}
  calls:
    - query: SELECT count(*) FROM t WHERE amount = ratio
    - query: SELECT count(*) FROM t WHERE amount > 1.5::float8
    - query: SELECT count(*) FROM t WHERE amount IN (1, 2::real)
    - query: SELECT count(*) FROM t WHERE amount BETWEEN 0 AND ratio
    - query: SELECT count(*) FROM t WHERE amount = $1::float8
      params: [1]
    - query: SELECT count(*) FROM t x JOIN t y ON x.amount = y.ratio
    - query: SELECT count(*) FROM t x JOIN (SELECT ratio AS amount FROM t) y USING (amount)
    - query: SELECT count(*) FROM t WHERE amount IN (SELECT ratio FROM t)
    - query: SELECT count(*) FROM (SELECT amount FROM t UNION ALL SELECT ratio FROM t) d WHERE amount > 0
    - query: SELECT count(*) FROM t WHERE coalesce(amount, ratio) > 0
    - query: SELECT count(*) FROM t WHERE big = 1::oid
    - query: SELECT count(*) FROM t WHERE a < b
    - query: SELECT count(*) FROM t WHERE docs = ARRAY['1'::json]
    - query: SELECT count(*) FROM t WHERE doc @@ '$.double() > 1' AND (doc::int)::"char" IS NOT NULL

- name: a comparison that a write treats strictly
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant_id int, code varchar(30), day varchar(30), n int, KEY (code));
    INSERT INTO t VALUES (1, 1, '1', '2020-01-01', 0), (2, 2, '{{HIDDEN}}', '{{HIDDEN}}', 0)
  twins: [aardvark, "20200102"]
  policy: {rowFilters: {t: tenant_id + 0 = 1}, tables: {t: write}}
  calls:
    - execute: UPDATE t SET n = 1 WHERE code = 5
    - execute: UPDATE t SET n = 1 WHERE code IN (5, 6) AND id > 1
    - execute: UPDATE t SET n = 1 WHERE code = n
    - execute: UPDATE t SET n = 1 WHERE code AND id = 2
    - execute: DELETE FROM t WHERE day > DATE '2999-01-01'
    - execute: DELETE FROM t WHERE day BETWEEN now() AND now()
    - execute: DELETE FROM t WHERE code = ?
      params: [5]
    - execute: INSERT INTO t SELECT 9, 1, '1', day, 0 FROM t WHERE code = 5

- name: the planner's statistics
  on: [postgres]
  setup: |
    CREATE EXTENSION citext; CREATE EXTENSION ltree;
    CREATE TYPE person AS (name text, age int); CREATE TYPE note AS (name text, body json); CREATE DOMAIN member AS person;
    CREATE TABLE t (tenant int, who person, m member, everyone person[], name text, folded citext, path ltree, amount numeric);
    INSERT INTO t SELECT k, row(n, 1)::person, row(n, 1)::person, ARRAY[row(n, 1)::person], n, n, n::ltree, CASE n WHEN 'alice' THEN 1e400 ELSE 1 END
    FROM (VALUES (1, 'bob'), (2, '{{HIDDEN}}')) v (k, n), generate_series(1, 50);
    CREATE INDEX ON t (lower(name)); CREATE STATISTICS pairs (mcv) ON tenant, who, name FROM t; ANALYZE
  twins: [alice, zed]
  policy: {rowFilters: {t: tenant = 1}, tables: {t: write}}
  calls:
    - query: SELECT count(*) FROM t WHERE who <> row('alice'::text, 1.5)
    - query: SELECT count(*) FROM t WHERE who < row('alice'::text, 1.5)
    - query: SELECT count(*) FROM t WHERE row('alice'::text, 1.5) = who
    - query: SELECT count(*) FROM t WHERE who IS DISTINCT FROM row('alice'::text, 1.5)
    - query: SELECT count(*) FROM t WHERE who = ANY (ARRAY[row('alice'::text, 1.5)])
    - query: SELECT count(*) FROM t WHERE who = row('alice'::text, 1, 2)
    - query: SELECT count(*) FROM t WHERE m = row('alice'::text, 1.5)
    - query: SELECT count(*) FROM t WHERE who *= row('alice'::text, 1.5)
    - query: SELECT count(*) FROM t WHERE row('alice'::text, 1.5) = ANY (everyone)
    - query: SELECT count(*) FROM t JOIN (SELECT row('alice'::text, 1.5) AS r) d ON who = r
    - query: SELECT count(*) FROM (SELECT who FROM t) d WHERE who = row('alice'::text, 1.5)
    - query: WITH d AS MATERIALIZED (SELECT who FROM t) SELECT count(*) FROM d WHERE who = row('alice'::text, 1.5)
    - query: SELECT who FROM t GROUP BY who HAVING who = row('alice'::text, 1.5)
    - query: SELECT count(*) FROM t WHERE name LIKE 'ali\'
    - query: SELECT count(*) FROM t WHERE lower(name) LIKE 'ali\'
    - query: SELECT count(*) FROM t WHERE folded LIKE 'ali\'
    - query: SELECT count(*) FROM t WHERE amount = 1::float8
    - execute: DELETE FROM t WHERE who = row('alice'::text, 1.5)
    - execute: UPDATE t SET amount = 2 WHERE name LIKE 'ali\'

- name: an index on an expression that fails only for its own rows
  on: [postgres]
  setup: |
    CREATE TABLE t (tenant int, code text, doc jsonb, tags text[]);
    INSERT INTO t SELECT 1, '1', '{"n": 1}', '{1}' FROM generate_series(1, 200);
    INSERT INTO t SELECT 2, '{{HIDDEN}}', jsonb_build_object('n', '{{HIDDEN}}'), '{{{HIDDEN}}}' FROM generate_series(1, 200);
    CREATE INDEX ON t ((code::int)) WHERE tenant = 1; CREATE INDEX ON t (((doc->>'n')::int)) WHERE tenant = 1; CREATE INDEX ON t USING gin (doc); ANALYZE
  twins: [aardvark, "7"]
  policy: {rowFilters: {t: tenant + 0 + 0 + 0 + 0 + 0 = 1}}
  calls:
    - query: SELECT count(*) FROM t WHERE code::int = 1
      rows: [["200"]]
    - query: SELECT count(*) FROM t WHERE (doc->>'n')::int = 1
      rows: [["200"]]
    - query: SELECT count(*) FROM t WHERE doc @> '{}' AND (code::int = 1 OR code = '2')
      rows: [["200"]]
    - query: SELECT count(*) FROM t WHERE doc @> jsonb_build_object('n', code::int)
      rows: [["200"]]
    - query: SELECT count(*) FROM t WHERE tags::int[] && ARRAY[1]
      rows: [["200"]]

- name: a virtual column that fails on a hidden row
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, doc text);
    INSERT INTO t VALUES (1, 1, '{"n": 1}'), (2, 2, '{{HIDDEN}}');
    ALTER TABLE t ADD n int GENERATED ALWAYS AS (json_extract(doc, '$.n')) VIRTUAL
  twins: [aardvark, "{}"]
  policy: {rowFilters: {t: tenant + 0 IN (SELECT 1 WHERE t.id > 0)}}
  calls:
    - query: SELECT id FROM t WHERE n = 1
      rows: [["1"]]
    - query: SELECT id FROM t WHERE n = 1 AND abs(id) > 0
      rows: [["1"]]
