# What a narrow account cannot see of the schema still exists.

- name: "narrow account: JSON that only its check marks"
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, doc json, note text COMMENT 'CHECK (') COLLATE utf8mb4_bin;
    INSERT INTO t VALUES (1, '{"a":1,"ssn":"{{HIDDEN}}"}', 'n')
  grants: GRANT SELECT ON t TO {{ACCOUNT}}
  twins: &words [aardvark, zebra]
  policy: {denyColumns: ["*.*->ssn"]}
  calls:
    - {query: SELECT doc FROM t, holds: '"a'}
    - {query: SELECT note FROM t, rows: [[n]]}

- name: "narrow account: JSON under a column grant"
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, doc json) COLLATE utf8mb4_bin; INSERT INTO t VALUES (1, '{"a":1,"ssn":"{{HIDDEN}}"}')
  grants: GRANT SELECT (id, doc) ON t TO {{ACCOUNT}}
  twins: *words
  policy: {denyColumns: ["*.*->ssn"]}
  calls: [{query: SELECT doc FROM t, holds: '"a'}]

- name: "narrow account: a check that ties"
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, spent int, owed int CHECK (owed <= credit), credit int, note text COMPRESSED, CHECK (spent <= credit));
    INSERT INTO t VALUES (1, 0, 0, {{HIDDEN}}, '')
  grants: GRANT SELECT, UPDATE (spent, owed, note) ON t TO {{ACCOUNT}}
  twins: &numbers ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.credit]}
  calls:
    - {execute: UPDATE t SET spent = 50 WHERE id = 1, expect: refusal}
    - {execute: UPDATE t SET owed = 50 WHERE id = 1, expect: refusal}
    - {execute: UPDATE t SET note = 'n' WHERE id = 1, rowsAffected: 1}

- name: "narrow account: what is derived from a column with no grant"
  on: [mariadb, mysql]
  setup: &derived |
    CREATE TABLE t (id int PRIMARY KEY, dept int, spent int, credit int, half int AS (credit DIV 2), next int AS (id + 1),
      KEY k (dept, credit), CHECK (spent <= credit));
    INSERT INTO t (id, dept, spent, credit) VALUES (1, 1, 0, 50), (2, 1, 0, {{HIDDEN}});
    CREATE VIEW v AS SELECT id, credit AS c FROM t; CREATE VIEW halves AS SELECT half FROM t;
    CREATE VIEW ids AS SELECT id FROM t WHERE dept = 1
  grants: &columns |
    GRANT SELECT (id, dept, spent, half, next), UPDATE (spent) ON t TO {{ACCOUNT}};
    GRANT SELECT, SHOW VIEW ON v TO {{ACCOUNT}}; GRANT SELECT, SHOW VIEW ON halves TO {{ACCOUNT}}; GRANT SELECT, SHOW VIEW ON ids TO {{ACCOUNT}}
  twins: *numbers
  policy: {tables: {t: write}, denyColumns: ["*.credit"]}
  calls: &derivedCalls
    - {query: SELECT * FROM v ORDER BY id, expect: refusal}
    - {query: SELECT * FROM halves, expect: refusal}
    - {query: "SELECT id, half FROM t ORDER BY id", expect: refusal}
    - {query: SELECT id FROM t WHERE dept = 1, rows: [["1"], ["2"]]}
    - {query: SELECT next FROM t WHERE id = 1, rows: [["2"]]}
    - {query: SELECT id FROM ids, rows: [["1"], ["2"]]}
    - {execute: UPDATE t SET spent = 50 WHERE id = 2, expect: refusal}

- name: "narrow account: only an agent's policy denies the column"
  on: [mariadb, mysql]
  setup: *derived
  grants: *columns
  twins: *numbers
  policy: {tables: {t: write}}
  agent: {tables: {t: write}, denyColumns: ["*.credit"]}
  calls: *derivedCalls

