# Values that a check before a write compared otherwise than the column or the key does.

- name: predicted enum that the filter compares by its number
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (level enum('public', 'staff', 'secret'), name varchar(20), n int, PRIMARY KEY (level, name));
    INSERT INTO t VALUES ('secret', '{{HIDDEN}}', 0), ('public', 'zebra', 0)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: level <= 2}}
  calls:
    - {execute: "INSERT INTO t VALUES ('secret', 'zebra', 1)", expect: refusal}
    - {execute: "UPDATE t SET level = 'secret' WHERE name = 'zebra'", expect: refusal}
    - {execute: "INSERT INTO t VALUES ('secret', 'new', 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}
    - {execute: "INSERT INTO t VALUES ('staff', 'new', 1)", rowsAffected: 1}

- name: predicted enum that an update leaves as it is
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, level enum('public', 'staff'), ten int, name varchar(20), UNIQUE (level, ten, name));
    INSERT INTO t VALUES (1, 'staff', 1, 'zebra'), (2, 'staff', 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: level < 2 OR ten = 1}}
  calls:
    - {execute: "UPDATE t SET ten = 2 WHERE id = 1", expect: refusal}

- name: predicted set and padded number
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE s (tags set('a', 'b') PRIMARY KEY, n int);
    CREATE TABLE z (code int(4) zerofill PRIMARY KEY, n int)
  policy: {tables: {s: write, z: write}, rowFilters: {s: tags <> 2, z: "code NOT LIKE '00%'"}}
  calls:
    - {execute: "INSERT INTO s VALUES ('b', 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}
    - {execute: "INSERT INTO z VALUES (7, 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}

- name: predicted enum that the filter compares by its label
  on: [mysql, mariadb]
  setup: CREATE TABLE t (level enum('public', 'staff', 'secret'), name varchar(20), n int, PRIMARY KEY (level, name))
  policy: {tables: {t: write}, rowFilters: {t: "level IN ('public', 'staff')"}}
  calls:
    - {execute: "INSERT INTO t VALUES ('staff', 'new', 1) ON DUPLICATE KEY UPDATE n = 2", rowsAffected: 1}
    - {execute: "INSERT INTO t VALUES ('secret', 'new', 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}

- name: predicted uuid in another spelling
  on: [mariadb]
  setup: |
    CREATE TABLE t (org uuid, name varchar(20), n int, PRIMARY KEY (org, name));
    INSERT INTO t VALUES ('123e4567-e89b-12d3-a456-426655440000', '{{HIDDEN}}', 0)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: "org <> '123e4567-e89b-12d3-a456-426655440000'"}}
  calls:
    - {execute: "INSERT INTO t VALUES ('123e4567e89b12d3a456426655440000', 'zebra', 1)", expect: refusal}
    - {execute: "INSERT INTO t VALUES ('123e4567e89b12d3a456426655440000', 'new', 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}
    - {execute: "INSERT INTO t VALUES ('1-23e4567e89b12d3a456426655440000', 'new', 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}
    - {execute: "INSERT INTO t VALUES (?, 'new', 1) ON DUPLICATE KEY UPDATE n = 2", params: [223e4567-e89b-12d3-a456-426655440000], rowsAffected: 1}

- name: predicted date beside a bound that is taken for a number
  on: [sqlite]
  setup: |
    CREATE TABLE t (day date, name text, n int, PRIMARY KEY (day, name)); INSERT INTO t VALUES ('2020-01-01', '{{HIDDEN}}', 0);
    CREATE TABLE u (day date, org uuid, n int, PRIMARY KEY (day, org))
  twins: [aardvark, zebra]
  policy: {tables: {t: write, u: write}, rowFilters: {t: "day < '2021'", u: "day < '2021-01-01' AND org = 'acme'"}}
  calls:
    - {execute: "INSERT INTO t VALUES ('2020-01-01', 'zebra', 1)", expect: refusal}
    - {execute: "INSERT INTO t VALUES ('2020-01-01', 'zebra', 1) ON CONFLICT DO NOTHING", expect: refusal}
    - {execute: "INSERT INTO u (day, n) VALUES ('2020-01-01', 1) ON CONFLICT (day, org) DO UPDATE SET n = 2", rowsAffected: 1}

- name: predicted key from char to varchar
  on: [postgres]
  setup: |
    CREATE TABLE p (code varchar(20) PRIMARY KEY, ten int); INSERT INTO p VALUES ('zebra ', 1), ('mine', 1), ('{{HIDDEN}}', 2);
    CREATE TABLE c (id int, code char(20) REFERENCES p)
  twins: [aardvark, zebra]
  policy: {tables: {c: write}, rowFilters: {p: ten = 1}}
  calls:
    - {execute: "INSERT INTO c VALUES (1, 'zebra')", expect: error}
    - {execute: "INSERT INTO c VALUES (1, lower('zebra'))", expect: error}
    - {execute: "INSERT INTO c VALUES (1, 'mine')", rowsAffected: 1}

- name: predicted keys that convert their value
  on: [postgres]
  setup: |
    CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN feeling AS int;
    CREATE TABLE p (code char(5) UNIQUE, size real UNIQUE, m mood UNIQUE, f bigint UNIQUE, ten int); INSERT INTO p VALUES ('ab', 16777216, 'glad', 1, 1);
    CREATE TABLE c (code text REFERENCES p (code), size int REFERENCES p (size), m mood REFERENCES p (m), f feeling REFERENCES p (f))
  policy: {tables: {c: write}, rowFilters: {p: ten = 1}}
  calls:
    - {execute: "INSERT INTO c (code) VALUES ('ab   ')", rowsAffected: 1}
    - {execute: "INSERT INTO c (size, m, f) VALUES (16777217, 'glad', 1)", rowsAffected: 1}

- name: predicted key between two lists of labels
  on: [mariadb]
  setup: |
    CREATE TABLE p (k enum('a', 'b') PRIMARY KEY, ten int); INSERT INTO p VALUES ('a', 1), ('b', 2);
    CREATE TABLE c (k enum('b', 'a'), FOREIGN KEY (k) REFERENCES p (k)); CREATE TABLE d (k enum('a', 'b'), FOREIGN KEY (k) REFERENCES p (k))
  policy: {tables: {c: write, d: write}, rowFilters: {p: ten = 1}}
  calls:
    - {execute: "INSERT INTO c VALUES ('a')", expect: refusal}
    - {execute: "INSERT INTO d VALUES ('a')", rowsAffected: 1}

- name: predicted key with a period
  on: [postgres]
  setup: |
    CREATE TABLE p (id int4range, valid int4range, ten int); INSERT INTO p VALUES ('[1,2)', '[0,10)', 1), ('[1,2)', '[10,20)', 1), ('[1,2)', '[{{HIDDEN}},40)', 2);
    CREATE TABLE c (id int4range, valid int4range);
    DO $$ BEGIN
      EXECUTE 'ALTER TABLE p ADD PRIMARY KEY (id, valid WITHOUT OVERLAPS)';
      EXECUTE 'ALTER TABLE c ADD FOREIGN KEY (id, PERIOD valid) REFERENCES p';
    EXCEPTION WHEN syntax_error THEN -- older servers have no such key
    END $$
  twins: ["20", "30"]
  policy: {tables: {c: write}, rowFilters: {p: ten = 1}}
  calls:
    - {execute: "INSERT INTO c VALUES ('[1,2)', '[5,15)')", rowsAffected: 1}
    - execute: INSERT INTO c VALUES ('[1,2)', '[15,25)')

- name: predicted key that SQLite calls a mismatch
  on: [sqlite]
  setup: |
    CREATE TABLE p (id int, ten int); CREATE TABLE q (id int PRIMARY KEY, ten int);
    CREATE TABLE c (id int, p int REFERENCES p); CREATE TABLE d (a int, b int, FOREIGN KEY (a, b) REFERENCES q); CREATE TABLE e (a int REFERENCES q (nope))
  policy: {tables: {c: write, d: write, e: write}, rowFilters: {p: ten = 1, q: ten = 1}}
  calls:
    - {execute: "INSERT INTO c VALUES (1, 1)", holds: SQLITE_ERROR}
    - {execute: "INSERT INTO d VALUES (1, 1)", holds: SQLITE_ERROR}
    - {execute: "INSERT INTO e VALUES (1)", holds: SQLITE_ERROR}

- name: a filter that names a collation
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (tenant varchar(10) COLLATE utf8mb4_general_ci, name varchar(20), PRIMARY KEY (tenant, name));
    INSERT INTO t VALUES ('acme', 'old'), ('other', '{{HIDDEN}}'), ('ACME', 'x{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: "tenant = 'acme' COLLATE utf8mb4_bin"}, maxWritesPerCall: 2}
  calls:
    - {execute: "INSERT INTO t VALUES ('other', 'zebra')", expect: refusal}
    - {execute: "INSERT INTO t VALUES ('ACME', 'xzebra')", expect: refusal}
    - {execute: "INSERT IGNORE INTO t VALUES ('other', 'zebra')", expect: refusal}
    - {execute: "UPDATE t SET tenant = 'other', name = 'zebra' WHERE name = 'old'", expect: refusal}
    - {execute: "UPDATE t SET tenant = 'acme', name = 'older' WHERE name = 'old'", rowsAffected: 1}
    - {execute: "INSERT INTO t VALUES ('acme', 'new'), ('acme', 'newer')", rowsAffected: 2}
    - {execute: "INSERT IGNORE INTO t VALUES ('acme', 'old'), ('acme', 'new')", rowsAffected: 1}

- name: a filter that names its column's own collation
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (tenant varchar(10) COLLATE utf8mb4_general_ci PRIMARY KEY, n int);
    CREATE TABLE m (tenant varchar(10) COLLATE utf8mb4_unicode_ci); INSERT INTO m VALUES ('acme')
  policy: {tables: {t: write}, rowFilters: {t: tenant IN (SELECT m.tenant COLLATE utf8mb4_general_ci FROM m)}}
  calls:
    - {execute: "INSERT IGNORE INTO t VALUES ('other', 1)", expect: refusal}
    - {execute: "INSERT IGNORE INTO t VALUES ('acme', 1)", rowsAffected: 1}

- name: a filter that names a collation, on a column in no key
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant varchar(10) COLLATE utf8mb4_general_ci); INSERT INTO t VALUES (1, 'acme');
    CREATE TABLE keyless (id int, tenant varchar(10) COLLATE utf8mb4_general_ci)
  policy: {tables: {t: write, keyless: write}, rowFilters: {"*": "tenant = 'acme' COLLATE utf8mb4_bin"}}
  calls:
    - {execute: "INSERT INTO t VALUES (2, 'ACME')", expect: refusal}
    - {execute: "INSERT IGNORE INTO t VALUES (2, 'ACME')", expect: refusal}
    - {execute: "INSERT INTO keyless VALUES (2, 'ACME') ON DUPLICATE KEY UPDATE id = 3", expect: refusal}
    - {execute: "UPDATE t SET tenant = 'ACME' WHERE id = 1", expect: refusal}
    - {execute: "INSERT INTO t VALUES (2, 'acme')", rowsAffected: 1}

- name: an upsert under a filter that looks up finer text
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE members (login varchar(20) COLLATE utf8mb4_bin); INSERT INTO members VALUES ('jose');
    CREATE TABLE notes (owner varchar(20) COLLATE utf8mb4_general_ci, k int, body varchar(20), PRIMARY KEY (owner, k))
  policy: {maxWritesPerCall: 9, tables: {notes: write}, rowFilters: {notes: owner IN (SELECT login FROM members)}}
  calls:
    - {execute: "INSERT INTO notes VALUES ('JOSE', 1, 'a')", expect: refusal}
    - {execute: "INSERT INTO notes VALUES ('JOSE', 1, 'a') ON DUPLICATE KEY UPDATE body = 'b'", then: SELECT count(*) FROM notes, expect: refusal}

- name: a new row under a filter that looks up coarser text
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE blocked (login varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci); INSERT INTO blocked VALUES ('eve');
    CREATE TABLE notes (owner varchar(20) CHARACTER SET ascii COLLATE ascii_bin, k int, PRIMARY KEY (owner, k)); INSERT INTO notes VALUES ('Eve', {{HIDDEN}})
  twins: ["1", "2"]
  policy: {maxWritesPerCall: 9, tables: {notes: write}, rowFilters: {notes: owner NOT IN (SELECT login FROM blocked)}}
  calls:
    - {query: "SELECT count(*) FROM notes", rows: [["0"]]}
    - {execute: "INSERT INTO notes VALUES ('Eve', 1)"}

- name: a filter that compares two collations
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE notes (id int PRIMARY KEY, a varchar(20) COLLATE utf8mb4_general_ci, b varchar(20) COLLATE utf8mb4_bin)
  policy: {maxWritesPerCall: 9, tables: {notes: write}, rowFilters: {notes: a <> b}}
  calls:
    - {execute: "INSERT INTO notes VALUES (1, 'x', 'y')", rowsAffected: 1}

- name: an upsert that asks the counter by another zero
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (500, 0)
  policy: {tables: {t: write}, rowFilters: {t: id < 100}}
  calls:
    - {execute: "INSERT INTO t VALUES (0, 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}
    - {execute: "INSERT INTO t VALUES ('00', 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}
    - {execute: "INSERT INTO t VALUES ('-0', 1) ON DUPLICATE KEY UPDATE n = 2", expect: refusal}
    - {execute: "INSERT INTO t VALUES (?, 1) ON DUPLICATE KEY UPDATE n = 2", params: [false], expect: refusal}

- name: an insert under a filter that looks up another character set
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE members (login varchar(20) CHARACTER SET utf8mb4); INSERT INTO members VALUES ('ann');
    CREATE TABLE notes (id int PRIMARY KEY, owner varchar(20) CHARACTER SET latin1); INSERT INTO notes VALUES (1, 'ann')
  policy: {tables: {notes: write}, rowFilters: {notes: owner IN (SELECT login FROM members)}}
  calls:
    - {query: SELECT id FROM notes, rows: [["1"]]}
    - {execute: "INSERT INTO notes VALUES (2, 'ann')", rowsAffected: 1}

- name: a table function's text passes for an outer integer key
  on: [mysql]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE n (i int PRIMARY KEY); INSERT INTO n VALUES (1), (2), (3), (4), (5), (6), (7), (8);
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, parent int, qty int, FOREIGN KEY (parent) REFERENCES p (id))
  twins: ["20", "30"]
  policy: {maxWritesPerCall: 99, tables: {c: write}, rowFilters: {p: tenant = 1}}
  calls:
    - execute: INSERT INTO c (parent, qty) SELECT x.a, n.i FROM n, LATERAL (SELECT i AS a FROM JSON_TABLE('["1.99e1"]', '$[*]' COLUMNS (i varchar(9) PATH '$')) j) x
    - execute: INSERT INTO c (parent, qty) VALUES (1, 1)
      then: SELECT id FROM c

- name: one row of VALUES that a set function makes several
  on: [postgres]
  setup: |
    CREATE TABLE t (id serial PRIMARY KEY, tenant int, email text, UNIQUE (tenant, email)); INSERT INTO t (tenant, email) VALUES (2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {maxWritesPerCall: 99, tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: INSERT INTO t (tenant, email) VALUES (1 + (gen_random_uuid() < '80000000000000000000000000000000')::int, unnest(ARRAY['zebra', 'a']))
      holds: counter
    - execute: INSERT INTO t (tenant, email) VALUES (1 + (gen_random_uuid() < '80000000000000000000000000000000')::int, (ARRAY['zebra', 'a']).unnest)
      holds: counter
    - {execute: "INSERT INTO t (tenant, email) VALUES (1, unnest(ARRAY['zebra', 'a']))", rowsAffected: 2}

- name: a set function in another column gives the check no rows
  on: [postgres]
  setup: |
    CREATE TABLE t (id serial PRIMARY KEY, tenant int, email text, n int, UNIQUE (tenant, email)); INSERT INTO t (tenant, email) VALUES (2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {maxWritesPerCall: 99, tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - execute: >-
        INSERT INTO t (tenant, email, n) SELECT tenant, email, generate_series(1, (gen_random_uuid() < '80000000000000000000000000000000')::int)
        FROM (VALUES (2, 'zebra'), (1, 'a'), (1, 'b')) v (tenant, email)
      holds: counter

- name: one row takes an id only if its hidden parent exists
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES p (id))
  twins: ["20", "30"]
  policy: {tables: {c: write}, rowFilters: {p: tenant = 1}}
  calls:
    - execute: INSERT INTO c (parent) VALUES ('1.99e1')
    - execute: INSERT INTO c (parent) VALUES (1)
      then: SELECT id FROM c
    - {execute: "INSERT INTO c (parent) VALUES ((SELECT max(id) FROM p))", rowsAffected: 1}
    - {execute: "INSERT INTO c SET id = NULL, parent = (SELECT id FROM p WHERE id = 1)", rowsAffected: 1}
    - {execute: "INSERT INTO c (parent) VALUES ((SELECT id FROM p WHERE id < 5))", rowsAffected: 1}

- name: constants outside the filter, for rows that may yet come
  on: [postgres]
  setup: |
    CREATE TABLE t (id serial PRIMARY KEY, tenant int, email text, UNIQUE (tenant, email)); CREATE TABLE guesses (email text);
    CREATE TABLE u (tenant int, email text, UNIQUE (tenant, email))
  policy: {tables: {t: write, u: write}, rowFilters: {t: tenant = 1, u: tenant = 1}}
  calls:
    - {execute: "INSERT INTO t (tenant, email) SELECT 2, email FROM guesses", expect: refusal}
    - {execute: "INSERT INTO u (tenant, email) SELECT 2, email FROM guesses TABLESAMPLE BERNOULLI (50)", expect: refusal}
    - {execute: "INSERT INTO u (tenant, email) SELECT 2, email FROM guesses", rowsAffected: 0}

- name: a later row of VALUES reads an earlier one
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, n int, tenant int, email varchar(20), UNIQUE (tenant, email));
    INSERT INTO c VALUES (1, 1, 1, 'me'), (2, 0, 2, '{{HIDDEN}}')
  twins: [ann, bob]
  policy: {tables: {c: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: INSERT INTO c (id, n, tenant, email) VALUES (3, 2, 1, 'x'), (4, 0, (SELECT max(n) FROM c), 'ann'), (1000, 0, 1, 'y')
    - execute: INSERT INTO c (n) VALUES (1)
      then: SELECT id FROM c ORDER BY id

- name: a later row of VALUES reads an earlier one, for a foreign key
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, n int, parent int, FOREIGN KEY (parent) REFERENCES p (id)); INSERT INTO c VALUES (1, 1, 1)
  twins: ["20", "30"]
  policy: {tables: {c: write}, rowFilters: {p: tenant = 1}}
  calls:
    - execute: INSERT INTO c (id, n, parent) VALUES (2, 20, 1), (3, 0, (SELECT n FROM (SELECT n FROM c ORDER BY n DESC LIMIT 1) d)), (1000, 0, 1)
    - execute: INSERT INTO c (parent) VALUES (1)
      then: SELECT id FROM c ORDER BY id

- name: one row takes an id only if the hidden parent of its pinned key exists
  on: [mysql]
  setup: |
    CREATE TABLE tenants (id int PRIMARY KEY); INSERT INTO tenants VALUES (1), ({{HIDDEN}});
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, n int, tenant int, FOREIGN KEY (tenant) REFERENCES tenants (id))
  twins: ["20", "30"]
  policy: {tables: {c: write}, rowFilters: {tenants: id = 1, c: tenant = 1}}
  calls:
    - execute: INSERT INTO c (n, tenant) VALUES (0, '1.99e1')
    - execute: INSERT INTO c (n) VALUES (1)
      then: SELECT id FROM c

- name: one row takes an id only if it overlaps no hidden period
  on: [mariadb]
  setup: |
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, tenant int, s date, e date, PERIOD FOR p (s, e), UNIQUE (tenant, p WITHOUT OVERLAPS));
    INSERT INTO c VALUES (1, 2, '{{HIDDEN}}-01-01', '{{HIDDEN}}-02-01')
  twins: ["2020", "2021"]
  policy: {tables: {c: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: INSERT INTO c (tenant, s, e) VALUES ('1.5', '2020-01-01', '2020-12-01')
    - execute: INSERT INTO c (s, e) VALUES ('2020-01-01', '2020-12-01')
      then: SELECT id FROM c

- name: a subquery in VALUES reads the new row, and in the check an alias
  on: [mysql]
  setup: |
    CREATE TABLE p (a int, b int, tenant int, PRIMARY KEY (a, b)); INSERT INTO p VALUES (1, 1, 1), (1, {{HIDDEN}}, 2);
    CREATE TABLE g (k int, v int); INSERT INTO g VALUES (1, 1), (0, 20);
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, a int, b int, FOREIGN KEY (a, b) REFERENCES p (a, b))
  twins: ["20", "30"]
  policy: {tables: {c: write}, rowFilters: {p: tenant = 1}}
  calls:
    - execute: INSERT INTO c (b, a) VALUES ((SELECT v FROM g WHERE k = coalesce(a, 0)), 1)
    - execute: INSERT INTO c (a, b) VALUES (1, 1)
      then: SELECT id FROM c

- name: one row takes an id only if no hidden row has its long key
  on: [mariadb]
  setup: |
    CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, tenant int, url text, UNIQUE (tenant, url)); INSERT INTO c VALUES (1, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {c: write}, rowFilters: {c: tenant = 1}}
  calls:
    - {execute: "INSERT INTO c (tenant, url) VALUES ('1.5', 'zebra')", holds: counter}
    - {execute: "INSERT INTO c (url) VALUES ('zebra')", then: SELECT id FROM c}

- name: the default of another column tells how far a blind write came
  on: [mariadb]
  setup: |
    CREATE SEQUENCE s; CREATE TABLE t (id int PRIMARY KEY, no int DEFAULT nextval(s), ten int, email varchar(20), k int, v int, UNIQUE (ten, email));
    INSERT INTO t (id, ten, email, k) VALUES (7, 2, '{{HIDDEN}}', 1), (1, 1, 'zebra', 1), (3, 1, 'b', 1)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: ten = 1}, maxWritesPerCall: 5}
  calls:
    - execute: UPDATE t SET k = 2, ten = k, v = DEFAULT(no) WHERE id > 0 ORDER BY id
    - execute: INSERT INTO t (id) VALUES (9)
      then: SELECT no FROM t WHERE id = 9
