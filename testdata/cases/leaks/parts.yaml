# What a write meets in one part of a table, and tests of a foreign key that must find the row that the database does.

- name: an error names the partition
  on: [postgres]
  setup: |
    CREATE TABLE e (id int, ward text, a int NOT NULL, b int) PARTITION BY LIST (ward);
    CREATE TABLE e_x PARTITION OF e (b NOT NULL) FOR VALUES IN ('x');
    CREATE TABLE e_y PARTITION OF e FOR VALUES IN ('y');
    INSERT INTO e VALUES (1, '{{HIDDEN}}', 1, 1)
  twins: [x, y]
  policy: {tables: {e: write}, denyColumns: [e.ward]}
  calls:
    - execute: UPDATE e SET a = NULL WHERE id = 1
    - execute: UPDATE e SET b = NULL WHERE id = 1

- name: keys of a partition that a hidden column chose
  on: [postgres]
  setup: |
    CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1);
    CREATE TABLE e (id int, ward text, u_id int) PARTITION BY LIST (ward);
    CREATE TABLE e_x PARTITION OF e (FOREIGN KEY (u_id) REFERENCES u) FOR VALUES IN ('x');
    CREATE TABLE e_y PARTITION OF e FOR VALUES IN ('y');
    INSERT INTO e VALUES (1, '{{HIDDEN}}', 1);
    CREATE TABLE g (id int, ward text, n int) PARTITION BY LIST (ward);
    CREATE TABLE g_x PARTITION OF g (PRIMARY KEY (id)) FOR VALUES IN ('x');
    CREATE TABLE g_y PARTITION OF g FOR VALUES IN ('y');
    INSERT INTO g VALUES (1, '{{HIDDEN}}', 1), (1, translate('{{HIDDEN}}', 'xy', 'yx'), 2);
    CREATE TABLE k (id int REFERENCES g_x); INSERT INTO k VALUES (1)
  twins: [x, y]
  policy: {tables: {u: write, g: write}, denyColumns: [e.ward, g.ward]}
  calls:
    - execute: DELETE FROM u WHERE id = 1
    - execute: DELETE FROM g WHERE n = 1

- name: a key to a hidden column of a child
  on: [postgres]
  setup: |
    CREATE TABLE p (id int); CREATE TABLE ch (login text UNIQUE) INHERITS (p);
    INSERT INTO ch VALUES ({{HIDDEN}}, 'ann'), (3 - {{HIDDEN}}, 'bob');
    CREATE TABLE posts (author text REFERENCES ch (login)); INSERT INTO posts VALUES ('ann')
  twins: ["1", "2"]
  policy: {tables: {p: write}, denyColumns: [ch.login]}
  calls:
    - execute: DELETE FROM p WHERE id = 1

- name: a moved row that a hidden column refers to
  on: [postgres]
  setup: |
    CREATE TABLE g (y int, id int) PARTITION BY LIST (y);
    CREATE TABLE g1 PARTITION OF g (PRIMARY KEY (id)) FOR VALUES IN (1);
    CREATE TABLE g2 PARTITION OF g FOR VALUES IN (2);
    CREATE TABLE k (n int, g_id int REFERENCES g1 (id));
    INSERT INTO g VALUES (1, 1), (1, 2); INSERT INTO k VALUES (1, {{HIDDEN}})
  twins: ["1", "2"]
  policy: {tables: {g: write}, denyColumns: [k.g_id]}
  calls:
    - execute: UPDATE g SET y = 2 WHERE id = 1

- name: a primary key in another order
  on: [sqlite]
  setup: |
    CREATE TABLE c (a int, b int, tenant int, PRIMARY KEY (b, a)); INSERT INTO c VALUES (1, 7, 1), ({{HIDDEN}}, 1, 2);
    CREATE TABLE t (x int, y int, FOREIGN KEY (x, y) REFERENCES c)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: INSERT INTO t (x, y) VALUES (1, 7)
    - {execute: "INSERT INTO t (x, y) VALUES (7, 1)", rowsAffected: 1}

- name: a child that refers to its parent
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES ({{HIDDEN}}, 2);
    CREATE TABLE ch (boss int REFERENCES p) INHERITS (p)
  twins: ["7", "8"]
  policy: {tables: {p: write}, rowFilters: {p: tenant = 1}}
  calls:
    - execute: INSERT INTO ch (id, tenant, boss) VALUES (7, 1, 7)

