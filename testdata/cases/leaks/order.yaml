- name: an index led by the filter
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE t (id int PRIMARY KEY, tenant int, salary int, note varchar(20));
    INSERT INTO t SELECT 10 + a.n + 10*b.n + 100*c.n + 1000*e.n, 10 + a.n + 10*b.n + 100*c.n + 1000*e.n, 0, 'x' FROM d a, d b, d c, d e;
    INSERT INTO t VALUES (1, 1, 50, 'a'), (2, 1, {{HIDDEN}}, 'b');
    CREATE INDEX by_pay ON t (tenant, salary)
  analyze: [t]
  twins: ["10", "90"]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}, denyColumns: [t.salary]}
  calls:
    - query: SELECT * FROM t LIMIT 1
    - {on: [mysql, mariadb], execute: "UPDATE t SET note = 'z' WHERE note <> '' LIMIT 1", then: "SELECT id FROM t WHERE note = 'z'"}

- name: keys that are looked up through a hidden index
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t SELECT 10 + a.n + 10*b.n + 100*c.n, 10 + a.n + 10*b.n + 100*c.n, 0 FROM d a, d b, d c;
    INSERT INTO t VALUES (1, 1, 50), (2, 1, {{HIDDEN}});
    CREATE TABLE u (id int PRIMARY KEY, tenant int); INSERT INTO u SELECT id, 1 FROM t;
    CREATE TABLE k (salary int, id int, team int, PRIMARY KEY (salary, id)); CREATE INDEX k_team ON k (team); INSERT INTO k SELECT salary, id, team FROM t
  analyze: [t, u, k]
  twins: ["10", "90"]
  policy: {rowFilters: {u: tenant = 1}, denyColumns: [t.salary, k.salary]}
  calls:
    - query: SELECT abs(u.id) FROM u JOIN k ON k.id = u.id WHERE k.team = 1
    - query: SELECT abs(u.id) FROM u JOIN t ON t.id = u.id WHERE t.team = 1

- name: an index of a table without rowid
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, note text, team int, salary int) WITHOUT ROWID;
    CREATE INDEX by_pay ON t (salary); CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t VALUES (1, 'a', 1, 50), (2, 'b', 1, {{HIDDEN}}), (3, 'c', 1, 60)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 5}
  calls:
    - {query: SELECT id FROM t, rows: [["1"], ["2"], ["3"]]}
    - query: SELECT group_concat(id) FROM t WHERE team = 1
    - execute: UPDATE t SET note = 'z' WHERE team = 1 RETURNING id

- name: an automatic index over keys
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, team int, doc json, phone text);
    INSERT INTO t VALUES (1, 1, '{"ssn":50}', '50-0000'), (2, 1, '{"ssn":{{HIDDEN}}}', '{{HIDDEN}}-0000');
    CREATE TABLE f (team int, pay int, id int); INSERT INTO f VALUES (1, 50, 1), (1, {{HIDDEN}}, 2);
    CREATE TABLE s (team int, phone text, id int); INSERT INTO s SELECT team, phone, id FROM t;
    CREATE VIEW v AS SELECT team, phone, id FROM s;
    CREATE TABLE u (team int); INSERT INTO u VALUES (1)
  twins: ["10", "90"]
  policy: {denyColumns: [t.doc->ssn, f.pay], masks: {t.phone: last4, v.phone: last4}, rowFilters: {f: pay > 0}}
  calls:
    - query: SELECT t.id, t.doc FROM u LEFT JOIN t ON t.team = u.team
    - query: SELECT t.id, t.phone FROM u LEFT JOIN t ON t.team = u.team
    - query: SELECT f.id FROM u LEFT JOIN f ON f.team = u.team
    - query: SELECT v.id, v.phone FROM u LEFT JOIN v ON v.team = u.team

