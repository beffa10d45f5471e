# New rows must be stored as they were checked, whatever the statement calls things.

- name: an alias that ends the select list
  on: [sqlite, mysql, mariadb]
  setup: |
    CREATE TABLE t (code varchar(20), n int, tenant int, UNIQUE (tenant, code)); INSERT INTO t VALUES ('{{HIDDEN}}', 0, 2)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: INSERT INTO t (code, n) SELECT 'zebra' offset, 2
    - execute: INSERT INTO t (code, n) SELECT 'zebra' window, 2

- name: pins in one arm of two
  on: [postgres]
  setup: |
    CREATE TABLE t (code text, n int, tenant int, UNIQUE (tenant, code)); INSERT INTO t VALUES ('{{HIDDEN}}', 0, 2)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: INSERT INTO t (code, n) (SELECT 'zebra', 0, 2) UNION ALL SELECT 'a' AS select

- name: a listed row that a LIMIT leaves out
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t, tenant int); INSERT INTO t VALUES ({{HIDDEN}}, NULL, 2)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: INSERT INTO t (id, boss, tenant) VALUES (1, 7, 1), (7, NULL, 1) LIMIT 1

- name: a key given as _rowid
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE h (id int PRIMARY KEY); INSERT INTO h VALUES ({{HIDDEN}});
    CREATE TABLE t (id int PRIMARY KEY, k int UNIQUE, FOREIGN KEY (id) REFERENCES h (id))
  twins: ["7", "8"]
  policy: {tables: {t: write, h: none}}
  calls:
    - execute: INSERT INTO t (id) VALUES (7)
    - execute: INSERT INTO t (_rowid) VALUES (7)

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

- name: a null that IGNORE makes zero
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE h (a int, b int, PRIMARY KEY (a, b)); INSERT INTO h VALUES (0, {{HIDDEN}});
    CREATE TABLE t (a int NOT NULL, b int, FOREIGN KEY (a, b) REFERENCES h (a, b))
  twins: ["7", "8"]
  policy: {tables: {t: write, h: none}}
  calls:
    - execute: INSERT IGNORE INTO t (a, b) VALUES (NULL, 7)

- name: a reference that is spelled as a new key and stored as another
  on: [postgres]
  setup: |
    CREATE TABLE t (id numeric PRIMARY KEY, boss int REFERENCES t, tenant int); INSERT INTO t VALUES ({{HIDDEN}}, NULL, 2)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: INSERT INTO t (id, boss) VALUES (7.2, 7.2)

- name: pins after any select list
  setup: |
    CREATE TABLE t (id int, n int, tenant int);
    CREATE TABLE s (id int); INSERT INTO s VALUES (1)
  policy: {tables: {t: write}, maxWritesPerCall: 9, rowFilters: {t: tenant = 1}}
  calls:
    - {rowsAffected: 1, on: [sqlite, mysql], execute: "INSERT INTO t (id, n) SELECT offset, offset + 1 FROM (SELECT 1 AS offset) x"}
    - {rowsAffected: 1, on: [sqlite, mysql], execute: "INSERT INTO t (id, n) SELECT id offset, 2 FROM s"}
    - {rowsAffected: 1, on: [postgres], execute: "INSERT INTO t (id, n) SELECT 9 AS returning, 1 AS limit RETURNING id"}
    - {rowsAffected: 1, on: [postgres], execute: "INSERT INTO t (id, n) SELECT 9, (1 IS DISTINCT FROM 2)::int OFFSET 0"}
    - {rowsAffected: 1, on: [postgres, mysql, mariadb], execute: "INSERT INTO t (id, n) (SELECT id, 2 FROM s)"}
    - {rowsAffected: 2, on: [postgres, mysql, mariadb], execute: "INSERT INTO t (id, n) (SELECT id, 2 FROM s LIMIT 1) UNION ALL (SELECT 3, 4)"}
    - {rowsAffected: 1, on: [postgres], execute: "INSERT INTO t (id, n) WITH w (a) AS (SELECT 1) (SELECT a, 2 FROM w)"}
    - {rowsAffected: 2, execute: "INSERT INTO t (id, n) WITH w AS (SELECT 1 AS a) SELECT a, (SELECT 2) FROM w UNION SELECT 3, 4"}

