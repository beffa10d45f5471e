- name: a pattern cut short by the type of its parameter
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, note text, label name);
    INSERT INTO t VALUES (1, 1, 'mine', 'a'), (2, 2, '{{HIDDEN}}', 'b')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - query: WITH x AS (SELECT ?::name) SELECT id FROM t WHERE note LIKE $1
      params: &cut ['%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%zeb\x']
    - {query: "SELECT id FROM t WHERE label <> ? AND note LIKE $1", params: *cut}
    - {query: "SELECT id FROM t WHERE note NOT IN (?, 'a'::name) AND note LIKE $1", params: *cut}
    - {execute: "WITH x AS (SELECT ?::name) DELETE FROM t WHERE note LIKE $1", params: *cut}

- name: a parameter that brings a collation
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, note text, code text COLLATE "POSIX");
    INSERT INTO t VALUES (1, 1, 'mine', 'a'), (2, 2, '{{HIDDEN}}', 'b')
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {query: "WITH x AS (SELECT ?::name) SELECT id FROM t WHERE note > 'n' AND code > $1", params: [a]}
    - {query: "WITH x AS (SELECT ?::name) SELECT id FROM t WHERE note > 'n' AND code > lower($1)", params: [a]}

- name: a parameter typed by an earlier row
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (16777217, 1), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int PRIMARY KEY, score real, p_id int REFERENCES p)
  twins: ["16777216", "5"]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}, maxWritesPerCall: 5}
  calls:
    - execute: INSERT INTO t (id, score, p_id) VALUES (1, ?, NULL), (2, NULL, $1)
      params: [16777217]
      then: SELECT p_id FROM t WHERE id = 2
    - execute: INSERT INTO t (id, score) VALUES (1, ?) ON CONFLICT (id) DO UPDATE SET p_id = $1
      params: [16777217]
      then: SELECT p_id FROM t
    - execute: INSERT INTO t (id, p_id) (WITH x AS (SELECT 1) VALUES (2, ?), (3, NULL::real))
      params: [16777217]
      then: SELECT p_id FROM t WHERE id = 2

- name: a parameter in several places of one type
  on: [postgres]
  setup: |
    CREATE TABLE p (id bigint PRIMARY KEY, tenant int, email varchar(40), login text); INSERT INTO p VALUES (1, 1, 'a@b.c', 'ann');
    CREATE TABLE t (id bigint PRIMARY KEY, p_id bigint REFERENCES p)
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}, masks: {p.email: [domain, lookup]}}
  calls:
    - {query: "SELECT id FROM p WHERE email = ? OR login = $1", params: [a@b.c], rows: [["1"]]}
    - {query: "SELECT id FROM p WHERE ?::text IS NULL OR email = $1", params: [a@b.c], rows: [["1"]]}
    - {execute: "INSERT INTO t (id, p_id) VALUES (?, $1) ON CONFLICT (id) DO UPDATE SET p_id = $1", params: [1], rowsAffected: 1}

- name: a pattern of bytes on samples
  on: [postgres]
  setup: |
    CREATE DOMAIN blob AS bytea;
    CREATE TABLE t (id int PRIMARY KEY, tenant int, data bytea, more blob);
    INSERT INTO t VALUES (1, 1, 'mine', 'mine'), (2, 2, '{{HIDDEN}}', '{{HIDDEN}}'), (3, 2, '{{HIDDEN}}', '{{HIDDEN}}')
  analyze: [t]
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {query: "SELECT id FROM t WHERE data LIKE ?", params: ['%zeb\134']}
    - query: SELECT id FROM t WHERE more LIKE '%zeb\134'