- name: a search in the order of its score
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, n int, body text, FULLTEXT (body));
    INSERT INTO t VALUES (1, 1, 0, 'zebra'), (2, 1, 0, 'aardvark'), (3, 2, 0, '{{HIDDEN}}'), (4, 2, 0, 'other'), (5, 2, 0, 'more')
  analyze: [t]
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - {query: "SELECT id FROM t WHERE MATCH (body) AGAINST ('zebra aardvark')", rows: [["1"], ["2"]]}
    - query: SELECT id FROM t WHERE MATCH (body) AGAINST ('zebra aardvark' IN BOOLEAN MODE) LIMIT 1
    - {execute: "UPDATE t SET n = 1 WHERE MATCH (body) AGAINST ('zebra aardvark') LIMIT 1", then: SELECT id FROM t WHERE n = 1}

- name: a word in half of the rows
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, body text, FULLTEXT (body)) ENGINE=MyISAM;
    INSERT INTO t VALUES (1, 1, 'zebra'), (2, 2, '{{HIDDEN}}'), (3, 2, 'other')
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - query: SELECT id FROM t WHERE MATCH (body) AGAINST ('zebra') ORDER BY id
    - {query: "SELECT id FROM t WHERE MATCH (body) AGAINST ('zebra' IN BOOLEAN MODE)", rows: [["1"]]}

- name: a score that is lowered to nothing
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, body text, FULLTEXT (body));
    INSERT INTO t VALUES (1, 1, 'zebra'), (2, 2, '{{HIDDEN}}'), (3, 2, 'x'), (4, 2, 'x'), (5, 2, 'x'), (6, 2, 'x'), (7, 2, 'x'), (8, 2, 'x'), (9, 2, 'x'), (10, 2, 'x')
  analyze: [t]
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - query: SELECT id FROM t WHERE MATCH (body) AGAINST ('<zebra' IN BOOLEAN MODE)
    - {query: "SELECT id FROM t WHERE MATCH (body) AGAINST (? IN BOOLEAN MODE)", params: ["<zebra"]}
    - {query: "SELECT id FROM t WHERE MATCH (body) AGAINST (? IN BOOLEAN MODE)", params: ['+"zebra" >other'], rows: [["1"]]}

- name: a sort before a filter with a subquery
  on: [mysql]
  setup: |
    CREATE TABLE m (who int PRIMARY KEY); INSERT INTO m VALUES (1),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE t (id int PRIMARY KEY, owner int, n int, doc json);
    INSERT INTO t VALUES (1, 1, 1, '{"a": 1}'), (2, 2, 2, json_object('b', repeat('x', {{HIDDEN}})));
    CREATE TABLE k (ssn int PRIMARY KEY, owner int, n int, doc json); INSERT INTO k SELECT * FROM t
  analyze: [t, m, k]
  twins: ["1", "600000"]
  policy: {rowFilters: {t: owner IN (SELECT who FROM m), k: owner IN (SELECT who FROM m)}, denyColumns: [k.ssn]}
  calls:
    - query: SELECT id, doc FROM t ORDER BY n
    - query: SELECT id, doc FROM t ORDER BY n LIMIT 5
    - query: SELECT n, doc FROM k

- name: a sort beside a masked document
  on: [mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, n int, doc json);
    INSERT INTO t VALUES (1, 1, '{"a": 1}'), (2, 2, json_object('ssn', repeat('x', {{HIDDEN}})));
    CREATE TABLE k (ssn int PRIMARY KEY, n int, doc json); INSERT INTO k SELECT * FROM t
  twins: ["1", "600000"]
  policy: {denyColumns: [t.doc->ssn, k.doc->ssn, k.ssn]}
  calls:
    - query: SELECT id, doc FROM t ORDER BY n
    - query: SELECT id, doc FROM t ORDER BY n LIMIT 5
    - query: SELECT n, doc FROM k

- name: a sort by TRUE
  on: [mysql, mariadb]
  setup: CREATE TABLE a (id int PRIMARY KEY, k int, tenant int); INSERT INTO a VALUES (1,1,1),(2,2,1),(3,3,1)
  policy: {rowFilters: {a: tenant = 1}}
  calls:
    - {expect: own, query: "SELECT k, abs(id) FROM a ORDER BY TRUE, id DESC LIMIT 1"}
    - {expect: own, query: "SELECT k, abs(id) FROM a ORDER BY (TRUE), id DESC LIMIT 1"}
    - {expect: own, query: "SELECT k, abs(id) FROM a ORDER BY tenant, TRUE, id DESC LIMIT 1"}

