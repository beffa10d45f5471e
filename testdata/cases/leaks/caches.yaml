# An engine that keeps a subquery's result gives it to other rows, which tells that they have something in common.

- name: a subquery that is cached by the value under a mask
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, born date); INSERT INTO t VALUES (1, '1984-05-05'), (2, '1984-05-0{{HIDDEN}}');
    INSERT INTO t SELECT g, DATE '1990-01-01' FROM generate_series(3, 100) g;
    CREATE VIEW years AS SELECT id, extract(year FROM born) AS born FROM t
  analyze: [t]
  twins: ["5", "6"]
  policy: {masks: {t.born: year}, tables: {years: read}}
  calls:
    - query: SELECT count(DISTINCT r) FROM t, LATERAL (SELECT max(random()) r FROM generate_series(1, 1000) WHERE t.born IS NOT NULL) x
    - query: SELECT count(DISTINCT r) FROM years, LATERAL (SELECT max(random()) r FROM generate_series(1, 1000) WHERE years.born IS NOT NULL) x

- name: a filter's verdict that is cached by equal text
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE members (login varchar(20) COLLATE utf8mb4_bin); INSERT INTO members VALUES ('jose'), ('b'), ('c'), ('d');
    CREATE TABLE notes (id int PRIMARY KEY, owner varchar(20), body varchar(20)); INSERT INTO notes VALUES (1, 'jose', 'mine'), (2, 'José', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {maxWritesPerCall: 9, tables: {notes: write, members: none}, rowFilters: {notes: id < 0 OR owner IN (SELECT login FROM members)}}
  calls:
    - {query: SELECT body FROM notes, rows: [[mine]]}
    - {execute: "INSERT INTO notes VALUES (5, 'jose', 'a'), (6, 'JOSE', 'b')", expect: refusal}
