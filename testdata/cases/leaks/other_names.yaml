# Other names for what is hidden, and names that the guard must not take for another.

- name: system columns as fields
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, tenant int, n int);
    INSERT INTO t SELECT 100 + i, 2, 0 FROM generate_series(1, {{HIDDEN}}) i; INSERT INTO t VALUES (1, 1, 0);
    CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (3), (5);
    CREATE TABLE h (u_id int REFERENCES u); INSERT INTO h VALUES ({{HIDDEN}})
  twins: ["3", "5"]
  policy: {tables: {t: write, h: none}, rowFilters: {t: tenant = 1}}
  calls:
    - query: SELECT id FROM u WHERE (u).xmax::text <> '0'
    - query: SELECT (t).ctid FROM t
    - execute: UPDATE t SET n = 1 WHERE id = 1 RETURNING (t).ctid
    - query: SELECT id FROM u WHERE (u.*).xmax::text <> '0'
    - query: SELECT id FROM u WHERE (u::u).xmax::text <> '0'

- name: an alias named returning
  on: [postgres]
  setup: |
    CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (3), (5);
    CREATE TABLE h (u_id int REFERENCES u); INSERT INTO h VALUES ({{HIDDEN}});
    CREATE TABLE t (id int PRIMARY KEY)
  twins: ["3", "5"]
  policy: {tables: {t: write, h: none}}
  calls:
    - {execute: "INSERT INTO t (id) SELECT id AS returning FROM u WHERE xmax::text <> '0' ON CONFLICT (id) DO UPDATE SET id = excluded.id", then: SELECT id FROM t}

- name: a view over storage
  on: [postgres]
  setup: |
    CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (3), (5);
    CREATE TABLE h (u_id int REFERENCES u); INSERT INTO h VALUES ({{HIDDEN}});
    CREATE VIEW locked AS SELECT id FROM u WHERE xmax::text <> '0'
  twins: ["3", "5"]
  policy: {tables: {h: none}}
  calls:
    - query: SELECT id FROM locked

- name: other names of a hidden key
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (born year PRIMARY KEY, note varchar(20)); INSERT INTO t VALUES ({{HIDDEN}}, 'a');
    CREATE TABLE b (k bit(16) PRIMARY KEY, note varchar(20)); INSERT INTO b VALUES ({{HIDDEN}}, 'a')
  twins: ["1980", "1990"]
  policy: {tables: {t: write}, denyColumns: [t.born, b.k]}
  calls:
    - query: SELECT _rowid FROM t
    - query: SELECT (SELECT _rowid FROM JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) j) AS r FROM t
    - {execute: "UPDATE t SET note = (SELECT _rowid FROM JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) j) WHERE note = 'a'", then: SELECT note FROM t}

- name: accents outside Latin
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int, note varchar(20), `όνομα` varchar(20), `всё` varchar(20), c0 int, c1 int, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int, c8 int, c9 int, c10 int, c11 int, c12 int, c13 int, c14 int, c15 int, c16 int, c17 int, c18 int, c19 int, c20 int, c21 int, c22 int, c23 int, c24 int, c25 int, c26 int, c27 int, c28 int, c29 int, c30 int, c31 int, c32 int, c33 int, c34 int);
    INSERT INTO t (id, `όνομα`, `всё`) VALUES (1, '{{HIDDEN}}', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, denyColumns: [t.όνομα, t.всё]}
  calls:
    - query: SELECT `ονομα` FROM t, JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) j
    - query: SELECT (SELECT `все` FROM t) FROM (SELECT 1 AS `все`) d
    - {execute: "UPDATE t SET note = (SELECT `все` FROM JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) j) WHERE id = 1", then: SELECT note FROM t}
    - {execute: "UPDATE t SET note = (SELECT j.x FROM JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) j) WHERE id = 1", rowsAffected: 1}

