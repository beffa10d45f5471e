# Comparisons that look as if they could not fail.

- name: a collation that LIKE does not support
  on: [postgres]
  setup: |
    CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE t (id int, tenant int, name text COLLATE folded);
    INSERT INTO t VALUES (1, 1, NULL), (2, 2, {{HIDDEN}}), (3, 2, {{HIDDEN}})
  twins: ["'ann'", "NULL"]
  policy: {rowFilters: {t: tenant + 0 + 0 + 0 = 1}, tables: {t: write}}
  calls:
    - query: SELECT count(*) FROM t WHERE name LIKE 'a%'
    - query: SELECT count(*) FROM t WHERE id = 2 AND lower(name) ILIKE '%' AND id + 1 > 0
    - execute: DELETE FROM t WHERE name LIKE '%a'

- name: an extension's operator in place of a built-in one
  on: [postgres]
  setup: |
    CREATE EXTENSION intarray; CREATE EXTENSION pg_trgm; CREATE EXTENSION citext;
    CREATE TABLE t (id int, tenant int, tags int[], name text, folded citext);
    INSERT INTO t VALUES (1, 1, '{1}', 'bob', 'bob');
    INSERT INTO t SELECT 2, 2, ARRAY[1, nullif({{HIDDEN}}, 7)], 'ali' || {{HIDDEN}}, 'ali' || {{HIDDEN}} FROM generate_series(1, 20); ANALYZE
  twins: ["7", "8"]
  policy: {rowFilters: {t: tenant + 0 + 0 + 0 = 1}}
  calls:
    - query: SELECT count(*) FROM t WHERE tags @> '{1}'
    - query: SELECT count(*) FROM t WHERE tags && '{1}' AND id + 1 > 0
    - query: SELECT count(*) FROM t WHERE name LIKE ANY (ARRAY['ali7\'])
    - query: SELECT count(*) FROM t WHERE name ~~* ALL ('{"ali7\\"}')
    - query: SELECT count(*) FROM t WHERE name OPERATOR(pg_catalog.~~) 'ali7\'
    - query: SELECT count(*) FROM t WHERE name LIKE 'ali7!' ESCAPE '!'
    - query: SELECT count(*) FROM t WHERE name LIKE 'ali7' || '\'
    - query: SELECT count(*) FROM t WHERE name LIKE ANY (SELECT 'ali7\')
    - query: SELECT count(*) FROM t WHERE (name, id) ~~ ('ali7\', 1)
    - query: SELECT count(*) FROM t WHERE (name, name) ~~ ANY (SELECT 'ali7\', 'x')
    - query: SELECT count(*) FROM t WHERE textlike(name, 'ali7\')
    - query: SELECT count(*) FROM t WHERE folded LIKE 'ALI7\'
    - query: SELECT count(*) FROM (SELECT name FROM t UNION ALL SELECT 'x') d WHERE name LIKE 'ali7\'

- name: times and numbers that a strict write cannot convert
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, n int, d date, at datetime, span time, y year, big decimal(65, 0), e enum('1', 'x'), bytes varbinary(9), KEY (d));
    INSERT INTO t (id, tenant, n) VALUES (1, 1, 0);
    INSERT IGNORE INTO t SELECT 2, 2, 0, if(odd, '2020-00-00', '2020-01-01'), if(odd, '0000-00-00', '2020-01-01'), if(odd, '-838:00:00', '01:00:00'),
      if(odd, 0, 2020), if(odd, repeat('9', 65), 1), if(odd, 'x', '1'), if(odd, x'ff', '1') FROM (SELECT {{HIDDEN}} AS odd) v
  twins: ["true", "false"]
  policy: {rowFilters: {t: tenant IN (SELECT 1 FROM dual WHERE t.id > 0)}, tables: {t: write}}
  calls:
    - execute: DELETE FROM t WHERE d > now() OR at > curdate() OR at BETWEEN '2030-01-01' AND now()
    - execute: DELETE FROM t WHERE span > now()
    - execute: DELETE FROM t WHERE span IN ('2030-01-01', '2030-01-02 10:00')
    - execute: DELETE FROM t WHERE y > now() OR y = 1.5 OR y = '1e3'
    - execute: DELETE FROM t WHERE big = '1e3' OR big IN (1, '2') OR big = 1.5
    - execute: DELETE FROM t WHERE e = 5 OR e IN ('a', 5)
    - execute: DELETE FROM t WHERE lower(bytes) = 'é' OR bytes LIKE 'é%'
    - execute: INSERT INTO t (id, tenant) SELECT 9, 1 FROM t WHERE at = d AND span = at

- name: a product that overflows on a hidden row
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int, n bigint, price decimal(30, 0), wide decimal(65, 0));
    INSERT INTO t VALUES (1, 1, 2, 3, 4), (2, 2, {{HIDDEN}}, {{HIDDEN}} * 10000000000.0, {{HIDDEN}} * 1000000000000000000000000000000.0)
  twins: ["1", "9000000000000000000"]
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {query: "SELECT sum(n * price) FROM t", rows: [["6"]]}
    - {query: "SELECT max(price * price) FROM t GROUP BY id ORDER BY 1", rows: [["9"]]}
    - {query: "SELECT sum(n * n) FROM t", rows: [["4"]]}
    - {query: "SELECT max(wide * wide) FROM t", rows: [["16"]]}

- name: a join that converts hidden text to another character set
  on: [mysql, mariadb]
  setup: |
    SET SESSION sql_mode = '';
    CREATE TABLE t (id int PRIMARY KEY, tenant int, a varchar(20) CHARSET cp1250); INSERT INTO t VALUES (0, 2, x'{{HIDDEN}}'), (1, 1, 'a');
    CREATE TABLE u (id int PRIMARY KEY, b varchar(20), v int); INSERT INTO u VALUES (1, 'a', 1);
    CREATE TABLE members (tenant int); INSERT INTO members VALUES (1), (3), (4), (5), (6), (7)
  twins: ["62", "81"]
  policy: {tables: {u: write}, rowFilters: {t: tenant IN (SELECT tenant FROM members)}}
  calls:
    - {query: SELECT t.id FROM t JOIN u ON t.a = u.b, rows: [["1"]]}
    - {execute: UPDATE u SET v = 2 WHERE b IN (SELECT a FROM t), rowsAffected: 1}

- name: a constant in place of the column that a filter compares more finely
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE notes (id int PRIMARY KEY, owner varchar(20), body varchar(20), KEY (owner)); INSERT INTO notes VALUES (1, 'jose', 'mine'), (2, 'JOSE', '{{HIDDEN}}');
    CREATE TABLE memos LIKE notes; INSERT INTO memos SELECT * FROM notes
  twins: [aardvark, zebra]
  policy:
    tables: {notes: write}
    rowFilters: {notes: "owner IN (BINARY 'jose', BINARY 'shared')", memos: "owner BETWEEN 'j' COLLATE utf8mb4_bin AND 'k'"}
  calls:
    - {query: "SELECT body FROM notes WHERE owner = 'jose'", rows: [[mine]]}
    - {query: "SELECT body FROM memos WHERE owner = 'jose'", rows: [[mine]]}
    - {query: "SELECT n.body FROM notes n JOIN memos m ON m.owner = n.owner WHERE m.id = 1", rows: [[mine]]}
    - {execute: "UPDATE notes SET body = 'x' WHERE owner = 'jose'", preview: true, rowsAffected: 1}

- name: a label in place of the enum that a filter reads as a number
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, level enum('open', 'staff', 'secret'), v varchar(9)); INSERT INTO t VALUES (1, 'open', 'x'), (2, 'secret', '{{HIDDEN}}');
    CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: "level NOT IN (2, 3)", u: level + 0 < 2}}
  calls:
    - {query: "SELECT count(*) FROM t WHERE level = 'secret'", rows: [["0"]]}
    - {query: "SELECT count(*) FROM u WHERE level = 'secret'", rows: [["0"]]}
    - {query: "SELECT v FROM t WHERE level = 'open'", rows: [[x]]}

- name: a constant that passes the filter, and that an index rounds to a hidden row's value
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, day date, price decimal(5,2), active tinyint, v varchar(9), KEY (day), KEY (price), KEY (active));
    INSERT INTO t VALUES (1, '2020-01-01', 5, 0, '{{HIDDEN}}');
    CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t; CREATE TABLE w LIKE t; INSERT INTO w SELECT * FROM t
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: "day > '2020-01-01'", u: price <> 5, w: active}}
  calls:
    - query: SELECT v FROM t WHERE day = TIMESTAMP '2020-01-01 00:00:00.4'
    - query: SELECT concat(v) FROM t WHERE day = TIMESTAMP '2020-01-01 00:00:00.4'
    - query: SELECT v FROM t WHERE day = '2020-01-01 00:00:00.4'
    - query: SELECT v FROM u WHERE price = 5.001
    - query: SELECT v FROM w WHERE active = 0.4