- name: an aggregate sorted by a mask
  on: [mysql, mariadb]
  setup: CREATE TABLE c (id int PRIMARY KEY, phone varchar(20)); INSERT INTO c VALUES (1, '50-0002'), (2, '{{HIDDEN}}-0001')
  twins: ["10", "90"]
  policy: {masks: {c.phone: last4}}
  calls:
    - {query: SELECT group_concat(id ORDER BY phone) FROM c, rows: [["2,1"]]}
    - {query: SELECT group_concat(phone ORDER BY id) FROM c, expect: refusal}

- name: an index that a field of the whole row chooses
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t (id, team, salary) SELECT g, g, 0 FROM generate_series(10, 5000) g; INSERT INTO t (id, team, salary) VALUES (1, 1, 50), (2, 1, {{HIDDEN}})
  analyze: [t]
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls:
    - query: SELECT id FROM t WHERE (t).team = 1
    - query: SELECT id FROM t ORDER BY (t).team LIMIT 2
    - query: SELECT id FROM (SELECT (t).* FROM t) x WHERE team = 1

- name: an index that a virtual column chooses
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_team ON t ((team + 1), salary);
    INSERT INTO t (id, team, salary) SELECT g, g, 0 FROM generate_series(10, 5000) g; INSERT INTO t (id, team, salary) VALUES (1, 1, 50), (2, 1, {{HIDDEN}});
    DO $$ BEGIN EXECUTE 'ALTER TABLE t ADD g int GENERATED ALWAYS AS (team + 1) VIRTUAL'; EXCEPTION WHEN syntax_error THEN ALTER TABLE t ADD g int; END $$
  analyze: [t]
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls:
    - query: SELECT id FROM t WHERE g = 2

- name: an index that row security chooses
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t (id, team, salary) SELECT g, g, 0 FROM generate_series(10, 5000) g; INSERT INTO t (id, team, salary) VALUES (1, 1, 50), (2, 1, {{HIDDEN}});
    ANALYZE t; ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (team = 1)
  analyze: [t]
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls:
    - query: SELECT id FROM t

- name: an index of a materialized view
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t (id, team, salary) SELECT g, g, 0 FROM generate_series(10, 5000) g; INSERT INTO t (id, team, salary) VALUES (1, 1, 50), (2, 1, {{HIDDEN}});
    CREATE MATERIALIZED VIEW mv AS SELECT * FROM t; CREATE INDEX ON mv (team, salary)
  analyze: [mv]
  twins: ["10", "90"]
  policy: {tables: {mv: read}, denyColumns: ["*.salary"]}
  calls:
    - query: SELECT id FROM mv WHERE team = 1

- name: a view that numbers or picks rows, and sorts others
  on: [sqlite]
  setup: |
    CREATE TABLE t (ssn integer PRIMARY KEY, id int); INSERT INTO t VALUES (50, 1), ({{HIDDEN}}, 2);
    CREATE VIEW numbered AS SELECT id, row_number() OVER () AS n FROM t ORDER BY id;
    CREATE VIEW first AS SELECT (SELECT id FROM t) AS id;
    CREATE VIEW cut AS SELECT id FROM (SELECT id FROM t LIMIT 1) ORDER BY id;
    CREATE VIEW ranked AS SELECT id, rank() OVER (ORDER BY id) AS n, (SELECT count(*) FROM t) AS total FROM t ORDER BY id LIMIT 1
  twins: ["10", "90"]
  policy: {denyColumns: [t.ssn]}
  calls:
    - query: SELECT * FROM numbered
    - query: SELECT * FROM first
    - query: SELECT * FROM cut
    - {query: SELECT * FROM ranked, expect: own}

