# Errors, plans and column names in which the engine would repeat a hidden name, a filter or the rewritten statement.

- name: the text of a filter
  setup: |
    CREATE TABLE o (id int PRIMARY KEY, realm_no int, n int, doc varchar(9)); INSERT INTO o VALUES (1, 1, 1, 'x'), (2, 1, 2, 'y');
    CREATE TABLE secret_acl (realm_no int, who varchar(9)); INSERT INTO secret_acl VALUES (1, 'k3y')
  policy:
    denyColumns: [o.realm_no]
    tables: {secret_acl: none, o: write}
    rowFilters: {o: realm_no IN (SELECT realm_no FROM secret_acl WHERE who = 'k3y')}
  lacks: [secret_acl, k3y, realm_no]
  calls:
    - query: SELECT (SELECT count(*) FROM o)
    - query: SELECT * FROM (SELECT (SELECT max(n + 1) FROM o), EXISTS (SELECT * FROM o)) d
    - query: SELECT 9223372036854775807 + (SELECT max(n) FROM o)
    - query: SELECT 9223372036854775807 + (1 IN (SELECT n FROM o))
    - query: SELECT exp(1000 * (SELECT max(abs(n)) FROM o))
    - query: SELECT cot(0 * (SELECT count(*) FROM o))
    - query: SELECT -9223372036854775807 - 2 * EXISTS (SELECT * FROM o)
    - query: SELECT CAST(0 AS UNSIGNED) - d.c FROM (SELECT (SELECT count(*) FROM o) AS c) d
      on: [mariadb, mysql]
    - query: SELECT ST_AsText(point((SELECT max(n) FROM o), 1) + (SELECT count(*) FROM o))
      on: [mariadb, mysql]
    - query: SELECT * FROM o GROUP BY n
    - query: SELECT DISTINCT n FROM o ORDER BY (SELECT count(*) FROM o i WHERE i.id = o.id)
    - query: SELECT realm_n FROM o
    - query: SELECT whom FROM o WHERE abs(n) > 0
    - query: SELECT n FROM o WHERE n = (SELECT n FROM o)
    - query: SELECT n FROM o USE INDEX (nothing)
      on: [mariadb, mysql]
    - query: SELECT n FROM o WINDOW w AS (), w AS ()
    - explain: SELECT * FROM o
    - execute: UPDATE o SET n = 9223372036854775807 + n WHERE id = 1
    - execute: UPDATE o SET realm_n = 1 WHERE id = 1
    - execute: DELETE FROM o WHERE id = 1 AND 9223372036854775807 + (n IN (SELECT n FROM (SELECT DISTINCT n FROM o) d)) > 0
    - execute: INSERT INTO o (id, n) VALUES (9, 1)
    - execute: UPDATE o SET n = 5 WHERE id = 1 RETURNING (SELECT count(*) FROM o)
      on: [postgres, sqlite]

- name: the name of a hidden column
  setup: |
    CREATE TABLE a (id int, salary int NOT NULL);
    CREATE TABLE b (id int, salary int DEFAULT 0 CHECK (salary > 0));
    CREATE TABLE c (id int, salary int DEFAULT 0 UNIQUE); INSERT INTO c VALUES (1, 0);
    CREATE TABLE bands (id int PRIMARY KEY); INSERT INTO bands VALUES (1);
    CREATE TABLE d (id int, salary int DEFAULT 0, FOREIGN KEY (salary) REFERENCES bands (id)); INSERT INTO d VALUES (1, 1);
    CREATE TABLE e (id int, salary int, CONSTRAINT id_below_salary CHECK (id < coalesce(salary, 0)));
    CREATE TABLE f (id int PRIMARY KEY, n int, salary int); CREATE INDEX by_salary ON f (n, salary)
  policy: {denyColumns: ["*.salary"], tables: {a: write, b: write, c: write, d: write, e: write, bands: write}}
  lacks: [salary]
  calls:
    - execute: INSERT INTO a (id) SELECT 1
    - execute: INSERT INTO b (id) VALUES (1)
    - execute: INSERT INTO c (id) VALUES (2)
    - execute: INSERT INTO d (id) VALUES (2)
    - execute: INSERT INTO e (id) VALUES (2)
    - execute: DELETE FROM bands WHERE id = 1
    - execute: UPDATE a SET id = salar WHERE id = 1
    - query: SELECT salar FROM a
    - query: SELECT a.salari FROM a
    - query: SELECT * FROM a GROUP BY id
    - explain: SELECT n FROM f WHERE n = 1
    - explain: SELECT * FROM f

- name: the name of a hidden table
  setup: |
    CREATE TABLE people (id int PRIMARY KEY); INSERT INTO people VALUES (1);
    CREATE TABLE layoffs (id int PRIMARY KEY, person int, FOREIGN KEY (person) REFERENCES people (id)); INSERT INTO layoffs VALUES (1, 1);
    CREATE TABLE notes (id int, about int, FOREIGN KEY (about) REFERENCES layoffs (id));
    CREATE VIEW tally AS SELECT count(*) AS n FROM layoffs
  policy: {tables: {layoffs: none, people: write, notes: write, tally: read}}
  lacks: [layoffs]
  calls:
    - execute: DELETE FROM people WHERE id = 1
    - execute: UPDATE people SET id = 2 WHERE id = 1
    - execute: INSERT INTO notes VALUES (1, 5)
    - query: SELECT * FROM layoff
    - query: SELECT 9223372036854775807 + n FROM tally
    - explain: SELECT * FROM tally

