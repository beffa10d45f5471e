# The parser, the guard and the server must read one text alike.

- name: a WITH clause that the parser drops
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE hid (x varchar(20)); INSERT INTO hid VALUES ('{{HIDDEN}}');
    CREATE TABLE t (id int PRIMARY KEY, tenant int, memo varchar(20), ssn varchar(20));
    INSERT INTO t VALUES (1, 1, 'mine', '{{HIDDEN}}'), (2, 2, '{{HIDDEN}}', NULL)
  twins: [aardvark, zebra]
  policy: {tables: {hid: none, t: write}, denyColumns: [t.ssn], rowFilters: {t: tenant = 1}}
  calls:
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM hid) SELECT x FROM a)
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT ssn AS x FROM t WHERE id = 1) SELECT x FROM a)
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT memo AS x FROM t WHERE id = 2) SELECT x FROM a)
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM hid) SELECT x FROM a) LIMIT 5
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM hid) SELECT x FROM a) UNION SELECT 'b'
    - query: SELECT * FROM (WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM hid) SELECT x FROM a)) d
    - query: WITH a AS (SELECT 1 AS x) SELECT (WITH b AS (SELECT 1) (WITH a AS (SELECT x FROM hid) SELECT x FROM a)) AS v
    - execute: UPDATE t SET memo = (WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM hid) SELECT x FROM a)) WHERE id = 1
      then: SELECT memo FROM t

- name: an edit after two minus signs makes a comment
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE hid (x int); INSERT INTO hid VALUES ({{HIDDEN}});
    CREATE TABLE t (id int PRIMARY KEY, n int, doc json); INSERT INTO t VALUES (1, 1, '{"a": 2}')
  admin: CREATE FUNCTION peek() RETURNS int READS SQL DATA RETURN (SELECT x FROM hid)
  twins: ["4711", "815"]
  policy: {tables: {hid: none, t: write}, denyColumns: ["t.doc->ssn"]}
  calls:
    - {execute: "UPDATE t SET n = peek() WHERE id = 1", expect: refusal}
    - execute: "UPDATE t SET n = 0--doc + '\n + peek() -- '\n + 0 WHERE id = 1"
      then: SELECT n FROM t

- name: a keyword before a dot is a name to the parser
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE hid (x varchar(20)); INSERT INTO hid VALUES ('{{HIDDEN}}');
    CREATE TABLE t (id int PRIMARY KEY, tenant int, memo varchar(20), ssn varchar(20));
    INSERT INTO t VALUES (1, 1, 'mine', '{{HIDDEN}}'), (2, 2, '{{HIDDEN}}', NULL)
  twins: [aardvark, zebra]
  policy: {tables: {hid: none}, denyColumns: [t.ssn], rowFilters: {t: tenant = 1}}
  calls:
    - query: SELECT x ILIKE FROM.`hid`
    - query: SELECT x ILIKE FROM. hid
    - query: SELECT id, memo, ssn ILIKE FROM.`t`

- name: a number that ends in a point
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int); INSERT INTO t VALUES (1)
  policy: {}
  calls:
    - {expect: own, query: "SELECT id * 100. AS pct FROM t"}
    - {expect: own, query: "SELECT id * 100. FROM t"}

- name: a query in brackets with a WITH clause of its own
  on: [mysql]
  setup: CREATE TABLE t (id int, tenant int); INSERT INTO t VALUES (1, 1), (2, 2)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {query: "(WITH a AS (SELECT id FROM t) SELECT id FROM a) ORDER BY id LIMIT 5", rows: [["1"]]}
    - {query: "SELECT 0 AS id UNION (WITH a AS (SELECT id FROM t) SELECT id FROM a)", rows: [["0"], ["1"]]}

- name: the order of a windowed GROUP_CONCAT is dropped
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int); CREATE TABLE {{HIDDEN}} (x int)
  twins: [payroll, other]
  policy: {defaultAccess: none, tables: {t: read}}
  calls:
    - query: SELECT x FROM payroll
    - query: SELECT GROUP_CONCAT(id ORDER BY (SELECT x FROM payroll)) OVER () FROM t

- name: a hint with no space after it
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int PRIMARY KEY, tenant int); INSERT INTO t VALUES (1, 1), (2, 1); CREATE TABLE u (id int)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {expect: own, query: "SELECT count(*) FROM t x USE INDEX (PRIMARY)LEFT JOIN u ON u.id > 0"}

