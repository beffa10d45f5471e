# Constants and collations that can fail on a row, or on a sample, that the filter hides.

- name: a generic plan converts on each row
  on: [postgres]
  setup: |
    CREATE TABLE m (tenant int); INSERT INTO m VALUES (1);
    CREATE TABLE t (id int PRIMARY KEY, f float8, tenant int); INSERT INTO t VALUES (1, 1, 1), ({{HIDDEN}}, 1, 2)
  twins: ["7", "8"]
  policy: {rowFilters: {t: tenant IN (SELECT m.tenant FROM m)}}
  calls:
    - &warm {query: "SELECT id FROM t WHERE id = 7 AND f = ?::numeric", params: ["1"]}
    - *warm
    - *warm
    - *warm
    - *warm
    - *warm
    - *warm
    - {query: "SELECT id FROM t WHERE id = 7 AND f = ?::numeric", params: ["1e400"]}

- name: constants that a strict write cannot compute
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE m (tenant int); INSERT INTO m VALUES (1), (3);
    CREATE TABLE t (id int PRIMARY KEY, d date, p decimal(5,2), n int, tenant int); INSERT INTO t VALUES (1, '2020-01-01', 1, 1, 1), ({{HIDDEN}}, '2020-01-01', 1, 1, 2);
    CREATE TABLE o (id int)
  twins: ["7", "8"]
  policy: {tables: {t: write, o: write}, rowFilters: {t: tenant IN (SELECT m.tenant FROM m)}}
  calls:
    - execute: UPDATE t SET n = 2 WHERE id = 7 AND d > DATE '1000-01-01' - INTERVAL 999 YEAR - INTERVAL 999 YEAR
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND d > DATE '1000-01-01' - INTERVAL 999 YEAR - INTERVAL 999 YEAR
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND p = '1e99'
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND p BETWEEN '1e99' AND 3
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND d IN ('2020-01-01 00:00:00,5', '2020-01-01T00:00:00+23:00')
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND d BETWEEN '2020-01-01 00:00:00,5' AND '2021-01-01'
    - query: SELECT id FROM t WHERE id = 7 AND d > '2020-01-01 00:00:00,5'

- name: a constant that does not fit the charset
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE m (tenant int); INSERT INTO m VALUES (1), (3);
    CREATE TABLE t (id int PRIMARY KEY, d datetime, s varchar(9) CHARACTER SET latin1, b varbinary(9), u varchar(9), tenant int); INSERT INTO t VALUES (1, '2020-01-01', 'a', 'a', 'a', 1), ({{HIDDEN}}, '2020-01-01', 'a', x'ff', 'a', 2)
  twins: ["7", "8"]
  policy: {rowFilters: {t: tenant IN (SELECT m.tenant FROM m)}}
  calls:
    - {query: "SELECT id FROM t WHERE id = 7 AND s = lower(?)", params: ["😀"]}

- name: samples under a collation
  on: [postgres]
  setup: |
    CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE t (a text COLLATE ci, b text COLLATE "C", c text COLLATE "POSIX", tenant int);
    INSERT INTO t SELECT {{HIDDEN}}, {{HIDDEN}}, {{HIDDEN}}, 2 FROM generate_series(1, 9)
  analyze: [t]
  twins: ["'x'", "NULL"]
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - query: SELECT 1 FROM t WHERE a LIKE '%x%'
    - query: SELECT 1 FROM t WHERE a ILIKE '%x%'
    - query: SELECT 1 FROM t x JOIN t y ON x.b = y.c

- name: samples under a collation that the statement brings
  on: [postgres]
  setup: |
    CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE t (a text, tenant int); INSERT INTO t SELECT {{HIDDEN}}, 2 FROM generate_series(1, 9)
  analyze: [t]
  twins: ["'x'", "NULL"]
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - query: SELECT 1 FROM t WHERE a COLLATE ci ILIKE '%x%'