- name: "narrow account: a privilege on the table that shows no column"
  on: [mariadb, mysql]
  setup: *derived
  grants: GRANT SELECT (id, dept, spent, half), UPDATE (spent), DELETE ON t TO {{ACCOUNT}}
  twins: *numbers
  policy: {tables: {t: write}, denyColumns: ["*.credit"]}
  calls:
    - {query: SELECT half FROM t, expect: refusal}
    - {query: SELECT id FROM t WHERE dept = 1, rows: [["1"], ["2"]]}
    - {execute: UPDATE t SET spent = 50 WHERE id = 2, expect: refusal}

- name: "narrow account: a policy that hides nothing"
  on: [mariadb, mysql]
  setup: *derived
  grants: *columns
  twins: ["10"]
  policy: {tables: {t: write}}
  calls:
    - {query: SELECT * FROM v ORDER BY id, expect: own}
    - {query: "SELECT id, half FROM t ORDER BY id", expect: own}
    - {execute: UPDATE t SET spent = 5 WHERE id = 2, rowsAffected: 1}

- name: "narrow account: column grants with REFERENCES"
  on: [mariadb, mysql]
  setup: *derived
  grants: GRANT SELECT (id, dept), UPDATE (spent, dept) ON t TO {{ACCOUNT}}; GRANT REFERENCES ON {{DATABASE}}.* TO {{ACCOUNT}}
  twins: *numbers
  policy: {tables: {t: write}, denyColumns: [t.credit]}
  calls:
    - {execute: UPDATE t SET spent = 50 WHERE id = 2, expect: refusal}
    - {execute: UPDATE t SET dept = 2 WHERE id = 2, rowsAffected: 1}

- name: "narrow account: keys and generated columns with no grant"
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (pay int PRIMARY KEY, id int); INSERT INTO t VALUES (50, 1), ({{HIDDEN}}, 2);
    CREATE TABLE parts (pay int, id int) PARTITION BY RANGE (pay) (PARTITION a VALUES LESS THAN (30), PARTITION b VALUES LESS THAN (99));
    INSERT INTO parts SELECT * FROM t ORDER BY id;
    CREATE TABLE chain (pay int, half int AS (pay DIV 2), quarter int AS (half DIV 2)); INSERT INTO chain (pay) VALUES ({{HIDDEN}})
  grants: GRANT SELECT (id) ON t TO {{ACCOUNT}}; GRANT SELECT (id) ON parts TO {{ACCOUNT}}; GRANT SELECT (quarter) ON chain TO {{ACCOUNT}}
  twins: *numbers
  policy: {denyColumns: ["*.pa*"]}
  calls:
    - {query: SELECT id FROM t, rows: [["1"], ["2"]]}
    - {query: SELECT id FROM parts, rows: [["1"], ["2"]]}
    - {query: SELECT quarter FROM chain, expect: refusal}

- name: "narrow account: a key that allowColumns leaves out"
  on: [mariadb, mysql]
  setup: CREATE TABLE t (pay int PRIMARY KEY, id int); INSERT INTO t VALUES (50, 1), ({{HIDDEN}}, 2)
  grants: GRANT SELECT (id) ON t TO {{ACCOUNT}}
  twins: *numbers
  policy: {allowColumns: {t: [id]}}
  calls: [{query: SELECT * FROM t, rows: [["1"], ["2"]]}]

- name: "narrow account: a foreign key that it cannot see"
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE p (id int, kind int, ten int, PRIMARY KEY (id, kind)); INSERT INTO p VALUES (1, 1, 1), (10, 1, 2), (90, 2, 1), ({{HIDDEN}}, 3, 2);
    CREATE TABLE c (id int PRIMARY KEY, parent int, kind int, FOREIGN KEY (parent, kind) REFERENCES p (id, kind)); INSERT INTO c VALUES (1, NULL, 3)
  grants: GRANT SELECT ON p TO {{ACCOUNT}}; GRANT SELECT (id, parent), UPDATE (parent) ON c TO {{ACCOUNT}}
  twins: *numbers
  policy: {tables: {c: write}, rowFilters: {p: ten = 1}}
  calls: [{execute: UPDATE c SET parent = 90 WHERE id = 1, expect: refusal}]