- name: two keys from one column to one table
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, code int UNIQUE, tenant int); INSERT INTO c VALUES (7, 1, 1), (2, {{HIDDEN}}, 2), (1, 9, 1), (11, 6, 1), ({{HIDDEN}} - 1 + 100 * ({{HIDDEN}} - 7), 12, 2);
    CREATE TABLE t (id int, x int, FOREIGN KEY (x) REFERENCES c (id), FOREIGN KEY (x) REFERENCES c (code))
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: INSERT INTO t (id, x) VALUES (1, 7)
    - execute: INSERT INTO t (id, x) VALUES (1, 6)

- name: a key of another affinity
  on: [sqlite]
  setup: |
    CREATE TABLE c (id text PRIMARY KEY, tenant int); INSERT INTO c VALUES ('07', 1), ('{{HIDDEN}}', 2);
    CREATE TABLE t (x int REFERENCES c)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: INSERT INTO t (x) VALUES (7)

- name: a census that an old reference offsets
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, tenant int); INSERT INTO c VALUES (1, 1), (2, 2), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int PRIMARY KEY, a int, c_id int, FOREIGN KEY (c_id) REFERENCES c (id)); INSERT INTO t VALUES (1, 1, 2)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: UPDATE t SET a = 7, c_id = a WHERE id = 1

- name: a deferred key to its own table
  on: [sqlite, postgres]
  setup: |
    CREATE TABLE t (id int, tenant int, code int UNIQUE, boss int REFERENCES t (code) DEFERRABLE INITIALLY DEFERRED); INSERT INTO t VALUES (2, 2, {{HIDDEN}}, NULL)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: INSERT INTO t (id, tenant, boss) SELECT 1, 1, 7

- name: the order of a hidden column of a child
  on: [postgres]
  setup: |
    CREATE TABLE p (id int); CREATE TABLE ch (pay int) INHERITS (p);
    INSERT INTO ch VALUES (1, 50), (2, {{HIDDEN}}); CREATE INDEX by_pay ON ch (pay); CLUSTER ch USING by_pay
  twins: ["10", "90"]
  policy: {denyColumns: [ch.pay]}
  calls:
    - query: SELECT id FROM ch
    - query: SELECT id FROM p

- name: an index on a hidden column of a child
  on: [postgres]
  setup: |
    CREATE TABLE p (id int); CREATE TABLE ch (secret int, pad text) INHERITS (p);
    INSERT INTO ch SELECT n, n * {{HIDDEN}}, repeat('x', 900) FROM generate_series(1, 2000) n; CREATE INDEX by_secret ON ch (secret, id)
  analyze: [p, ch]
  twins: ["1", "-1"]
  policy: {denyColumns: [ch.secret]}
  lacks: [by_secret]
  calls:
    - query: SELECT id FROM p LIMIT 3
    - explain: SELECT id FROM p WHERE id = 3
    - {query: SELECT * FROM p WHERE id = 3, expect: own}
    - {query: EXPLAIN ANALYZE SELECT id FROM p, expect: refusal}

- name: a move into a partition that a hidden column splits
  on: [postgres]
  setup: |
    CREATE TABLE e (id int, y int, ward int) PARTITION BY LIST (y);
    CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1);
    CREATE TABLE e2 PARTITION OF e FOR VALUES IN (2) PARTITION BY LIST (ward);
    CREATE TABLE e27 PARTITION OF e2 FOR VALUES IN (7);
    INSERT INTO e VALUES (1, 1, {{HIDDEN}})
  twins: ["7", "8"]
  policy: {tables: {e: write}, denyColumns: [e.ward]}
  calls:
    - execute: UPDATE e SET y = 2 WHERE id = 1

- name: an index that one partition has
  on: [postgres]
  setup: |
    CREATE TABLE e (id int, ward int, note text, memo text) PARTITION BY LIST (ward);
    CREATE TABLE e7 PARTITION OF e FOR VALUES IN (7);
    CREATE TABLE e8 PARTITION OF e FOR VALUES IN (8);
    CREATE INDEX ON e7 (note); CREATE INDEX ON e (memo);
    INSERT INTO e VALUES (1, {{HIDDEN}})
  twins: ["7", "8"]
  policy: {tables: {e: write}, denyColumns: [e.ward]}
  calls:
    - execute: UPDATE e SET note = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 200) n) WHERE id = 1
    - {execute: UPDATE e SET memo = 'x' WHERE id = 1, rowsAffected: 1}

