# Something of the caller's runs on a row that an index, a planner or a view has found, and has yet to reject.

- name: a trigram index that does not tell columns apart
  on: [sqlite]
  setup: CREATE VIRTUAL TABLE h USING fts5(title, body, detail=none, tokenize=trigram); INSERT INTO h VALUES ('a', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {denyColumns: [h.body]}
  calls:
    - query: SELECT title FROM h WHERE json(title) AND title LIKE '%zeb%'
    - {query: "SELECT title FROM h WHERE title LIKE '%a%'", rows: [["a"]]}

- name: a lookup through a prefix index
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE t (id int PRIMARY KEY, n int, email varchar(99), KEY (email(3)));
    INSERT INTO t SELECT 10 + a.n + 10*b.n, 0, concat(a.n, b.n) FROM d a, d b; INSERT INTO t VALUES (1, 0, '{{HIDDEN}}@x.org')
  analyze: [t]
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, masks: {t.email: lookup}}
  calls:
    - query: SELECT id FROM t WHERE email = 'zeb' AND exp(id * 1000) > 0
    - {on: [mariadb], execute: "DELETE FROM t WHERE exp(id * 1000) > 0 AND email = 'zeb'"}

- name: a lookup that prunes partitions
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, n int, salary int) PARTITION BY RANGE (salary);
    CREATE TABLE lo PARTITION OF t FOR VALUES FROM (0) TO (50); CREATE TABLE hi PARTITION OF t DEFAULT; INSERT INTO t VALUES (1, 0, {{HIDDEN}})
  twins: ["10", "90"]
  policy: {tables: {t: write}, masks: {t.salary: lookup}}
  calls:
    - execute: UPDATE t SET n = 1 WHERE (id / n)::bool AND salary IN (1,2,3,4,5,6,7,8)
    - query: SELECT id FROM t WHERE (id / n)::bool AND salary IN (1,2,3,4,5,6,7,8)

- name: a hidden row that the planner tests inside the barrier
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE u (id int PRIMARY KEY, k int); INSERT INTO u VALUES (1, 1), (2, 2), (3, 3);
    CREATE TABLE m (ten int, who int, KEY (who), KEY (ten)); INSERT INTO m VALUES (1, 1), (3, 1), (2, 2), (2, 3), (2, 4), (4, 1), (5, 1), (6, 1);
    CREATE TABLE t (id int PRIMARY KEY, ten int, memo varchar(20)); INSERT INTO t VALUES (1, 1, 'a'), (10, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: "ten IN (SELECT ten FROM m WHERE who = 1)"}}
  calls:
    - query: SELECT 1 FROM u LEFT JOIN t ON t.id = 10 AND t.memo < 'm' AND exp(u.k * 1000) > 0
    - query: SELECT id FROM t WHERE id = 10 AND memo < 'm' AND ten = (SELECT id FROM u)
    - query: SELECT 1 FROM u LEFT JOIN t ON NOT (t.id <> 10) AND t.memo < 'm' AND exp(u.k * 1000) > 0
    - query: SELECT 1 FROM u LEFT JOIN t ON t.id IN (10) AND t.memo < 'm' AND exp(u.k * 1000) > 0
    - query: SELECT 1 FROM u LEFT JOIN t ON (t.id = 10 AND t.memo < 'm' OR t.id = 10 AND t.memo < 'b') AND exp(u.k * 1000) > 0
    - {query: "SELECT abs(id) FROM t WHERE id = 1 AND memo < 'm'", rows: [["1"]]}

- name: a hidden row that the planner finds by a visible one
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE u (id int PRIMARY KEY, k int); INSERT INTO u VALUES (1, 1), (2, 2), (3, 3);
    CREATE TABLE m (ten int, who int, KEY (who), KEY (ten)); INSERT INTO m VALUES (1, 1), (3, 1), (2, 2), (2, 3), (2, 4), (4, 1), (5, 1), (6, 1);
    CREATE TABLE t (id int PRIMARY KEY, ten int, memo varchar(20)); INSERT INTO t VALUES (1, 1, 'a'), (10, 2, '{{HIDDEN}}');
    CREATE TABLE me (id int PRIMARY KEY, boss int); INSERT INTO me VALUES (1, 10), (2, 1)
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: "ten IN (SELECT ten FROM m WHERE who = 1)", me: id = 1}}
  calls:
    - query: SELECT 1 FROM me JOIN t ON t.id = me.boss WHERE me.id = 1 AND t.memo < 'm' AND t.ten = (SELECT id FROM u)
    - query: SELECT 1 FROM u LEFT JOIN (me JOIN t ON t.id = me.boss AND me.id = 1 AND t.memo < 'm') ON exp(u.k * 1000) > 0

- name: a row that a listed view leaves out
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, ten int, n bigint); INSERT INTO t VALUES (1, 1, 1), (2, 2, {{HIDDEN}});
    CREATE TABLE m (ten int); INSERT INTO m VALUES (1), (3), (4), (5);
    CREATE VIEW mine AS SELECT id, n FROM t WHERE EXISTS (SELECT 1 FROM m WHERE m.ten + 0 = t.ten);
    CREATE VIEW above AS SELECT id, n FROM mine
  twins: ["1", "-9223372036854775808"]
  policy: {tables: {t: none, mine: read, above: read}}
  calls:
    - {query: SELECT id FROM mine WHERE abs(n) > 0, rows: [["1"]]}
    - {query: SELECT id FROM above WHERE id = 2 AND abs(n) > 0, rows: []}
    - {query: SELECT * FROM above WHERE id > 0 ORDER BY id LIMIT 1, rows: [["1", "1"]]}