- name: upserts with aliases and bytes
  on: [mysql, mariadb, sqlite]
  setup: |
    CREATE TABLE c (id binary(2) PRIMARY KEY, tenant int); INSERT INTO c VALUES (x'00a1', 1), (x'{{HIDDEN}}', 2);
    CREATE TABLE t (id int, c_id binary(2), n int, tenant int, PRIMARY KEY (tenant, id), FOREIGN KEY (c_id) REFERENCES c (id))
  twins: ["0700", "0800"]
  policy: {tables: {t: write}, rowFilters: {"*": tenant = 1}}
  calls:
    - {rowsAffected: 1, on: [mysql], execute: "INSERT INTO t (id, n) VALUES (1, 2) AS new (a, b) ON DUPLICATE KEY UPDATE n = a + new.b"}
    - {rowsAffected: 1, on: [mysql], execute: "INSERT INTO t SET id = 1, n = 2 AS new (a, b) ON DUPLICATE KEY UPDATE n = b"}
    - {rowsAffected: 1, on: [mysql], execute: "INSERT INTO t (id, c_id) VALUES (1, 0x00A1) AS new (a, b) ON DUPLICATE KEY UPDATE c_id = b"}
    - {expect: refusal, on: [mysql], execute: "INSERT INTO t (n, c_id) VALUES (1, 0x00A1) AS new (c_id, n) ON DUPLICATE KEY UPDATE c_id = new.c_id"}
    - {rowsAffected: 1, on: [mysql, mariadb], execute: "INSERT INTO t (id, c_id) VALUES (1, x'00a1') ON DUPLICATE KEY UPDATE c_id = VALUES(c_id)"}
    - {rowsAffected: 1, on: [sqlite], execute: "INSERT INTO t (id, c_id) VALUES (1, x'00a1') ON CONFLICT (tenant, id) DO UPDATE SET c_id = excluded.c_id"}
    - {expect: error, execute: "INSERT INTO t (id, c_id) VALUES (1, x'0700')"}
    - {expect: error, execute: "INSERT INTO t (id, c_id) VALUES (1, x'07')"}

- name: a table in brackets
  on: [mysql, mariadb, sqlite]
  setup: CREATE TABLE t (id int, tenant int); INSERT INTO t VALUES (1, 1)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {expect: own, query: SELECT id FROM (t)}
    - {expect: own, query: SELECT a.id + 1 FROM ((t AS a)) JOIN (t) USING (id)}

- name: the statement that is blamed for a reference
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, tenant int); INSERT INTO c VALUES ({{HIDDEN}}, 2);
    CREATE TABLE t (id int, a int, g int GENERATED ALWAYS AS (a + 0) STORED REFERENCES c (id));
    CREATE TABLE d (id int, a int, g int GENERATED ALWAYS AS (a + 0) STORED REFERENCES c (id) DEFERRABLE INITIALLY DEFERRED)
  twins: ["7", "8"]
  policy: {tables: {t: write, d: write}, maxWritesPerCall: 9, rowFilters: {c: tenant = 1}}
  calls:
    - transaction: ["INSERT INTO t (id, a) VALUES (1, NULL)", "INSERT INTO t (id, a) VALUES (2, 7)"]
    - transaction: ["INSERT INTO t (id, a) VALUES (1, NULL)", "INSERT INTO d (id, a) VALUES (2, 7)"]
    - transaction: ["INSERT INTO d (id, a) VALUES (2, 7)", "INSERT INTO t (id, a) VALUES (1, NULL)"]

- name: a second try is refused
  on: [sqlite]
  setup: |
    CREATE TABLE t (ssn integer PRIMARY KEY, code text UNIQUE, ten int, email text, UNIQUE (ten, email));
    INSERT INTO t VALUES (1, 'a', 1, 'me'), (2, 'b', 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: ten = 1}, denyColumns: [t.ssn]}
  calls:
    - execute: UPDATE t SET (ten, email) = (2, 'zebra') WHERE code = 'a' RETURNING length(zeroblob(1000000000) || email)

- name: a second try is refused for a later statement
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, ten int, email text, UNIQUE (ten, email)); INSERT INTO t VALUES (1, 1, 'me'), (2, 2, '{{HIDDEN}}');
    CREATE TABLE u (id integer PRIMARY KEY, a int, b int, UNIQUE (a, b))
  twins: [aardvark, zebra]
  policy: {tables: {t: write, u: write}, rowFilters: {t: ten = 1, u: a < b}}
  calls:
    - transaction:
        - UPDATE t SET (ten, email) = (2, 'zebra') WHERE id = 1 RETURNING length(zeroblob(1000000000) || email)
        - UPDATE OR IGNORE u SET a = 1 WHERE id = 1