- name: a test that travels along citext
  on: [postgres]
  setup: |
    CREATE EXTENSION citext;
    CREATE TABLE a (email citext, tenant int); CREATE TABLE b (email citext, n int, tenant int);
    INSERT INTO a VALUES ('ann@x.io', 1); INSERT INTO b VALUES ('Ann@x.io', 1, 1)
  policy: {rowFilters: {"*": tenant = 1}}
  calls:
    - {query: "SELECT b.n + 1 FROM a JOIN b ON a.email = b.email WHERE a.email = lower('ANN@x.io')", expect: own}

- name: a hidden value too large to read
  on: [sqlite]
  setup: |
    CREATE TABLE m (tenant int); INSERT INTO m VALUES (1);
    CREATE TABLE t (id int PRIMARY KEY, body text, tenant int); INSERT INTO t VALUES (1, 'a', 1), (7, hex(zeroblob({{HIDDEN}})), 2)
  twins: ["1", "8400000"]
  policy: {tables: {t: write}, rowFilters: {t: EXISTS (SELECT 1 FROM m WHERE m.tenant = t.tenant)}}
  calls:
    - query: SELECT id FROM t WHERE body LIKE 'a%'
    - query: SELECT id + 1 FROM t WHERE body = 'a'
    - {execute: "UPDATE t SET tenant = 1 WHERE body LIKE 'a%'", rowsAffected: 1}

- name: constants at the edge of what a column holds
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE m (tenant int); INSERT INTO m VALUES (1), (3);
    CREATE TABLE t (id int PRIMARY KEY, at timestamp NULL, d date, p decimal(5,2), f float, n int, s varchar(9) CHARACTER SET latin1, tenant int);
    INSERT INTO t VALUES (1, '2020-01-01', '2020-01-01', 1, 1, 1, 'a', 1), ({{HIDDEN}}, '2020-01-01', '2020-01-01', 1, 1, 1, 'a', 2);
    CREATE TABLE o (id int)
  twins: ["7", "8"]
  policy: {tables: {o: write}, rowFilters: {t: tenant IN (SELECT m.tenant FROM m)}}
  calls:
    - {execute: "INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND p > ?", params: [1e99]}
    - {execute: "INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND p > ?", params: [1.5e+99]}
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND n > 1e308 AND f > 1e308
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND n > '1.5' AND p > '123456789012345678901234567890.12345678901234567890'
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND at < '1000-01-01'
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND at BETWEEN '2999-01-01T00:00:00+13:59' AND '2999-02-01T00:00:00-00:00'
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND at < DATE '1000-01-01' - INTERVAL 99 YEAR - INTERVAL 999 MONTH - INTERVAL 99 YEAR - INTERVAL 99 YEAR
    - execute: INSERT INTO o (id) SELECT id FROM t WHERE id = 7 AND d IN ('2021-01-01 10:00', '2021-01-01T10:00:00.123456Z')
    - {query: "SELECT id FROM t WHERE id = 7 AND s LIKE ?", params: ["😀%"]}
    - {query: "SELECT id FROM t WHERE id = 7 AND s IN (?, 'b')", params: ["😀"]}
    - {query: "SELECT id FROM t WHERE id = 7 AND lower(s) = ?", params: ["😀"]}
    - {query: "SELECT id FROM t WHERE id = 7 AND s BETWEEN ? AND 'b'", params: ["😀"]}
    - query: SELECT id FROM t WHERE id = 7 AND s = upper('😀')

- name: samples under the collation of another arm
  on: [postgres]
  setup: |
    CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false); CREATE TABLE o (n text COLLATE loose);
    CREATE TABLE t (id int PRIMARY KEY, tenant int, name text); INSERT INTO t VALUES (1, 1, NULL), (2, 2, 'x'), (3, 2, '{{HIDDEN}}')
  analyze: [t]
  twins: [x, y]
  policy: {rowFilters: {t: tenant = 1}}
  calls: [{query: "SELECT * FROM (SELECT name FROM t UNION ALL SELECT n FROM o) u WHERE name ILIKE '%a'"}]