- name: defaults that a cascade sets
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, tenant int); INSERT INTO c VALUES (1, 1), (2, 1), (3, 1), ({{HIDDEN}}, 2);
    CREATE TABLE o (id int PRIMARY KEY); INSERT INTO o VALUES (2), (7);
    CREATE TABLE q (id int PRIMARY KEY); INSERT INTO q VALUES (3);
    CREATE TABLE t (c_id int DEFAULT 7 REFERENCES c (id) ON UPDATE SET DEFAULT); INSERT INTO t VALUES (1);
    CREATE TABLE u (x int DEFAULT 7 REFERENCES o (id) ON DELETE SET DEFAULT REFERENCES c (id)); INSERT INTO u VALUES (2);
    CREATE TABLE v (x int REFERENCES q (id) ON DELETE SET NULL REFERENCES c (id)); INSERT INTO v (x) VALUES (3)
  twins: ["7", "8"]
  policy: {tables: {c: write, o: write, q: write, t: write, u: write, v: write}, maxWritesPerCall: 9, rowFilters: {c: tenant = 1}}
  calls:
    - execute: UPDATE c SET id = 4 WHERE id = 1
    - execute: DELETE FROM o WHERE id = 2
    - {execute: DELETE FROM q WHERE id = 3, rowsAffected: 1}

- name: an upsert sets what a generated key is made of
  setup: |
    CREATE TABLE h (id int PRIMARY KEY); INSERT INTO h VALUES ({{HIDDEN}});
    CREATE TABLE t (id int PRIMARY KEY, a int, g int GENERATED ALWAYS AS (a + 0) STORED, FOREIGN KEY (g) REFERENCES h (id));
    INSERT INTO t (id) VALUES (1)
  twins: ["7", "8"]
  policy: {tables: {t: write, h: none}}
  calls:
    - {on: [postgres, sqlite], execute: INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 7}
    - {on: [mysql, mariadb], execute: INSERT INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE a = 7}

- name: a hidden JSON key as a subscript
  on: [postgres]
  setup: CREATE TABLE t (id int, doc jsonb)
  policy: {tables: {t: write}, denyColumns: [t.doc->is_admin]}
  calls:
    - {execute: "INSERT INTO t (id, doc['is_admin']) VALUES (2, 'true')", expect: refusal}

- name: partitions at two levels
  on: [postgres]
  setup: |
    CREATE TABLE e (id int, y int, ward text) PARTITION BY LIST (y);
    CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1);
    CREATE TABLE e2 PARTITION OF e FOR VALUES IN (2) PARTITION BY LIST (ward);
    CREATE TABLE e2x PARTITION OF e2 FOR VALUES IN ('x');
    CREATE TABLE e3 PARTITION OF e (ward NOT NULL) FOR VALUES IN (3);
    INSERT INTO e VALUES (1, 1, {{HIDDEN}})
  twins: ["'x'", "NULL"]
  policy: {tables: {e: write}, denyColumns: [e.ward]}
  calls:
    - execute: UPDATE e SET y = 2 WHERE id = 1
    - execute: UPDATE e SET y = 3 WHERE id = 1

- name: a grant on another parent
  on: [postgres]
  setup: |
    CREATE TABLE contacts (id int, phone text); CREATE TABLE staff (id int, phone text);
    CREATE TABLE managers () INHERITS (contacts, staff); INSERT INTO managers VALUES (1, 'a')
  policy: {tables: {contacts: write, staff: write}, writes: {staff: {verbs: [insert]}}}
  calls:
    - {execute: DELETE FROM managers WHERE id = 1, expect: refusal}
    - {execute: DELETE FROM contacts WHERE id = 1, expect: refusal}

- name: a table that is partitioned by system time
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int, secret int) WITH SYSTEM VERSIONING PARTITION BY SYSTEM_TIME (PARTITION past HISTORY, PARTITION present CURRENT);
    INSERT INTO t VALUES (1, {{HIDDEN}})
  twins: ["1", "2"]
  policy: {tables: {t: write}, denyColumns: [t.secret]}
  calls:
    - {execute: "UPDATE t SET id = 2 WHERE id = 1", rowsAffected: 1}

- name: a column generated from the partition
  on: [postgres]
  setup: |
    CREATE TABLE staff (id int, salary int, part oid GENERATED ALWAYS AS (tableoid) STORED) PARTITION BY RANGE (salary);
    CREATE TABLE s1 PARTITION OF staff FOR VALUES FROM (0) TO (30); CREATE TABLE s2 PARTITION OF staff FOR VALUES FROM (30) TO (100);
    INSERT INTO staff VALUES (1, 50), (2, {{HIDDEN}})
  twins: ["10", "90"]
  policy: {denyColumns: [staff.salary]}
  calls: [{query: SELECT count(DISTINCT part) FROM staff}]