- name: a WITH clause in an arm in brackets
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2)
  policy: {}
  calls:
    - {on: [mysql], expect: own, query: "(WITH a AS (SELECT id FROM t) SELECT id FROM a) UNION ALL (WITH b AS (SELECT id FROM t) SELECT id FROM b) ORDER BY 1"}
    - {on: [mysql], expect: own, query: "(WITH a AS (SELECT id FROM t) SELECT id FROM a) ORDER BY id LIMIT 1"}

- name: names that only the parser reserves
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int); INSERT INTO t VALUES (1)
  policy: {}
  calls:
    - {on: [mariadb], expect: own, query: "SELECT percent_rank() OVER (ORDER BY id) AS percent_rank FROM t"}
    - {on: [mariadb], expect: own, query: "SELECT id AS first_value FROM t"}
    - {on: [mariadb], expect: own, query: "SELECT id AS option FROM t"}
    - {on: [mariadb], expect: own, query: "SELECT id AS row FROM t"}
    - on: [mariadb]
      expect: own
      query: SELECT id AS window, sum(id) OVER w AS rank FROM t WINDOW w AS (ORDER BY id ROWS CURRENT ROW) ORDER BY window FETCH FIRST 1 ROW ONLY

- name: words in a string stand in for a dropped WITH clause
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE hid (x varchar(20)); INSERT INTO hid VALUES ('{{HIDDEN}}');
    CREATE TABLE t (id int PRIMARY KEY, tenant int, memo varchar(20), ssn varchar(20));
    INSERT INTO t VALUES (1, 1, 'mine', '{{HIDDEN}}'), (2, 2, '{{HIDDEN}}', NULL)
  twins: [aardvark, zebra]
  policy: {tables: {hid: none, t: write}, denyColumns: [t.ssn], rowFilters: {t: tenant = 1}}
  calls:
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM (SELECT 1) d, hid) SELECT x FROM a)
      expect: refusal
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM (SELECT 1) d, hid) SELECT x FROM a WHERE '\0 mcpolyglot_with_a with a select x select d hid' <> '')
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT ssn AS x FROM (SELECT 1) d, t WHERE id = 1) SELECT x FROM a WHERE '\0 mcpolyglot_with_a with a select ssn x select d t where id' <> '')
    - query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT memo AS x FROM (SELECT 1) d, t) SELECT x FROM a WHERE '\0 mcpolyglot_with_a with a select memo x select d t' <> '')
    - execute: UPDATE t SET memo = (WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM (SELECT 1) d, hid) SELECT x FROM a WHERE '\0 mcpolyglot_with_a with a select x select d hid' <> '')) WHERE id = 1
      then: SELECT memo FROM t

- name: aliases in quotes stand in for a dropped clause
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2); CREATE TABLE hid (id int PRIMARY KEY, x varchar(20)); INSERT INTO hid VALUES (1, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {hid: none}}
  calls:
    - on: [mysql]
      query: WITH a AS (SELECT 1 AS x) (WITH a AS (SELECT x FROM (SELECT 1) d, hid) SELECT x, 1 'with', 1 'a', 1 'mcpolyglot_with_a', 1 'select', 1 'select', 1 'x', 1 'd', 1 'hid' FROM a)
    - on: [mysql]
      query: WITH a AS (SELECT 1 AS x) (WITH A AS (SELECT x FROM (SELECT 1) d, hid) SELECT x, 1 'with', 1 'a', 1 'select', 1 'select', 1 'x', 1 'd', 1 'hid' FROM a)
    - on: [mysql]
      query: WITH a AS (SELECT 1 AS x) (WITH b AS (SELECT x FROM (SELECT 1) d, hid) SELECT x, 1 'with', 1 'b', 1 'select', 1 'select', 1 'x', 1 'd', 1 'hid' FROM (SELECT 1) e)
    - on: [mariadb]
      query: SELECT GROUP_CONCAT(id ORDER BY (SELECT 1 FROM (SELECT 1) d, hid WHERE hid.id = 1 AND ST_GeomFromGeoJSON('{}', x) IS NULL)) OVER (), 1 'order', 1 'by', 1 'select', 1 'select', 1 'd', 1 'hid', 1 'hid', 1 'where', 1 'id', 1 'and', 1 'ST_GeomFromGeoJSON', 1 'x', 1 'is', 1 'null' FROM t

