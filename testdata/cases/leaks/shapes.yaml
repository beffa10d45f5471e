# Ordinary statements that a stand-in makes hard, and near misses that must stay blind.

- name: beside a key that is grouped by
  on: [postgres]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, tenant int, name text, n int, doc json, email text);
    INSERT INTO c VALUES (1, 1, 'a', 5, '{"k": 1}', 'a@x.io'), (2, 1, 'b', 5, '{"k": 2}', 'b@x.io');
    CREATE TABLE o (c_id int); INSERT INTO o VALUES (1), (1), (2)
  policy: {rowFilters: {c: tenant = 1}, masks: {c.email: [domain, lookup]}}
  calls:
    - {expect: own, query: "SELECT c.id, name FROM c GROUP BY GROUPING SETS ((c.id)) ORDER BY 1"}
    - {expect: own, query: "SELECT id, name, c_id, count(*) FROM c, o GROUP BY DISTINCT GROUPING SETS ((c_id, id), id) ORDER BY 1, 3"}
    - {expect: own, query: "SELECT id, sum(n), max(name) FROM c GROUP BY GROUPING SETS ((id), ()) ORDER BY 1"}
    - {expect: own, query: "SELECT id, sum(n), max(name) FROM c GROUP BY ROLLUP (id) ORDER BY 1"}
    - {expect: own, query: "SELECT id, name FROM c WHERE email = 'a@x.io' GROUP BY id"}
    - {expect: own, query: "SELECT id, name FROM c WHERE email = 'a@x.io' OR n = 7 GROUP BY id"}
    - {expect: own, query: "SELECT id, (SELECT count(*) FROM o WHERE c.email = 'a@x.io' OR c_id = 2) FROM c GROUP BY id ORDER BY 1"}
    - {expect: own, query: "SELECT id, (SELECT c.doc ->> 'k') FROM c WHERE doc ->> 'k' <> '0' GROUP BY id ORDER BY 1"}
    - {expect: own, query: "SELECT id, doc ->> 'k' FROM c GROUP BY id HAVING EXISTS (SELECT 1 FROM o WHERE c_id::text = doc ->> 'k') ORDER BY 1"}

- name: a filter that names the parent
  on: [postgres]
  setup: |
    CREATE TABLE e (y int, tenant int) PARTITION BY LIST (y); CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1);
    CREATE TABLE m (tenant int); INSERT INTO m VALUES (1); INSERT INTO e VALUES (1, 1), (1, {{HIDDEN}})
  twins: ["2", "3"]
  policy: {tables: {e: write}, rowFilters: {e: e.tenant > 0 AND EXISTS (SELECT 1 FROM m WHERE m.tenant = e.tenant)}}
  calls:
    - {query: SELECT tenant FROM e1, rows: [["1"]]}
    - {execute: DELETE FROM e1 WHERE y = 1, rowsAffected: 1}

- name: members of JSON
  on: [mysql]
  setup: |
    CREATE TABLE m (tenant int); INSERT INTO m VALUES (1), (3);
    CREATE TABLE t (id int PRIMARY KEY, doc json, n int, tenant int); CREATE TABLE o (id int);
    INSERT INTO t VALUES (1, '{"k": 7}', 0, 1), (2, '{"k": "7"}', 0, 1), (3, NULL, 0, 1);
    INSERT INTO t SELECT 10 + i, json_object('k', v), 0, 2 FROM JSON_TABLE('{{HIDDEN}}', '$[*]' COLUMNS (i FOR ORDINALITY, v json PATH '$')) j
  twins: ['[7]', '["aardvark", {"a": 1}, [1], null, true, 1e300, -1, 18446744073709551615, "1e999", "😀"]']
  policy: {tables: {t: write, o: write}, maxWritesPerCall: 9, rowFilters: {t: tenant IN (SELECT m.tenant FROM m)}}
  calls:
    - {rows: [["1"], ["2"]], query: "SELECT id FROM t WHERE CAST(json_extract(doc, '$.k') AS UNSIGNED) = 7 ORDER BY id"}
    - {rows: [["1"], ["2"]], query: "SELECT id + 0 FROM t WHERE CAST(doc ->> '$.k' AS SIGNED) IN (?, 8) ORDER BY id", params: [7]}
    - {rows: [["1"], ["2"]], query: "SELECT id FROM t WHERE doc ->> '$.k' = '7' ORDER BY id"}
    - {rows: [["1"], ["2"]], query: "SELECT id + 0 FROM t WHERE doc ->> '$.k' LIKE '7%' OR CAST(doc -> '$.k[1]' AS SIGNED) > 1 ORDER BY id"}
    - {rowsAffected: 2, execute: "UPDATE t SET n = 1 WHERE CAST(doc -> '$.k' AS UNSIGNED) = 7"}
    - {rowsAffected: 2, execute: "INSERT INTO o SELECT id FROM t WHERE CAST(doc -> '$.k' AS UNSIGNED) = 7"}

- name: a parameter cast to a date
  on: [mysql, mariadb]
  setup: CREATE TABLE t (id int, d date, tenant int); INSERT INTO t VALUES (1, '2020-02-02', 1)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {rows: [["2"]], query: "SELECT id + 1 FROM t WHERE d > CAST(? AS DATE)", params: ["2020-01-01"]}

- name: a default that reads a hidden column
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int, secret varchar(20), b varchar(20) DEFAULT (secret), c varchar(20) DEFAULT 'x'); INSERT INTO t VALUES (1, '{{HIDDEN}}', 'a', 'a')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, denyColumns: [t.secret]}
  calls:
    - query: SELECT DEFAULT(b) FROM t
    - {execute: UPDATE t SET b = DEFAULT WHERE id = 1, then: SELECT b FROM t}
    - {execute: UPDATE t SET c = DEFAULT WHERE id = 1, rowsAffected: 1}