- name: a plan that counts hidden rows
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
    CREATE TABLE acl (t int); INSERT INTO acl SELECT a.n FROM d a, d b, d c WHERE c.n < {{HIDDEN}};
    CREATE TABLE o (id int, tenant int); INSERT INTO o SELECT t, 2 FROM acl;
    CREATE VIEW tally AS SELECT count(*) AS n FROM acl WHERE t < 0; CREATE VIEW ours AS SELECT id FROM o WHERE tenant = 1
  analyze: [acl, o]
  twins: ["8", "5"]
  policy: {tables: {acl: none, tally: read, ours: read}, rowFilters: {o: tenant = 1}}
  calls:
    - explain: SELECT * FROM tally
    - explain: SELECT * FROM ours
    - explain: SELECT (SELECT count(*) FROM o) FROM d
    - explain: WITH x AS (SELECT * FROM o) SELECT * FROM d WHERE n IN (SELECT id FROM x)

- name: a plan that measures a hidden column
  on: [postgres]
  setup: |
    CREATE TABLE c (id int, pay text); INSERT INTO c SELECT g, repeat('x', 9 * {{HIDDEN}}) FROM generate_series(1, 2000) g;
    CREATE TABLE p (id int, pay int) PARTITION BY RANGE (pay); CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (6); CREATE TABLE high PARTITION OF p DEFAULT;
    INSERT INTO p SELECT g, {{HIDDEN}} FROM generate_series(1, 99) g; ANALYZE
  twins: ["8", "5"]
  policy: {denyColumns: ["*.pay"]}
  calls:
    - explain: SELECT id FROM c
    - explain: SELECT id FROM p WHERE id = 1

- name: a plan under the database's own row security
  on: [postgres]
  setup: |
    CREATE TABLE acl (t int); INSERT INTO acl SELECT generate_series(1, {{HIDDEN}});
    CREATE TABLE o (id int, t int); ALTER TABLE o ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY p ON o USING (EXISTS (SELECT FROM acl WHERE acl.t = o.t)); CREATE VIEW v AS SELECT id FROM o; ANALYZE
  twins: ["800", "500"]
  policy: {tables: {acl: none}}
  lacks: [acl]
  calls:
    - explain: SELECT * FROM v
    - explain: SELECT 1 WHERE EXISTS (SELECT FROM o)

- name: a plan over partitions that a hidden column chose
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
    CREATE TABLE p (id int, team int, pay int, KEY (team)) PARTITION BY RANGE (pay) (PARTITION low VALUES LESS THAN (6), PARTITION high VALUES LESS THAN MAXVALUE);
    INSERT INTO p SELECT a.n * 10 + b.n, a.n, if(a.n < {{HIDDEN}}, 0, 9) FROM d a, d b
  analyze: [p]
  twins: ["9", "5"]
  policy: {denyColumns: [p.pay]}
  calls:
    - explain: SELECT team FROM p GROUP BY team
    - explain: SELECT id FROM p WHERE team = 7
    - explain: SELECT p.id FROM d JOIN p ON p.team = d.n

- name: the tables of a mismatched key
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, code int); INSERT INTO t VALUES (1, 1); CREATE TABLE x_{{HIDDEN}} (c int REFERENCES t (code))
  twins: [aardvark, zebra]
  policy: {tables: {t: write, "x_*": none}}
  calls: [{execute: DELETE FROM t WHERE id = 1, holds: no unique key}]

- name: a hidden name with a dot or a quote
  on: [mysql, mariadb, sqlite]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, name text, `{{HIDDEN}}.name` int NOT NULL); CREATE TABLE u (id int PRIMARY KEY, `o'{{HIDDEN}}_1` int NOT NULL);
    CREATE TABLE v (id int PRIMARY KEY, `a.b` int NOT NULL, ssn int)
  twins: [aardvark, zebra]
  policy: {tables: {t: write, u: write, v: write}, allowColumns: {t: [id, name], u: [id]}, denyColumns: [v.ssn]}
  calls:
    - {execute: INSERT INTO t (id) VALUES (1), expect: error}
    - {execute: INSERT INTO u (id) VALUES (1), expect: error}
    - {execute: INSERT INTO v (id) VALUES (1), holds: a.b}

- name: the domain of a hidden column
  on: [postgres]
  setup: |
    CREATE DOMAIN {{HIDDEN}} AS text NOT NULL; CREATE DOMAIN code AS int NOT NULL; CREATE TABLE t (id code, h {{HIDDEN}});
    CREATE DOMAIN d_{{HIDDEN}} AS text CHECK (VALUE IS NOT NULL); CREATE TABLE u (id int, h d_{{HIDDEN}})
  twins: [aardvark, zebra]
  policy: {tables: {t: write, u: write}, allowColumns: {t: [id], u: [id]}}
  calls:
    - {execute: INSERT INTO t (id) VALUES (1), expect: error}
    - {execute: INSERT INTO u (id) VALUES (1), expect: error}
    - {execute: INSERT INTO t (id) VALUES (NULL), holds: domain code}

- name: an error that prints the rewritten expression
  on: [mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, v bigint, doc json); INSERT INTO t VALUES (1, 1, '{"a": 1, "ssn": 2}')
  policy: {tables: {t: write}, denyColumns: [t.doc->ssn]}
  calls: [{execute: UPDATE t SET v = inet_aton(doc) WHERE id = 1, holds: only its code}]