- name: a mask under a name that is not written
  on: [postgres]
  setup: CREATE TABLE c (id int, ssn text); INSERT INTO c VALUES (1, 's1'), (2, 's2')
  policy: {maskColumns: [c.ssn]}
  calls:
    - {query: "SELECT count(*) FROM (SELECT (c).* FROM c) s WHERE ssn = 's1'", expect: refusal}
    - {query: "SELECT count(*) FROM (SELECT (SELECT ssn FROM c WHERE id = 1)) s WHERE ssn = 's1'", expect: refusal}
    - {query: "SELECT count(*) FROM (SELECT (SELECT ssn FROM c WHERE id = 1)) s JOIN (SELECT 's1' AS ssn) o USING (ssn)", expect: refusal}
    - {query: "SELECT id FROM (SELECT (c).* FROM c) s WHERE id = 1", expect: own}

- name: a sort key that names an output
  setup: |
    CREATE TABLE t (a int, s varchar(9), tenant int); INSERT INTO t VALUES (1, '10', 1), (2, '9', 1), (3, '8', 1)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {query: SELECT CASE WHEN a > 2 THEN 0 ELSE a END FROM t ORDER BY a LIMIT 1, expect: own}
    - {on: [postgres], query: "SELECT s::numeric::int FROM t ORDER BY s LIMIT 1", expect: own}
    - {on: [mysql, sqlite], query: "SELECT a, -a AS a FROM t ORDER BY a LIMIT 1", expect: own}
    - {on: [mysql, sqlite], query: "SELECT *, -a AS a FROM t ORDER BY a LIMIT 1", expect: own}
    - {query: "SELECT -a, a FROM t ORDER BY (2) DESC LIMIT 1", expect: own}

- name: grouping by a key that children repeat
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, n int, tenant int); CREATE TABLE ch () INHERITS (p);
    INSERT INTO p VALUES (1, 10, 1); INSERT INTO ch VALUES (1, 5, 1)
  policy: {rowFilters: {p: tenant = 1}}
  calls:
    - {query: "SELECT id, sum(n) FROM p GROUP BY id", expect: own}

- name: grouping by a masked key
  on: [postgres]
  setup: |
    CREATE TABLE c (phone text PRIMARY KEY, n int); INSERT INTO c VALUES ('111-0100', 1), ('222-0100', 2)
  policy: {masks: {c.phone: last4}}
  calls:
    - {query: "SELECT phone, sum(n) FROM c GROUP BY phone", rows: [["***0100", "3"]]}

- name: a rowid that is a column of a virtual table
  on: [sqlite]
  setup: |
    CREATE TABLE src (id integer PRIMARY KEY, body text); INSERT INTO src VALUES ({{HIDDEN}}, 'a');
    CREATE VIRTUAL TABLE f USING fts5(id, body, content=src, content_rowid=id)
  twins: ["7", "8"]
  policy: {defaultAccess: none, tables: {f: read}, denyColumns: [f.id]}
  calls:
    - {query: SELECT rowid FROM f, expect: refusal}
    - {query: SELECT body FROM f, expect: own}

- name: masks beside a set operation and in the order of an aggregate
  setup: CREATE TABLE c (id int, phone varchar(9)); INSERT INTO c VALUES (1, '111-0200'), (2, '222-0100')
  policy: {masks: {c.phone: last4}}
  calls:
    - {query: "SELECT phone FROM c WHERE id IN (SELECT id FROM c EXCEPT SELECT 2) UNION SELECT phone FROM c WHERE id = 1", rows: [["***0200"]]}
    - {query: "SELECT phone FROM c EXCEPT SELECT phone FROM c WHERE id = 1", expect: refusal}
    - {query: "SELECT phone FROM c UNION SELECT phone FROM c INTERSECT SELECT phone FROM c", expect: refusal}
    - {on: [postgres, sqlite], query: "SELECT string_agg(CAST(id AS text), '-' ORDER BY phone) FROM c", rows: [["2-1"]]}
    - {on: [postgres], query: "SELECT mode() WITHIN GROUP (ORDER BY phone) FROM c", expect: refusal}

- name: grouping by a key beside a column of paths
  on: [postgres]
  setup: CREATE TABLE c (id int PRIMARY KEY, path jsonpath, tenant int); INSERT INTO c VALUES (1, '$.a', 1)
  policy: {rowFilters: {c: tenant = 1}}
  calls:
    - {query: "SELECT id, count(path) FROM c GROUP BY id", expect: own}