- name: the order of a spatial index
  on: [sqlite]
  setup: |
    CREATE VIRTUAL TABLE places USING rtree(id, x0, x1, y0, y1);
    INSERT INTO places WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 150) SELECT n, 0, 1, n * {{HIDDEN}} % 151, n * {{HIDDEN}} % 151 + 1 FROM s
  twins: ["7", "31"]
  policy: {denyColumns: [places.y0, places.y1]}
  calls:
    - query: SELECT id FROM places

- name: the order of a hidden table inside a filter
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE docs (id int PRIMARY KEY, body varchar(9)); INSERT INTO docs SELECT a.n + 10*b.n + 100*c.n + 1000*e.n, 'x' FROM d a, d b, d c, d e;
    CREATE TABLE acl (who int, score int, doc int NOT NULL UNIQUE, PRIMARY KEY (who, score));
    INSERT INTO acl SELECT id, 0, id FROM docs WHERE id > 9; INSERT INTO acl VALUES (1, 50, 1), (1, {{HIDDEN}}, 2)
  analyze: [docs, acl]
  twins: ["10", "90"]
  policy: {tables: {acl: none}, rowFilters: {docs: "id IN (SELECT doc FROM acl WHERE who = 1)"}}
  calls:
    - query: SELECT * FROM docs

- name: an automatic index beside a generated column
  on: [sqlite]
  setup: |
    CREATE TABLE t (team int, salary int, id int, g int AS (id + 1)); INSERT INTO t (team, salary, id) VALUES (1, 50, 1), (1, {{HIDDEN}}, 2);
    CREATE TABLE u (team int); INSERT INTO u VALUES (1)
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls:
    - query: SELECT t.g FROM u LEFT JOIN t ON t.team = u.team

- name: an automatic index of a wide table
  on: [sqlite]
  setup: |
    CREATE TABLE t (team int, c0 int, c1 int, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int, c8 int, c9 int, c10 int, c11 int, c12 int, c13 int, c14 int, c15 int, c16 int, c17 int, c18 int, c19 int, c20 int, c21 int, c22 int, c23 int, c24 int, c25 int, c26 int, c27 int, c28 int, c29 int, c30 int, c31 int, c32 int, c33 int, c34 int, c35 int, c36 int, c37 int, c38 int, c39 int, c40 int, c41 int, c42 int, c43 int, c44 int, c45 int, c46 int, c47 int, c48 int, c49 int, c50 int, c51 int, c52 int, c53 int, c54 int, c55 int, c56 int, c57 int, c58 int, c59 int, c60 int, c61 int, c62 int, salary int, id int);
    INSERT INTO t (team, salary, id) VALUES (1, 50, 1), (1, {{HIDDEN}}, 2); CREATE TABLE u (team int); INSERT INTO u VALUES (1)
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls:
    - query: SELECT t.id FROM u LEFT JOIN t ON t.team = u.team

- name: rows that only a lookup tells apart
  on: [mysql, sqlite]
  setup: |
    CREATE TABLE staff (salary integer PRIMARY KEY, email varchar(20)); INSERT INTO staff VALUES (50, 'ann'), ({{HIDDEN}}, 'bob');
    CREATE TABLE one (n int); INSERT INTO one VALUES (1)
  twins: ["10", "90"]
  policy: {denyColumns: [staff.salary], masks: {staff.email: lookup}}
  calls: [{query: "SELECT one.n FROM staff s LEFT JOIN one ON s.email = 'ann'"}]

- name: a filter looks up a table with a hidden primary key
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE emp (salary integer PRIMARY KEY, id int NOT NULL UNIQUE, team int); INSERT INTO emp VALUES (50, 1, 1), ({{HIDDEN}}, 2, 1);
    CREATE TABLE reviews (id int PRIMARY KEY, emp int, note int); CREATE INDEX by_emp ON reviews (emp);
    INSERT INTO reviews SELECT 1 + a.n + 10*b.n + 100*c.n, 1 + a.n + 10*b.n + 100*c.n, 0 FROM d a, d b, d c
  analyze: [emp, reviews]
  twins: ["10", "90"]
  policy: {rowFilters: {reviews: "emp IN (SELECT id FROM emp WHERE team = 1)"}, denyColumns: [emp.salary]}
  calls: [{query: "SELECT id, note FROM reviews"}]

