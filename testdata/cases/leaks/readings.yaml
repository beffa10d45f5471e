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
