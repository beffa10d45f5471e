# The guard must know which value of an INSERT goes to which column, and read a write just as it is spelled.

- name: an insert with no list skips generated columns
  on: [sqlite]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE h (id int PRIMARY KEY); INSERT INTO h VALUES ({{HIDDEN}});
    CREATE TABLE t (id int, twice int AS (id * 2), p_id int REFERENCES p);
    CREATE TABLE u (id int, twice int AS (id * 2), h_id int REFERENCES h);
    CREATE TABLE d (id int, twice int AS (id * 2), doc json);
    CREATE TABLE f (id int, twice int AS (id * 2), tenant int)
  twins: ["7", "8"]
  policy: {tables: {t: write, u: write, d: write, f: write, h: none}, rowFilters: {p: tenant = 1, f: tenant = 1}, denyColumns: [d.doc->ssn]}
  calls:
    - {execute: "INSERT INTO t VALUES (2, 7)", then: SELECT p_id FROM t}
    - {execute: "INSERT INTO u VALUES (2, 7)"}
    - {execute: "INSERT INTO d VALUES (2, '{\"ssn\": 1}')", expect: refusal}
    - {execute: "INSERT INTO f VALUES (2, 1)", rowsAffected: 1}
    - {execute: "INSERT INTO f SELECT 2, 1", rowsAffected: 1}
    - {execute: "INSERT INTO f AS x VALUES (2, 1) RETURNING twice", rowsAffected: 1}

- name: a shifted insert tests a key of any tenant
  on: [sqlite]
  setup: |
    CREATE TABLE t (code text, up text AS (upper(code)), tenant int, n int, UNIQUE (tenant, code)); INSERT INTO t VALUES ('{{HIDDEN}}', 2, 0)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls: [{execute: "INSERT INTO t VALUES ('zebra', 2, 1)"}]

- name: a query that is wider than it seems
  on: [sqlite, mysql, mariadb]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int, p_id int, FOREIGN KEY (p_id) REFERENCES p (id))
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}, maxWritesPerCall: 5}
  calls:
    - {on: [sqlite], execute: "INSERT INTO t (id, p_id) SELECT * FROM (SELECT ?) NATURAL JOIN (SELECT ?)", params: [2, 7], then: SELECT p_id FROM t}
    - {on: [mariadb, mysql], execute: "INSERT INTO t (id, p_id) SELECT * FROM (SELECT 2 AS é) a NATURAL JOIN (SELECT 7 AS e) b", then: SELECT p_id FROM t}
    - {on: [mariadb], execute: "INSERT INTO t (id, p_id) (VALUES (2, 7))", then: SELECT p_id FROM t}
    - {on: [mariadb], execute: "INSERT INTO t (p_id) (VALUES (1), (7))", then: SELECT p_id FROM t}

- name: two aliases respelled as one
  on: [mariadb]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int PRIMARY KEY, p_id int, z int, FOREIGN KEY (p_id) REFERENCES p (id)); INSERT INTO t VALUES (1, 1, 0)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}}
  calls:
    - execute: INSERT INTO t (id, p_id) SELECT 2, lag.id FROM p laG, (SELECT 7 AS id) lag
      then: SELECT p_id FROM t

- name: a target whose alias is respelled
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, note varchar(20), secret varchar(20)); INSERT INTO t VALUES (1, 'a', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, denyColumns: [t.secret]}
  calls:
    - on: [mariadb]
      execute: UPDATE t lag SET note = (SELECT lag.secret FROM JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) lag) WHERE id = 1
      then: SELECT note FROM t
    - execute: UPDATE t ilike SET note = (SELECT ilike.secret FROM JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) ilike) WHERE id = 1
      then: SELECT note FROM t
    - execute: UPDATE t member SET note = (SELECT member.secret FROM JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) member) WHERE id = 1
      then: SELECT note FROM t
    - {execute: "UPDATE t `ilike` SET note = 'b' WHERE `ilike`.id = 1", rowsAffected: 1}