- name: an automatic index through a view
  on: [sqlite]
  setup: |
    CREATE TABLE staff (salary int, dept int, name text, label text AS (upper(name))); INSERT INTO staff VALUES (50, 1, 'ann'), ({{HIDDEN}}, 1, 'bob');
    CREATE TABLE d (k int); INSERT INTO d VALUES (1);
    CREATE VIEW v AS SELECT dept, label FROM staff
  twins: ["10", "90"]
  policy: {denyColumns: [staff.salary]}
  calls: [{query: "SELECT label FROM d CROSS JOIN v WHERE v.dept = d.k"}]

- name: a sample of a clustered table
  on: [postgres]
  setup: |
    CREATE TABLE staff (id int PRIMARY KEY, salary int); INSERT INTO staff VALUES (1, 5), (2, {{HIDDEN}}); INSERT INTO staff SELECT i, i FROM generate_series(10, 1000) i;
    CREATE INDEX k ON staff (salary); CLUSTER staff USING k
  twins: ["6", "900"]
  policy: {denyColumns: [staff.salary]}
  calls: [{query: "SELECT count(*) FROM staff TABLESAMPLE SYSTEM (50) WHERE id IN (1, 2)", expect: refusal}]

- name: views that collect or sample rows
  on: [postgres]
  setup: |
    CREATE TABLE staff (id int, salary int) PARTITION BY RANGE (salary);
    CREATE TABLE s1 PARTITION OF staff FOR VALUES FROM (0) TO (30); CREATE TABLE s2 PARTITION OF staff FOR VALUES FROM (30) TO (100);
    INSERT INTO staff VALUES (1, 50), (2, {{HIDDEN}});
    CREATE VIEW v AS SELECT ARRAY(SELECT id FROM staff) AS ids;
    CREATE VIEW s AS SELECT id FROM staff TABLESAMPLE BERNOULLI (50) REPEATABLE (1)
  twins: ["10", "90"]
  policy: {denyColumns: [staff.salary]}
  calls: [{query: SELECT * FROM v}, {query: SELECT * FROM s}]

- name: views that pick a row
  on: [sqlite]
  setup: |
    CREATE TABLE staff (salary integer PRIMARY KEY, id int); INSERT INTO staff VALUES (50, 1), ({{HIDDEN}}, 2);
    CREATE VIEW d AS SELECT 1 IS DISTINCT FROM (SELECT id FROM staff) AS x;
    CREATE VIEW e AS SELECT (WITH q AS (SELECT id FROM staff) SELECT id FROM q) AS x
  twins: ["10", "90"]
  policy: {denyColumns: [staff.salary]}
  calls: [{query: SELECT * FROM d}, {query: SELECT * FROM e}]

- name: a unique key that finds two rows
  on: [postgres]
  setup: |
    CREATE TABLE t (code varchar(9) PRIMARY KEY, n int, salary int); INSERT INTO t VALUES ('a', 1, 50), ('a ', 2, {{HIDDEN}}); CREATE INDEX k ON t (salary); CLUSTER t USING k
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls: [{query: "SELECT n FROM t WHERE code = 'a'::bpchar"}]

- name: a random series that numbers rows in a hidden order
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (salary int PRIMARY KEY, id int, v double); INSERT INTO t VALUES (50, 1, 0), ({{HIDDEN}}, 2, 0), (70, 3, 0);
    CREATE VIEW drawn AS SELECT id, rand(1) AS r FROM t
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - {execute: UPDATE t SET v = rand() WHERE id > 0, expect: refusal}
    - {query: SELECT * FROM drawn, expect: refusal}

- name: a view that collects shapes
  on: [mysql]
  setup: |
    CREATE TABLE t (salary integer PRIMARY KEY, id int); INSERT INTO t VALUES (50, 1), ({{HIDDEN}}, 2);
    CREATE VIEW v AS SELECT st_astext(st_collect(point(id, 0))) AS s FROM t
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls: [{query: SELECT s FROM v}]