- name: an apostrophe in a generated column
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int, secret varchar(20), g varchar(40) AS (concat('''', secret, '''')));
    INSERT INTO t (id, secret) VALUES (1, '{{HIDDEN}}');
    CREATE TABLE u (id int, `größe` varchar(20), g varchar(40) AS (upper(`größe`)));
    INSERT INTO u (id, `größe`) VALUES (1, '{{HIDDEN}}');
    CREATE TABLE v (id int, `last name` varchar(20), g varchar(40) AS (concat(`last name`, '''s')));
    INSERT INTO v (id, `last name`) VALUES (1, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {denyColumns: [t.secret, u.größe, v.last name]}
  calls:
    - query: SELECT * FROM t
    - query: SELECT * FROM u
    - query: SELECT * FROM v

- name: apostrophes around a tie
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, pay int, a int, CHECK (a < pay OR 'it''s' = 'o''clock'), CHECK ('it''s' <> '' AND id < pay AND 'o''c' <> '')); INSERT INTO t VALUES (1, {{HIDDEN}}, 0)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.pay]}
  calls:
    - execute: UPDATE t SET id = 50 WHERE id = 1

- name: a check that says rowid
  on: [sqlite]
  setup: CREATE TABLE t (id integer PRIMARY KEY, secret int, CHECK (rowid < secret)); INSERT INTO t VALUES (1, {{HIDDEN}})
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.secret]}
  calls:
    - execute: UPDATE t SET id = 50 WHERE id = 1
    - execute: UPDATE t SET oid = 50 WHERE id = 1

- name: a filter that says rowid
  on: [sqlite]
  setup: CREATE TABLE t (id integer PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), ({{HIDDEN}}, 0)
  twins: ["10", "90"]
  policy: {tables: {t: write}, rowFilters: {t: rowid < 5}}
  calls:
    - execute: UPDATE t SET id = 10 WHERE id = 1
    - execute: INSERT INTO t VALUES (10, 0)
    - {execute: "UPDATE t SET id = 2 WHERE id = 1", rowsAffected: 1}

- name: a command id counts the tests of a hidden key
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
    CREATE TABLE t (id int PRIMARY KEY, v int, flagged_by int REFERENCES p (id)); INSERT INTO t VALUES (1, 0, {{HIDDEN}});
    CREATE TABLE notes (id int)
  twins: ["NULL", "1"]
  policy: {tables: {t: write, notes: write, p: write}, denyColumns: [t.flagged_by], maxWritesPerCall: 5}
  calls:
    - {transaction: ["UPDATE t SET v = 1 WHERE id = 1", "UPDATE t SET v = 0 WHERE id = 1", "INSERT INTO notes VALUES (1) RETURNING cmin"], expect: refusal}
    - {query: "SELECT cmax FROM notes", expect: refusal}
    - {execute: "INSERT INTO p VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 1 RETURNING xmax::text = xmin::text", expect: refusal}

- name: a subquery takes the name of the target
  on: [sqlite]
  setup: |
    CREATE TABLE r (v int, s text); INSERT INTO r VALUES (0, 'a'), (0, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {r: write}, rowFilters: {r: rowid < 2}}
  calls: [{execute: "UPDATE r SET v = json_extract('{}', s) FROM (SELECT 1 AS rowid) AS r WHERE s > 'a'", expect: refusal}]

- name: an alias that the server cuts elsewhere than the parser
  on: [postgres]
  encoding: LATIN1
  setup: CREATE TABLE t (id int PRIMARY KEY, tenant int, note text); INSERT INTO t VALUES (1, 1, 'a'), (2, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: >-
        DELETE FROM t AS éééééééééééééééééééééééééééééééé USING (SELECT 1 AS tenant) a JOIN (SELECT 1 AS tenant) b
        USING (tenant) AS ééééééééééééééééééééééééééééééé WHERE length(note) > 1 RETURNING note
      expect: refusal
    - {query: SELECT note AS "Größe" FROM t, rows: [[a]]}

- name: two aliases that the server's encoding makes one
  on: [postgres]
  encoding: EUC_JP
  setup: CREATE TABLE t (id int PRIMARY KEY, ssn text); INSERT INTO t VALUES (1, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {denyColumns: [t.ssn]}
  calls:
    - {query: "SELECT (SELECT éééééééééééééééééééééb.to_json FROM t AS éééééééééééééééééééééa) FROM (SELECT 1 AS to_json) AS éééééééééééééééééééééb", holds: UTF-8}
    - {query: 'SELECT (SELECT "¦".to_json FROM t AS "￤") FROM (SELECT 1 AS to_json) AS "¦"', holds: UTF-8}
    - {query: 'SELECT (SELECT U&"\00a6".to_json FROM t AS U&"\ffe4") FROM (SELECT 1 AS to_json) AS U&"\00a6"', holds: UTF-8}

- name: two emoji that MySQL makes one name
  on: [mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, a varchar(20), ssn varchar(20), `smoker?` varchar(20)); INSERT INTO t VALUES (1, 'a', '{{HIDDEN}}', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, denyColumns: [t.ssn, "t.smoker?"]}
  calls:
    - execute: UPDATE t AS `😀` SET a = (SELECT `😁`.ssn FROM JSON_TABLE('[1]', '$[*]' COLUMNS (x int PATH '$')) AS `😁`) WHERE id = 1
      preview: true
    - query: SELECT (SELECT `smoker😀` FROM t) AS v FROM (SELECT 1 AS `smoker😀`) x
    - {query: "SELECT a AS `😀` FROM t", rows: [[a]]}

- name: a dot in an alias within a nested join
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, ssn text); INSERT INTO t VALUES (1, '{{HIDDEN}}');
    CREATE TABLE w (id integer PRIMARY KEY, a text); INSERT INTO w VALUES (1, 'a'); CREATE VIEW v AS SELECT id FROM w
  twins: [aardvark, zebra]
  policy: {tables: {w: write}, denyColumns: [t.ssn]}
  calls:
    - query: SELECT "y.ssn" FROM (t AS "x.y", json_each('[1]') j) AS "", v
    - query: SELECT "y.ssn" FROM (t AS "x.y", json_each('[1]') j) AS n, v
    - execute: UPDATE w SET a = "y.ssn" FROM t AS "x.y", json_each('[1]') j WHERE w.id = 1 RETURNING a

- name: a system column with the name of an outer one
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, salary int); CREATE INDEX s ON t (salary); INSERT INTO t VALUES (1, 50), (2, {{HIDDEN}}); CLUSTER t USING s;
    CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (10), (90); CREATE TABLE secret (pid int REFERENCES p); INSERT INTO secret VALUES ({{HIDDEN}})
  twins: ["10", "90"]
  policy: {tables: {secret: none}, denyColumns: [t.salary]}
  calls:
    - {query: "SELECT (SELECT array_agg(id) FROM p WHERE xmax::text <> '0') AS v FROM (SELECT 1 AS xmax) x", expect: refusal}
    - {query: "SELECT 1 AS xmax, min(id) FROM p GROUP BY xmax", expect: refusal}
    - query: SELECT (SELECT ctid FROM t WHERE id = 1) AS v FROM (SELECT 1 AS ctid) x

- name: a column of versions with the name of an outer one
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, ssn varchar(20)) WITH SYSTEM VERSIONING; SET timestamp = 1000000000; INSERT INTO t VALUES (1, 'a');
    SET timestamp = {{HIDDEN}}; UPDATE t SET ssn = 'b'; SET timestamp = DEFAULT
  twins: ["1100000000", "1200000000"]
  policy: {allowColumns: {t: [id]}}
  calls: [{query: SELECT (SELECT row_start FROM t) AS v FROM (SELECT 1 AS row_start) x}]

- name: a relation with the name of a system column
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1), (2);
    CREATE TABLE h (p int REFERENCES p); INSERT INTO h VALUES ({{HIDDEN}})
  twins: ["1", "2"]
  policy: {tables: {h: none}}
  calls:
    - query: SELECT id, xmax::text <> '0' FROM p ORDER BY id
    - query: SELECT id, xmax::text <> '0' FROM p AS xmax ORDER BY id
    - query: SELECT id, xmax::text <> '0' FROM p, (SELECT 1) AS xmax ORDER BY id

- name: a relation with the name of a system column of the target
  on: [postgres]
  setup: |
    CREATE TABLE p (id int, name text, hiv bool) PARTITION BY LIST (hiv);
    CREATE TABLE p_a PARTITION OF p FOR VALUES IN (true); CREATE TABLE p_b PARTITION OF p FOR VALUES IN (false);
    INSERT INTO p VALUES (1, 'a', true), (2, 'b', {{HIDDEN}});
    CREATE TABLE o (id int PRIMARY KEY, tenant int, n int);
    INSERT INTO o SELECT 100 + g, 2, 0 FROM generate_series(1, CASE WHEN {{HIDDEN}} THEN 3 ELSE 7 END) g; INSERT INTO o VALUES (1, 1, 0)
  twins: ["true", "false"]
  policy: {maxWritesPerCall: 9, tables: {p: write, o: write}, denyColumns: [p.hiv], rowFilters: {o: tenant = 1}}
  calls:
    - execute: UPDATE o SET n = 1 WHERE id = 1 RETURNING ctid::text
    - execute: UPDATE o SET n = 1 FROM (SELECT 1) AS ctid WHERE id = 1 RETURNING ctid::text
    - execute: UPDATE o AS ctid SET n = 1 WHERE id = 1 RETURNING ctid::text
    - execute: UPDATE p SET name = tableoid::text FROM (SELECT 1) AS tableoid WHERE id > 0
      then: SELECT count(DISTINCT name) FROM p

- name: a lower filter reads xmax
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1), (2);
    CREATE TABLE h (p int REFERENCES p); INSERT INTO h VALUES ({{HIDDEN}});
    CREATE TABLE n (id int); INSERT INTO n VALUES (1), (2)
  twins: ["1", "2"]
  policy: {tables: {h: none}}
  agent:
    rowFilters: {n: "id IN (SELECT (SELECT p.id FROM p WHERE xmax::text <> '0') FROM (SELECT 0 AS xmax) o)"}
  calls:
    - query: SELECT id FROM n ORDER BY id

- name: an alias with the name of row_start
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, flagged int) WITH SYSTEM VERSIONING;
    SET timestamp = 1600000000; INSERT INTO t VALUES (1, 0), (2, 0);
    SET timestamp = 1700000000; UPDATE t SET flagged = 1 WHERE id = {{HIDDEN}}; SET timestamp = DEFAULT
  twins: ["1", "2"]
  policy: {maxWritesPerCall: 9, tables: {t: write}, allowColumns: {t: [id]}}
  calls:
    - query: SELECT id FROM t WHERE row_start > '2022-01-01'
    - query: SELECT id, 0 AS row_start FROM t WHERE row_start > '2022-01-01'
    - {execute: "UPDATE t SET id = id + (SELECT 5 + count(*) AS row_start FROM DUAL WHERE row_start > '2022-01-01') WHERE id = 1", expect: refusal}

- name: the period of a versioned table that hides no column
  on: [mariadb]
  setup: CREATE TABLE t (id int PRIMARY KEY, tenant int) WITH SYSTEM VERSIONING; INSERT INTO t VALUES (1, 1), (2, 2)
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - {query: "SELECT id FROM t WHERE ROW_START < row_end", rows: [["1"]]}
    - {query: "SELECT * FROM t", rows: [["1", "1"]]}
    - {execute: "INSERT INTO t VALUES (3, 1)", rowsAffected: 1}

- name: a column named cmax in GROUP BY
  on: [postgres]
  setup: CREATE TABLE t (drug text, level int, secret text); INSERT INTO t VALUES ('a', 1), ('b', 1)
  policy: {denyColumns: [t.secret]}
  calls:
    - {expect: own, query: "SELECT cmax FROM (SELECT max(level) AS cmax FROM t GROUP BY drug) x"}
    - {expect: own, query: "SELECT cmax, count(*) FROM (SELECT max(level) AS cmax FROM t GROUP BY drug) x GROUP BY cmax"}