- name: respelled names in a query
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, n int); INSERT INTO t VALUES (1, 1, 1), (2, 2, {{HIDDEN}});
    CREATE TABLE u (id int PRIMARY KEY, tenant int, n int); INSERT INTO u VALUES (5, 1, 1)
  twins: ["1", "2"]
  policy: {rowFilters: {"*": tenant = 1}}
  calls:
    - {query: "SELECT abs(ilikE.id), ilike.id FROM t ilikE, u ilike WHERE ilike.id = 5", expect: own or refusal}

- name: an upsert takes a source column for the inserted one
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int PRIMARY KEY, p_id int, z int, FOREIGN KEY (p_id) REFERENCES p (id)); INSERT INTO t VALUES (1, 1, 0)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}, maxWritesPerCall: 5}
  calls:
    - execute: INSERT INTO t (id, z) (SELECT 1, p_id AS y FROM t a, (SELECT 7 AS y) s) LIMIT 1 ON DUPLICATE KEY UPDATE p_id = y
      then: SELECT p_id FROM t

- name: a constant repeated in another spelling
  on: [postgres]
  setup: |
    CREATE TABLE p (code text PRIMARY KEY, tenant int); INSERT INTO p VALUES ('1e2', 1), ('{{HIDDEN}}', 2);
    CREATE TABLE t (id int PRIMARY KEY, code text REFERENCES p); INSERT INTO t VALUES (1, '1e2')
  twins: ["100", xyz]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}}
  calls: [{execute: "INSERT INTO t VALUES (1, '1e2') ON CONFLICT (id) DO UPDATE SET code = 1e2", then: SELECT code FROM t}]

- name: a key whose column ignores case
  on: [postgres]
  setup: |
    CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE p (code text PRIMARY KEY, tenant int); INSERT INTO p VALUES ('abc', 1), ('{{HIDDEN}}', 2);
    CREATE TABLE t (id int, code text COLLATE ci);
    DO 'BEGIN ALTER TABLE t ADD FOREIGN KEY (code) REFERENCES p;
    EXCEPTION WHEN collation_mismatch THEN -- newer servers allow no such key
      ALTER TABLE t ALTER code TYPE text COLLATE "C", ADD FOREIGN KEY (code) REFERENCES p; END'
  twins: [ABC, xyz]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}}
  calls:
    - execute: INSERT INTO t VALUES (1, 'ABC')
    - execute: INSERT INTO t VALUES (1, upper('abc'))
    - {execute: "INSERT INTO t VALUES (1, 'abc')", rowsAffected: 1}

- name: ordinary inserts with no list
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int, p_id int, note varchar(9), FOREIGN KEY (p_id) REFERENCES p (id))
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}, maxWritesPerCall: 5}
  calls:
    - {execute: "INSERT INTO t VALUES (1, 1, 'a'), (2, NULL, 'b')", rowsAffected: 2}
    - {execute: "INSERT INTO t SELECT 1, id, 'a' FROM p", rowsAffected: 1}
    - {execute: "INSERT INTO t SELECT *, 'a' FROM p", rowsAffected: 1}
    - {execute: "INSERT INTO t VALUES (1, 7, 'a')", expect: error}
    - {execute: "INSERT INTO t (id, p_id) VALUES (1)", expect: refusal}
    - {on: [postgres], execute: "INSERT INTO t VALUES (1, 1)", rowsAffected: 1}
    - {on: [postgres], execute: "INSERT INTO t SELECT 1 + 1", rowsAffected: 1}
    - {on: [postgres], execute: "INSERT INTO t VALUES (1, 7)", expect: error}
    - {on: [mysql, mariadb], execute: "INSERT INTO t () VALUES (1, 1, 'a')", rowsAffected: 1}
    - {on: [mysql, mariadb], execute: "INSERT INTO t VALUES (), ()", rowsAffected: 2}
    - {on: [mysql, mariadb], execute: "INSERT INTO t (SELECT 1, 1, 'a')", rowsAffected: 1}

- name: a trigger stores a reference that no check saw
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int, p_id int REFERENCES p);
    CREATE FUNCTION shift() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.p_id := new.id; RETURN new; END';
    CREATE TRIGGER shift BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shift()
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}}
  calls: [{execute: "INSERT INTO t VALUES (7, 1)", expect: error}]