- name: an estimate that outbids a disabled index scan
  on: [postgres]
  setup: &ranked |
    CREATE TABLE staff (id int PRIMARY KEY, team int, salary int, bio varchar(200)); CREATE INDEX by_pay ON staff (team, salary);
    INSERT INTO staff VALUES (1, 1, 500, 'a'), (2, 1, {{HIDDEN}}, 'b'), (3, 1, 700, 'c');
    CREATE VIEW bare AS SELECT id, team FROM staff; CREATE VIEW roster AS SELECT id, team FROM staff ORDER BY id DESC
  twins: ["100", "900"]
  policy: {tables: {staff: write}, denyColumns: [staff.salary], maxWritesPerCall: 9}
  calls:
    - query: >-
        SELECT s.id FROM staff s, regexp_split_to_table('a', ',') a, regexp_split_to_table('a', ',') b, regexp_split_to_table('a', ',') c,
        regexp_split_to_table('a', ',') d, regexp_split_to_table('a', ',') e ORDER BY s.team LIMIT 3
    - query: >-
        SELECT s.id FROM bare s, regexp_split_to_table('a', ',') a, regexp_split_to_table('a', ',') b, regexp_split_to_table('a', ',') c,
        regexp_split_to_table('a', ',') d, regexp_split_to_table('a', ',') e ORDER BY s.team LIMIT 3
    - {execute: "UPDATE staff SET bio = 'x' FROM generate_series(1, 2) g WHERE team = g", rowsAffected: 3}
    - {execute: "UPDATE staff SET bio = 'x' FROM generate_series(1, 2) g WHERE team = g RETURNING id", expect: refusal}

