# A unique key names one row only if the value, the column and the index all compare alike.

- name: a padded value beside a key with its own collation
  on: [postgres]
  setup: |
    CREATE TABLE t (code varchar(9) COLLATE "C" PRIMARY KEY, n int, salary int); INSERT INTO t VALUES ('a', 1, 50), ('a ', 2, {{HIDDEN}});
    CREATE INDEX k ON t (salary); CLUSTER t USING k
  twins: &salaries ["10", "90"]
  policy: &hidden {tables: {t: write}, denyColumns: [t.salary]}
  calls:
    - query: SELECT n FROM t WHERE code = 'a'::bpchar
    - {query: "SELECT n FROM t WHERE code = ?::bpchar", params: [a]}
    - {execute: "DELETE FROM t WHERE code = 'a'::text RETURNING n", rowsAffected: 1}

- name: a padded value that a filter pins
  on: [postgres]
  setup: |
    CREATE TABLE t (code varchar(9), id int, n int, salary int, PRIMARY KEY (code, id)); INSERT INTO t VALUES ('a', 1, 1, 50), ('a ', 1, 2, {{HIDDEN}});
    CREATE INDEX k ON t (salary); CLUSTER t USING k
  twins: *salaries
  policy: {denyColumns: [t.salary], rowFilters: {t: "code = 'a'::bpchar"}}
  calls: [{query: SELECT n FROM t WHERE id = 1}]

- name: a time with a zone beside the hour that summer skips
  on: [postgres]
  setup: |
    CREATE TABLE t (at timestamp PRIMARY KEY, n int, salary int); INSERT INTO t VALUES ('2024-03-10 02:30', 1, 50), ('2024-03-10 03:30', 2, {{HIDDEN}});
    CREATE INDEX k ON t (salary); CLUSTER t USING k;
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = %L', current_database(), 'America/New_York'); END $$
  analyze: [t]
  twins: *salaries
  policy: *hidden
  calls:
    - query: SELECT n FROM t WHERE at = TIMESTAMPTZ '2024-03-10 03:30'
    - {execute: "DELETE FROM t WHERE at = TIMESTAMP '2024-03-10 03:30' RETURNING n", rowsAffected: 1}

- name: a time with a zone beside a day that was skipped
  on: [postgres]
  setup: |
    CREATE TABLE t (day date PRIMARY KEY, n int, salary int); INSERT INTO t VALUES ('2011-12-30', 1, 50), ('2011-12-31', 2, {{HIDDEN}});
    CREATE INDEX k ON t (salary); CLUSTER t USING k;
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = %L', current_database(), 'Pacific/Apia'); END $$
  analyze: [t]
  twins: *salaries
  policy: *hidden
  calls: [{query: "SELECT n FROM t WHERE day = date_trunc('day', DATE '2011-12-31')"}]

- name: a unique index with a finer collation than its column
  on: [postgres]
  setup: |
    CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE t (code text COLLATE ci NOT NULL, n int, salary int); CREATE UNIQUE INDEX u ON t (code COLLATE "C");
    INSERT INTO t VALUES ('a', 1, 50), ('A', 2, {{HIDDEN}}); CREATE INDEX k ON t (salary); CLUSTER t USING k
  twins: *salaries
  policy: *hidden
  calls: &byCode [{query: "SELECT n FROM t WHERE code = 'a'"}]

- name: a unique index with a finer operator class than its column
  on: [postgres]
  setup: |
    CREATE EXTENSION citext;
    CREATE TABLE t (code citext NOT NULL, n int, salary int); CREATE UNIQUE INDEX u ON t (code text_pattern_ops);
    INSERT INTO t VALUES ('a', 1, 50), ('A', 2, {{HIDDEN}}); CREATE INDEX k ON t (salary); CLUSTER t USING k
  twins: *salaries
  policy: *hidden
  calls: *byCode

- name: ordinary keys that name one row
  on: [postgres]
  setup: |
    CREATE EXTENSION citext; CREATE EXTENSION btree_gin; CREATE DOMAIN label AS varchar(9); CREATE TYPE mood AS ENUM ('a');
    CREATE TABLE t (code label, email citext UNIQUE, mood mood UNIQUE, net cidr UNIQUE, day date UNIQUE, at timestamptz UNIQUE, id uuid UNIQUE, n int, salary int);
    CREATE UNIQUE INDEX u ON t (code varchar_pattern_ops) INCLUDE (n); CREATE INDEX k ON t (salary); CLUSTER t USING k
  policy: *hidden
  calls:
    - {execute: "DELETE FROM t WHERE code = 'a' RETURNING n", rowsAffected: 0}
    - {execute: "DELETE FROM t WHERE email = lower('A') RETURNING n", rowsAffected: 0}
    - {execute: "DELETE FROM t WHERE mood = 'a' RETURNING n", rowsAffected: 0}
    - {execute: "DELETE FROM t WHERE net = '10.0.0.0/8' RETURNING n", rowsAffected: 0}
    - {execute: "DELETE FROM t WHERE day = current_date - 1 RETURNING n", rowsAffected: 0}
    - {execute: "DELETE FROM t WHERE day = now()::date RETURNING n", rowsAffected: 0}
    - {execute: "DELETE FROM t WHERE day = ?::date RETURNING n", params: ["2024-03-10"], rowsAffected: 0}
    - {execute: "DELETE FROM t WHERE at = date_trunc('day', now()) RETURNING n", rowsAffected: 0}
    - {execute: "DELETE FROM t WHERE id = '00000000-0000-0000-0000-000000000000'::uuid RETURNING n", rowsAffected: 0}