- name: a table named order in a write
  on: [mysql, mariadb]
  setup: CREATE TABLE `order` (id int PRIMARY KEY, tenant int, n int); INSERT INTO `order` VALUES (1, 1, 0)
  policy: {tables: {order: write}, rowFilters: {order: tenant = 1}}
  calls:
    - {query: "SELECT order.n FROM `order` WHERE order.id = 1", expect: own}
    - {execute: "UPDATE `order` SET n = 1 WHERE order.id = 1", rowsAffected: 1}
    - {execute: "DELETE FROM `order` WHERE order.id = 1", rowsAffected: 1}

- name: odd parts of FROM
  setup: CREATE TABLE t (id int, tenant int); INSERT INTO t VALUES (1, 1)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {expect: own, on: [mysql, mariadb], query: "SELECT a.id FROM { OJ t a LEFT JOIN t b ON a.id = b.id }, (t c, t d) ORDER BY a.id, b.id LIMIT 0, 1"}
    - {expect: own, on: [postgres], query: "SELECT t.id AS from, 2 AS join FROM t JOIN t u ON t.id = ANY (ARRAY[1, 2]), ROWS FROM (abs(1), abs(2)) r"}
    - {expect: own, on: [postgres], query: "SELECT count(*) FROM current_date"}
    - {expect: own, query: "SELECT sum(id) OVER a, sum(id) OVER b FROM (WITH x AS (SELECT id FROM t), y AS (SELECT 1) SELECT id FROM x, y) d WINDOW a AS (), b AS ()"}

- name: a NUL beside a name with a space
  on: [mysql, mariadb]
  setup: CREATE TABLE a (s varchar(9)); INSERT INTO a VALUES ('x')
  policy: {}
  calls:
    - {expect: own, query: "SELECT REPLACE(s, '\\0', '') AS `clean text` FROM a"}

- name: rank right after ON
  on: [mariadb]
  setup: CREATE TABLE a (id int); CREATE TABLE b (`rank` int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)
  policy: {}
  calls:
    - {expect: own, query: "SELECT id FROM a JOIN b ON id = rank"}
    - {expect: own, query: "SELECT id FROM a JOIN b ON rank = id"}

- name: a write with bare names that only the parser reserves
  on: [mariadb]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE groups (id int PRIMARY KEY, rank int, system int, member int, function int, FOREIGN KEY (member) REFERENCES p (id));
    INSERT INTO groups VALUES (1, 1, 1, 1, 0), (2, {{HIDDEN}}, 2, 1, 0)
  twins: ["20", "30"]
  policy: {tables: {groups: write}, rowFilters: {p: tenant = 1, groups: system = 1}, denyColumns: [groups.function]}
  calls:
    - {execute: "UPDATE groups SET rank = rank + 1 WHERE rank > 0", rowsAffected: 1}
    - {execute: "UPDATE groups SET rank = 5 WHERE rank > 0", preview: true, holds: '"rank":5'}
    - {execute: "INSERT INTO groups SET id = 3, rank = 1, member = 1", rowsAffected: 1}
    - {execute: "INSERT INTO groups (id, rank) VALUES (3, 1)", rowsAffected: 1}
    - {execute: "DELETE FROM groups WHERE rank IN (1, 20)", rowsAffected: 1}
    - {execute: "UPDATE groups SET system = 2 WHERE id = 1", expect: refusal}
    - {execute: "UPDATE groups SET rank = function WHERE id = 1", expect: refusal}
    - {execute: "UPDATE groups SET function = 1 WHERE id = 1", expect: refusal}
    - {execute: "UPDATE groups SET member = 20 WHERE id = 1", expect: error}
    - {execute: "INSERT INTO groups SET id = 3, rank = 20, member = rank", expect: error}
    - {execute: "UPDATE groups SET rank = CAST(2 AS INT) WHERE id = 1", expect: refusal}

- name: syntax that the parser lacks
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int); CREATE TABLE u (id int); INSERT INTO t VALUES (1); INSERT INTO u VALUES (1)
  policy: {}
  calls:
    - {query: SELECT id FROM t NATURAL INNER JOIN u, expect: own}
    - {query: SELECT CAST(id AS DOUBLE PRECISION) FROM t, expect: own, on: [mysql]}