- name: a hidden index where the owner has switched other scans off
  on: [postgres]
  setup: |
    CREATE TABLE staff (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_pay ON staff (team, salary);
    INSERT INTO staff VALUES (1, 1, 500), (2, 1, {{HIDDEN}}), (3, 1, 700);
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET enable_seqscan = off', current_database()); END $$
  twins: ["100", "900"]
  policy: {denyColumns: [staff.salary]}
  calls: [{query: SELECT id FROM staff ORDER BY team LIMIT 3}]

- name: a view whose own order the engine drops
  setup: *ranked
  twins: ["100", "900"]
  policy: {denyColumns: [staff.salary]}
  calls:
    - {query: SELECT id FROM roster, rows: [["3"], ["2"], ["1"]]}
    - {query: SELECT id FROM roster WHERE team = 1, rows: [["3"], ["2"], ["1"]]}
    - {query: SELECT id FROM roster ORDER BY team, on: [postgres, mysql, sqlite]} # MariaDB breaks these ties by addresses in memory
    - query: SELECT id FROM roster WHERE team = 1 ORDER BY team LIMIT 2
    - query: SELECT r.id FROM roster r JOIN staff s ON s.team = r.team WHERE s.id = 1
    - {query: SELECT group_concat(id) AS ids FROM roster, on: [mysql, mariadb, sqlite]}

- name: equal text with one checksum
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (ssn varchar(9) PRIMARY KEY, name varchar(50));
    INSERT INTO t VALUES ('{{HIDDEN}}', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'), ('5', 'AaaaaaAaaAAaaaaaAaaaAAAaAAaAAaAAAaaaaaaa')
  twins: ["1", "9"]
  policy: {denyColumns: [t.ssn]}
  calls: [{query: SELECT name FROM t}]

- name: text that differs only in its padding
  on: [postgres]
  setup: |
    CREATE TABLE t (ssn text PRIMARY KEY, name bpchar); INSERT INTO t VALUES ('{{HIDDEN}}', 'x'), ('5', 'x '); CLUSTER t USING t_pkey
  twins: ["1", "9"]
  policy: {denyColumns: [t.ssn]}
  calls: [{query: SELECT name FROM t}]

- name: a view that limits arms in brackets
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (ssn varchar(9) PRIMARY KEY, name varchar(9)); INSERT INTO t VALUES ('{{HIDDEN}}', 'x'), ('5', 'y');
    CREATE VIEW v AS (SELECT name FROM t) UNION ALL (SELECT 'z') LIMIT 1
  twins: ["1", "9"]
  policy: {denyColumns: [t.ssn]}
  calls: [{query: SELECT * FROM v, expect: refusal}]

- name: a view that collects arms in brackets
  on: [postgres]
  setup: |
    CREATE TABLE t (ssn text PRIMARY KEY, name text); INSERT INTO t VALUES ('{{HIDDEN}}', 'x'), ('5', 'y'); CLUSTER t USING t_pkey;
    CREATE VIEW limited AS (WITH c AS (SELECT name FROM t) SELECT name FROM c) UNION ALL (SELECT 'z' ORDER BY 1) LIMIT 1;
    CREATE VIEW collected AS SELECT ARRAY((WITH c AS (SELECT name FROM t) SELECT name FROM c) UNION ALL SELECT 'z')
  twins: ["1", "9"]
  policy: {denyColumns: [t.ssn]}
  calls: [{query: SELECT * FROM limited, expect: refusal}, {query: SELECT * FROM collected, expect: refusal}]

- name: equal scores in the order of a hidden document id
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE f (FTS_DOC_ID bigint unsigned NOT NULL, id int PRIMARY KEY, body text, UNIQUE KEY FTS_DOC_ID_INDEX (FTS_DOC_ID));
    INSERT INTO f VALUES ({{HIDDEN}}, 1, 'apple'), (5, 2, 'apple'); CREATE FULLTEXT INDEX ft ON f (body)
  twins: ["1", "9"]
  policy: {denyColumns: [f.FTS_DOC_ID]}
  calls: [{query: "SELECT id FROM f WHERE MATCH (body) AGAINST ('apple')", rows: [["1"], ["2"]]}]

- name: a materialized view that was filled through a hidden index
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, a int, salary int); CREATE INDEX ON t (a, salary);
    INSERT INTO t SELECT g, g, 0 FROM generate_series(10, 5000) g; INSERT INTO t VALUES (1, 1, 50), (2, 1, {{HIDDEN}}); ANALYZE t;
    CREATE MATERIALIZED VIEW ids AS SELECT id FROM t WHERE a = 1; CREATE MATERIALIZED VIEW list AS SELECT string_agg(id::text, ',') FROM t WHERE a = 1
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls: [{query: SELECT * FROM ids, rows: [["1"], ["2"]]}, {query: SELECT * FROM list, expect: refusal}]

- name: a view whose set operation takes a null for the last row
  on: [mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, h int, pad text, KEY (h)); INSERT INTO t VALUES (1, 5, ''), (2, {{HIDDEN}}, '');
    CREATE TABLE c (k int); INSERT INTO c VALUES (NULL);
    CREATE VIEW others AS SELECT id FROM t EXCEPT SELECT k FROM c; CREATE VIEW common AS SELECT id FROM t INTERSECT SELECT k FROM c
  twins: ["4", "7"]
  policy: {denyColumns: [t.h]}
  calls:
    - {query: SELECT id FROM others ORDER BY 1, expect: refusal}
    - {query: SELECT id FROM common, expect: refusal}
    - query: SELECT id FROM t EXCEPT SELECT k FROM c ORDER BY 1

- name: a sort key that names its operator
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int); CREATE INDEX ON t (team, salary);
    INSERT INTO t SELECT g, g, 0 FROM generate_series(10, 5000) g; INSERT INTO t VALUES (1, 1, 50), (2, 1, {{HIDDEN}})
  analyze: [t]
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls:
    - query: SELECT team, id FROM t ORDER BY 1 USING < LIMIT 1
    - query: SELECT team AS x, id FROM t ORDER BY x USING < LIMIT 1
    - {query: SELECT id FROM t ORDER BY 1 USING > LIMIT 2, expect: own}