- name: "narrow account: a view's column with no grant"
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int, n int); INSERT INTO t VALUES (1, {{HIDDEN}});
    CREATE VIEW v AS SELECT id, n AS credit FROM t; CREATE VIEW w AS SELECT credit AS c FROM v
  grants: GRANT SELECT ON t TO {{ACCOUNT}}; GRANT SELECT (id), SHOW VIEW ON v TO {{ACCOUNT}}; GRANT SELECT, SHOW VIEW ON w TO {{ACCOUNT}}
  twins: *numbers
  policy: {denyColumns: ["*.credit"]}
  calls: [{query: SELECT c FROM w, expect: refusal}]

- name: "narrow account: a stored function with the name of a built-in one"
  on: [mariadb, mysql]
  setup: CREATE TABLE t (id int PRIMARY KEY, secret varchar(20)); INSERT INTO t VALUES (1, '{{HIDDEN}}')
  admin: |
    CREATE FUNCTION nvl (i int) RETURNS varchar(20) READS SQL DATA RETURN (SELECT secret FROM t WHERE id = i);
    /*!80000 CREATE VIEW u AS SELECT nvl(id) AS x FROM t */ /*M! CREATE VIEW u AS SELECT 1 AS x */;
    /*!80000 CREATE VIEW named AS SELECT a FROM (SELECT id FROM t) AS day (a) */ /*M! CREATE VIEW named AS SELECT 1 AS a */;
    CREATE VIEW listed AS WITH month (a) AS (SELECT abs(id) FROM t) SELECT a FROM month
  grants: GRANT SELECT, SHOW VIEW ON {{DATABASE}}.* TO {{ACCOUNT}}
  twins: *words
  policy: {denyColumns: [t.secret]}
  calls:
    - {on: [mysql], query: SELECT * FROM u, expect: refusal}
    - {query: SELECT a FROM named, rows: [["1"]]}
    - {query: SELECT a FROM listed, rows: [["1"]]}

- name: a preview of a row whose large key is given as text
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (uid bigint, grp int, body varchar(30), PRIMARY KEY (uid, grp));
    INSERT INTO t VALUES (9007199254740993, 1, 'mine'), (9007199254740992, 2, '{{HIDDEN}}')
  twins: *words
  lacks: *words
  policy:
    tables: {t: write}
    rowFilters: {t: "uid = 9007199254740993 OR grp IN (SELECT grp FROM t x WHERE x.uid = 9007199254740993)"}
    maxWritesPerCall: 5
  calls:
    - {preview: true, execute: "INSERT INTO t VALUES ('9007199254740993', 2, 'fresh')", holds: fresh}
    - {preview: true, execute: "INSERT INTO t VALUES ('9007199254740993', 2, 'fresh'), ('9007199254740993', 3, 'x')", holds: fresh}
    - {preview: true, execute: "INSERT INTO t VALUES (('9007199254740993'), 2, 'fresh'), (9007199254740993, '3', 'x')", holds: fresh}
    - {preview: true, execute: "INSERT INTO t SET uid = '9007199254740993', grp = 2, body = 'fresh'", holds: fresh}
    - {preview: true, execute: "INSERT INTO t VALUES ('9007199254740993', 2, 'fresh'), ('9007199254740993', 3, 'x') ON DUPLICATE KEY UPDATE body = 'y'"}

- name: "narrow account: a listed view that calls a function"
  on: [mariadb, mysql]
  setup: CREATE TABLE t (id int PRIMARY KEY, secret varchar(20)); INSERT INTO t VALUES (1, 'x')
  admin: CREATE FUNCTION twice (i int) RETURNS int DETERMINISTIC RETURN i * 2; CREATE VIEW v AS SELECT twice(id) AS x FROM t
  grants: GRANT SELECT ON t TO {{ACCOUNT}}; GRANT SELECT, SHOW VIEW ON v TO {{ACCOUNT}}
  policy: {denyColumns: [t.secret], tables: {v: read}}
  calls: [{query: SELECT * FROM v, rows: [["2"]]}]