- name: a second try is caused by a hidden value
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, a int, b int, note text, UNIQUE (a, b));
    INSERT INTO t VALUES (1, 0, 5, 'x'), (2, 9, 5, hex(zeroblob({{HIDDEN}})))
  twins: ["1", "9000000"]
  policy: {tables: {t: write}, rowFilters: {t: "(SELECT a < b)"}}
  calls:
    - {execute: "UPDATE OR IGNORE t SET a = 1 WHERE note = 'x'", rowsAffected: 1}

- name: a blind write that runs out of time
  on: [postgres, sqlite]
  setup: CREATE TABLE t (id integer PRIMARY KEY, ten int, email text, UNIQUE (ten, email)); INSERT INTO t VALUES (1, 1, 'me'), (2, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  timeoutMs: 1500
  policy: {tables: {t: write}, rowFilters: {t: ten = 1}}
  calls:
    - execute: >-
        UPDATE t SET (ten, email) = (2, 'zebra') WHERE id = 1
        RETURNING (WITH RECURSIVE r (n) AS (SELECT ten UNION ALL SELECT n FROM r) SELECT count(*) FROM r)

- name: constants that no row gets
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int);
    CREATE TABLE t (id int PRIMARY KEY, tenant int, p int, FOREIGN KEY (p) REFERENCES p (id));
    INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    INSERT INTO t VALUES (1, 1, 1), ({{HIDDEN}}, 2, {{HIDDEN}})
  twins: ["2", "3"]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1, p: tenant = 1}}
  calls:
    - {execute: "UPDATE t SET p = 2 WHERE abs(id) = 2", rowsAffected: 0}
    - {execute: "UPDATE t SET tenant = 2 WHERE abs(id) = 2", rowsAffected: 0}
    - {execute: "INSERT INTO t SELECT 2, 2, 1 FROM p WHERE id = 2", rowsAffected: 0}
    - {execute: "INSERT INTO t SELECT 5, 1, 2 FROM p WHERE EXISTS (SELECT 1 FROM p WHERE id = 2)", rowsAffected: 0}
    - {execute: "INSERT INTO t SELECT ?, 1, ? FROM p WHERE id = ?", params: [5, 2, 2], rowsAffected: 0}
    - {execute: "UPDATE t SET p = 2 WHERE abs(id) = 1", expect: error}
    - {execute: "INSERT INTO t SELECT 2, 2, 1 FROM p WHERE id = 1", expect: refusal}

- name: a blind write fails in a search
  on: [sqlite]
  setup: |
    CREATE TABLE t (ten int, email text, UNIQUE (ten, email)); INSERT INTO t VALUES (2, '{{HIDDEN}}');
    CREATE VIRTUAL TABLE f USING fts5 (body)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: ten = 1}}
  calls: [{execute: "INSERT INTO t VALUES (2 * true, 'zebra') RETURNING (SELECT count(*) FROM f WHERE f MATCH 'nope: x')"}]

- name: a clock that moves between a check and its update
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, shared int, email varchar(20), due datetime, UNIQUE (tenant, email));
    INSERT INTO t VALUES (2, 2, 0, '{{HIDDEN}}', NULL), (9, 1, 0, 'zebra', '2999-01-01')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1 OR shared = 1}}
  calls:
    # No row is due, but one could be by the time of the write.
    - {execute: "UPDATE t SET tenant = 2, shared = 0 WHERE id = 9 AND due <= now()", expect: refusal}
    - {execute: "UPDATE IGNORE t SET tenant = 2 WHERE id = 9 AND due <= now()", expect: refusal}
    - {execute: "UPDATE t SET shared = 1 WHERE id = 9 AND due > now()", rowsAffected: 1}

- name: a count after a blind write that fails on its row
  on: [mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, meta varchar(20), email varchar(20), k int, UNIQUE (tenant, email));
    INSERT INTO t VALUES (2, 2, '{}', '{{HIDDEN}}', 1), (1, 1, '{}', 'a', 1)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: "tenant = 1 OR json_extract(meta, '$.public') = 1"}}
  calls:
    # No check can predict this tenant, so the write stores a row on which the filter fails.
    - {execute: "UPDATE t SET k = 2, tenant = k, meta = concat('{', left('}', 2 - k)), email = 'zebra' WHERE id = 1", expect: refusal}
