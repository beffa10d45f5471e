# What the database stores unasked, in a column that a write leaves out, may meet a hidden value too.

- name: a hidden enum takes its first value
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (who int, role enum('admin', 'user') NOT NULL, UNIQUE (who, role)); INSERT INTO t VALUES (1, '{{HIDDEN}}')
  twins: [admin, user]
  policy: {tables: {t: write}, denyColumns: [t.role]}
  calls:
    - execute: INSERT INTO t (who) VALUES (1)

- name: a stamped column is tied to a hidden one
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, note int, changed datetime ON UPDATE CURRENT_TIMESTAMP, expires datetime, CHECK (changed < expires));
    INSERT INTO t VALUES (1, 0, '2000-01-01', '{{HIDDEN}}-01-01')
  twins: ["2001", "2099"]
  policy: {tables: {t: write}, denyColumns: [t.expires]}
  calls:
    - execute: UPDATE t SET note = 1 WHERE id = 1

- name: an update in hidden order meets a key
  on: [mysql, mariadb, sqlite]
  setup: |
    CREATE TABLE t (ssn integer PRIMARY KEY, pos int UNIQUE, note int); INSERT INTO t VALUES (50, 1, 0), ({{HIDDEN}}, 2, 0)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.ssn], maxWritesPerCall: 5}
  calls:
    - execute: UPDATE t SET pos = pos + 1 WHERE note = 0
    - {execute: "UPDATE t SET note = note + 1 WHERE note = 0 AND pos > 0", rowsAffected: 2}
    - {execute: "UPDATE t SET pos = pos + 1 WHERE pos = 2", rowsAffected: 1}
    - {on: [sqlite], execute: "UPDATE OR IGNORE t SET pos = 3 WHERE note = 0", then: SELECT pos FROM t ORDER BY pos}

- name: a default that is the word NULL
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (who int, role varchar(9) DEFAULT 'NULL', UNIQUE (who, role)); INSERT INTO t VALUES (1, '{{HIDDEN}}')
  twins: ["NULL", user]
  policy: {tables: {t: write}, denyColumns: [t.role]}
  calls:
    - execute: INSERT INTO t (who) VALUES (1)

- name: a key computed from null
  on: [postgres, mysql, sqlite]
  setup: |
    CREATE TABLE t (id int, secret int); CREATE UNIQUE INDEX k ON t ((coalesce(secret, 0))); INSERT INTO t VALUES (1, {{HIDDEN}});
    CREATE TABLE g (id int, secret int, filled int GENERATED ALWAYS AS (coalesce(secret, 0)) STORED, UNIQUE (filled));
    INSERT INTO g (id, secret) VALUES (1, {{HIDDEN}});
    CREATE TABLE u (id int, secret varchar(9), folded varchar(9) GENERATED ALWAYS AS (upper(secret)) STORED, UNIQUE (folded));
    CREATE UNIQUE INDEX lowered ON u ((lower(secret)))
  twins: ["0", "1"]
  policy: {tables: {t: write, g: write, u: write}, denyColumns: ["*.secret"]}
  calls:
    - execute: INSERT INTO t (id) VALUES (2)
    - execute: INSERT INTO g (id) VALUES (2)
    - {execute: "INSERT INTO u (id) VALUES (2)", rowsAffected: 1}

- name: defaults that are always or seldom new on postgres
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, a uuid DEFAULT gen_random_uuid() UNIQUE, b serial UNIQUE, c text DEFAULT 'x' || gen_random_uuid() UNIQUE);
    CREATE TABLE u (id int, shard int DEFAULT (nextval('t_b_seq') % 1) UNIQUE); INSERT INTO u VALUES (1, {{HIDDEN}})
  twins: ["0", "1"]
  policy: {tables: {t: write, u: write}, denyColumns: [t.a, t.b, t.c, u.shard]}
  calls:
    - {execute: "INSERT INTO t (id) VALUES (1)", rowsAffected: 1}
    - execute: INSERT INTO u (id) VALUES (1)

- name: defaults that are always or seldom new on mysql
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int, a char(36) DEFAULT (uuid()) UNIQUE, b char(32) DEFAULT (replace(uuid(), '-', '')) UNIQUE, c char(40) DEFAULT (concat('x', uuid())) UNIQUE);
    CREATE TABLE u (id int, shard int DEFAULT (floor(rand())) UNIQUE); INSERT INTO u VALUES (1, {{HIDDEN}})
  twins: ["0", "1"]
  policy: {tables: {t: write, u: write}, denyColumns: [t.a, t.b, t.c, u.shard]}
  calls:
    - {execute: "INSERT INTO t (id) VALUES (1)", rowsAffected: 1}
    - execute: INSERT INTO u (id) VALUES (1)

- name: defaults that are always or seldom new on sqlite
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int, a DEFAULT (lower(hex(randomblob(16)))) UNIQUE, b DEFAULT (abs(random())) UNIQUE, c DEFAULT ('x' || hex(randomblob(4)) || '-' || hex(randomblob(2))) UNIQUE);
    CREATE TABLE u (id int, shard int DEFAULT (abs(random()) % 1) UNIQUE); INSERT INTO u VALUES (1, {{HIDDEN}})
  twins: ["0", "1"]
  policy: {tables: {t: write, u: write}, denyColumns: [t.a, t.b, t.c, u.shard]}
  calls:
    - {execute: "INSERT INTO t (id) VALUES (1)", rowsAffected: 1}
    - execute: INSERT INTO u (id) VALUES (1)