- name: the text of a virtual column's error on a hidden row
  on: [mysql]
  setup: |
    CREATE TABLE u (id int PRIMARY KEY, ten int, n int, doc varchar(30)); INSERT INTO u VALUES (1, 1, 0, '{"n": 1}'), (2, 2, 0, '{"n": "{{HIDDEN}}"}');
    ALTER TABLE u ADD g int AS (json_unquote(json_extract(doc, '$.n'))) VIRTUAL
  twins: [aardvark, zebra]
  policy: {tables: {u: write}, rowFilters: {u: ten = 1}}
  calls:
    - execute: UPDATE u SET n = 1 WHERE g = 1

- name: a filtered view that fails on a hidden row
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, ten int, note text); INSERT INTO t VALUES (1, 1, '1'), (2, 2, '{{HIDDEN}}');
    CREATE VIEW v AS SELECT id, ten, rank() OVER (ORDER BY note::int) AS n FROM t
  twins: [aardvark, zebra]
  policy: {rowFilters: {v: ten = 1}}
  calls:
    - query: SELECT * FROM v

- name: a generated column quotes a denied value
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, n int, secret varchar(20), g int AS (secret + 0) VIRTUAL, KEY (g));
    INSERT IGNORE INTO t (id, n, secret) VALUES (1, 0, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, denyColumns: [t.secret]}
  calls:
    - execute: UPDATE t SET n = 1 WHERE id = 1

- name: a second try cannot search
  on: [sqlite]
  setup: |
    CREATE TABLE m (ten int); INSERT INTO m VALUES (1);
    CREATE TABLE docs (id int, ten int, body text); INSERT INTO docs VALUES (1, 1, 'x'), (2, 2, hex(zeroblob({{HIDDEN}})));
    CREATE VIRTUAL TABLE f USING fts5 (title, secret); INSERT INTO f VALUES ('y', 's')
  twins: ["1", "9000000"]
  policy: {rowFilters: {docs: "EXISTS (SELECT 1 FROM m WHERE m.ten = docs.ten)"}, denyColumns: [f.secret], tables: {f: read}}
  calls: [{query: "SELECT d.id, f.* FROM docs d, f WHERE d.body = 'x' AND f.title MATCH 'y'"}]

- name: a group whose first entry in an index is hidden
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
    CREATE TABLE blocked (x int PRIMARY KEY); INSERT INTO blocked VALUES (2), (3), (5);
    CREATE TABLE t (id int PRIMARY KEY, grp int, owner int, pad varchar(9), KEY (grp, owner));
    INSERT INTO t SELECT 1 + a.n * 100 + b.n * 10 + c.n, 1 + a.n % 2, 8, 'x' FROM d a, d b, d c; INSERT INTO t VALUES (0, {{HIDDEN}}, 2, 'x');
    CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t
  analyze: [t, u]
  twins: ["1", "2"]
  policy: {tables: {blocked: none}, rowFilters: {t: owner NOT IN (SELECT x FROM blocked), u: owner % 4 = 0}}
  calls:
    - {query: "SELECT DISTINCT grp FROM t WHERE owner IN (2, 8) ORDER BY grp", rows: &both [["1"], ["2"]]}
    - {query: "SELECT grp FROM t WHERE owner IN (2, 8) GROUP BY grp ORDER BY grp", rows: *both}
    - {query: "SELECT DISTINCT grp FROM u WHERE owner IN (2, 8) ORDER BY grp", rows: *both}
    - {query: "SELECT count(DISTINCT grp) FROM u WHERE owner IN (2, 8)", rows: [["2"]]}

- name: a semijoin that repeats a row for each one that its filter finds
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE b (id int PRIMARY KEY, k int, tenant int, KEY (k)); INSERT INTO b VALUES (1, 2, 1), (2, 3, 1), (5, NULL, 1);
    CREATE TABLE c (id int PRIMARY KEY, k int, tenant int, KEY (k)); INSERT INTO c VALUES (2, 2, 1), (3, 1, 1), (4, 9, 1);
    CREATE TABLE m (tenant int, k int); INSERT INTO m VALUES (1, 1), (1, 2), ({{HIDDEN}}, 3), ({{HIDDEN}}, 4)
  analyze: [b, c, m]
  twins: ["1", "2"]
  policy:
    tables: {m: none}
    rowFilters: {b: EXISTS (SELECT 1 FROM m WHERE m.tenant = b.tenant), c: EXISTS (SELECT 1 FROM m WHERE m.tenant = c.tenant)}
  calls: [{query: "SELECT t0.id FROM c t0 LEFT JOIN b t1 ON t0.k = t1.id WHERE EXISTS (SELECT 1 FROM b s WHERE s.k = t0.k)", rows: [["2"]]}]