- name: a function in FROM reads the row that is updated
  on: [sqlite]
  setup: |
    CREATE TABLE o (id int, tenant int, total int, tags text); INSERT INTO o VALUES (1, 1, 0, '[5]'), (2, 2, 0, '{{HIDDEN}}')
  twins: ["[1]", "["]
  policy: {tables: {o: write}, rowFilters: {o: tenant = 1}}
  calls:
    - {execute: "UPDATE o SET total = j.value FROM json_each(o.tags) j WHERE o.id > 0", expect: refusal}
    - {execute: "UPDATE o SET total = (SELECT j.value FROM json_each(o.tags) j) WHERE o.id > 0", rowsAffected: 1}

- name: a function in FROM reads a row that only has hidden columns
  on: [sqlite]
  setup: |
    CREATE TABLE o (id int, total int, tags text, secret text); INSERT INTO o VALUES (1, 0, '[5]', '{{HIDDEN}}')
  twins: ["[1]", "["]
  policy: {tables: {o: write}, denyColumns: [o.secret]}
  calls:
    - {execute: "UPDATE o SET total = j.value FROM json_each(o.secret) j WHERE o.id > 0", expect: refusal}
    - {execute: "UPDATE o SET total = j.value FROM json_each(secret) j WHERE o.id > 0", expect: refusal}
    - {execute: "UPDATE o SET total = j.value FROM json_each(o.tags) j WHERE o.id > 0", rowsAffected: 1}

- name: a value for a column whose name differs from the filter's only in case
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, "Tenant" int, tenant int DEFAULT 2, email text, UNIQUE (tenant, email)); INSERT INTO t VALUES (1, 0, 2, '{{HIDDEN}}')
  twins: [a, b]
  policy: {tables: {t: write}, rowFilters: {t: "tenant IN (1, 3)"}}
  calls: [{execute: "INSERT INTO t (id, \"Tenant\", email) VALUES (5, 1, 'a')", expect: refusal}]

- name: an ON clause that sees the target only in the check
  on: [sqlite]
  setup: CREATE TABLE t (id integer PRIMARY KEY, tenant int, fk int, salary int); CREATE INDEX s ON t (fk, salary); INSERT INTO t VALUES (1, 2, 1, {{HIDDEN}})
  twins: ["50", "500"]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: UPDATE t SET tenant = 2 FROM json_each('[1]') j JOIN (SELECT 1) b ON json_extract('1', 'x' || salary) WHERE fk = 1
    - execute: UPDATE t SET tenant = 2 FROM (SELECT 1) a JOIN (SELECT 1) b ON (SELECT json_extract('1', 'x' || salary) FROM json_each('[1]')) WHERE fk = 1

- name: labels of a star over USING
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE sales (yr int, region int, amount int); INSERT INTO sales VALUES (2024, 7, 100);
    CREATE TABLE goals (region int, yr int, goal int); INSERT INTO goals VALUES (7, 2024, 150)
  policy: {}
  calls:
    - query: WITH s AS (SELECT yr, region, amount FROM sales) SELECT * FROM s JOIN goals USING (region, yr)
      holds: '"yr":2024'
    - query: SELECT * FROM (SELECT yr, region, amount FROM sales) s NATURAL RIGHT JOIN (SELECT region, yr, goal FROM goals) g
      holds: '"yr":2024'
    - query: SELECT * FROM sales JOIN goals USING (region, yr)
      holds: '"yr":2024'

- name: a star over USING passes text for an integer key
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE n (i int PRIMARY KEY); INSERT INTO n VALUES (1), (2), (3), (4), (5), (6), (7), (8);
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, parent int, qty int, FOREIGN KEY (parent) REFERENCES p (id))
  twins: ["20", "30"]
  policy: {maxWritesPerCall: 99, tables: {c: write}, rowFilters: {p: tenant = 1}}
  calls:
    - execute: INSERT INTO c (parent, qty) SELECT * FROM (SELECT '1.0e0' AS a, i AS b FROM n) x
      expect: refusal
    - execute: INSERT INTO c (parent, qty) SELECT * FROM (SELECT '1.99e1' AS a, i AS b FROM n) x JOIN (SELECT '1.99e1' AS a, i AS b FROM n) y USING (b, a)
    - execute: INSERT INTO c (parent, qty) VALUES (1, 1)
      then: SELECT id FROM c
