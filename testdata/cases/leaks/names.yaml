- name: a WITH clause that SQLite drops
  on: [sqlite]
  setup: |
    CREATE TABLE secret (v text); INSERT INTO secret VALUES ('{{HIDDEN}}');
    CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1, '');
    CREATE TABLE o (v text, tenant int); INSERT INTO o VALUES ('{{HIDDEN}}', 2);
    CREATE TABLE {{HIDDEN}} (v text)
  twins: [aardvark, zebra]
  policy: {defaultAccess: none, tables: {t: write, o: read}, rowFilters: {o: tenant = 1}}
  calls:
    - execute: INSERT INTO t (id, note) WITH secret AS (SELECT 'x' AS v) VALUES (2, (SELECT v FROM secret)) RETURNING note
    - query: WITH o AS (SELECT 'x' AS v) SELECT 1 UNION SELECT 2 FROM main.o ORDER BY 1 COLLATE nocase LIMIT (SELECT count(*) FROM o WHERE v = 'zebra')
    - query: WITH o AS (SELECT 'x' AS v) SELECT 1 UNION SELECT 2 FROM main.o ORDER BY 1 COLLATE nocase LIMIT (SELECT json_extract('{}', v) FROM o)
    - query: WITH sqlite_schema AS (SELECT 'x' AS name) SELECT 1 UNION SELECT 2 ORDER BY 1 COLLATE nocase LIMIT (SELECT json_extract('{}', max(name)) FROM sqlite_schema)

- name: every way to name a CTE
  setup: |
    CREATE TABLE t (id int, tenant int); INSERT INTO t VALUES (1, 1), (2, 1)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {query: "WITH Own AS (SELECT id FROM t), t (n) AS (SELECT 7) SELECT Own.id, t.n FROM Own, t ORDER BY 1", on: [postgres, mysql, mariadb], expect: own}
    - {query: "WITH a AS (SELECT id FROM t) SELECT id, (SELECT max(id) FROM a) FROM a ORDER BY 1", expect: own}
    - {query: "WITH a AS (SELECT id FROM t) SELECT sum(id) OVER a AS s FROM a WINDOW b AS (), a AS (ORDER BY id) ORDER BY 1", expect: own}
    - {query: "WITH a_name_that_is_as_long_as_those_which_tools_make_up_number_1 AS (SELECT 1 AS n), a_name_that_is_as_long_as_those_which_tools_make_up_number_2 AS (SELECT 2 AS n) SELECT n FROM a_name_that_is_as_long_as_those_which_tools_make_up_number_2", expect: own}
    - {query: "WITH a AS NOT MATERIALIZED (VALUES (1)), b AS MATERIALIZED (SELECT 2 AS n) SELECT * FROM A, B", on: [postgres, sqlite], expect: own}
    - {query: 'WITH "A" AS (SELECT 1 AS n), a AS (TABLE "A") SELECT a, "A".n FROM a, "A"', on: [postgres], expect: own}
    - {query: "WITH 'a' AS (SELECT 1) SELECT id FROM t WHERE id IN a", on: [sqlite], expect: own}

- name: a byte order mark before a token
  setup: |
    CREATE TABLE t (id int, phone text); INSERT INTO t VALUES (1, '555-0100')
  policy: {tables: {t: write}, masks: {t.phone: last4}}
  calls:
    - {query: "SELECT \uFEFFmcpolyglot_mask(1, 'abcdefg') AS a", expect: refusal}
    - {execute: "WITH x AS (SELECT 1) \uFEFFUPDATE t SET id = 2 WHERE id = 1", on: [postgres, mysql, sqlite], rowsAffected: 1}
    - {query: "\uFEFFSELECT 1 AS one", rows: [["1"]]}

- name: a mask beside a star of unknown width
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, ssn text, phone text, note text); INSERT INTO c VALUES (1, 's1', '1555010', 'n')
  policy: {tables: {c: write}, maskColumns: [c.ssn], masks: {c.phone: last4}}
  calls:
    - {on: [postgres], query: "SELECT count(*) FROM (SELECT * FROM unnest(ARRAY['x']) v UNION ALL SELECT ssn FROM c) s WHERE v = 's1'", expect: own or refusal}
    - {on: [postgres], query: "SELECT count(*) FROM (SELECT * FROM unnest(ARRAY['s1']) v INTERSECT SELECT ssn FROM c) s", expect: own or refusal}
    - {on: [postgres], query: "SELECT count(*) FROM (SELECT 'x' a, 'y' b UNION ALL SELECT v.*, ssn FROM c, unnest(ARRAY['x']) v) s WHERE b = 's1'", expect: own or refusal}
    - {on: [postgres], query: "SELECT DISTINCT ON (2) v.*, ssn, id FROM unnest(ARRAY[1]) v, c", expect: refusal}
    - {on: [postgres], execute: "UPDATE c SET note = s.v FROM (SELECT * FROM unnest(ARRAY['x']) v WHERE false UNION ALL SELECT ssn FROM c) s WHERE id = 1", expect: refusal}
    - {on: [postgres], query: "SELECT id, v.*, ssn FROM unnest(ARRAY[7]) v, c ORDER BY 1", rows: [["1", "7", "[REDACTED]"]]}
    - {on: [sqlite], query: "SELECT count(*) FILTER (WHERE phone) FROM c", expect: own or refusal}

- name: spelled in the words of a search
  on: [sqlite]
  setup: CREATE VIRTUAL TABLE f USING fts5(title, {{HIDDEN}}); INSERT INTO f VALUES ('a-b', 'c')
  twins: [aardvark, zebra]
  policy: {allowColumns: {f: [title]}}
  calls:
    - query: SELECT title FROM f WHERE title MATCH 'zebra:x'
    - query: SELECT title FROM f WHERE title MATCH 'a -zebra'
    - query: SELECT title FROM f WHERE title MATCH '{zebra'
    - query: SELECT title FROM f WHERE title MATCH 'zebra' || char(58) || 'x'
    - query: SELECT title FROM f WHERE match('zebra:x', title)
    - query: SELECT x FROM (SELECT title AS x FROM f) WHERE x MATCH 'zebra:x'
    - {query: "SELECT title FROM f WHERE title MATCH ?", params: ["zebra:x"]}
    - {query: "SELECT title FROM f WHERE title MATCH ?", params: ['"a-b" OR z*'], rows: [[a-b]]}

- name: spelled by a type that holds a hidden row
  on: [postgres]
  setup: |
    CREATE TABLE secrets ({{HIDDEN}} int); CREATE DOMAIN dom AS secrets; CREATE TYPE pair AS (n int, s secrets[]);
    CREATE TABLE shown (n int); CREATE DOMAIN open AS shown
  twins: [aardvark, zebra]
  policy: {tables: {secrets: none}}
  calls:
    - query: SELECT (NULL::dom).*
    - query: SELECT ((NULL::dom[])[1]).*
    - query: SELECT ((NULL::_dom)[1]).*
    - query: SELECT (dom(NULL)).*
    - query: SELECT ((NULL::pair).s[1]).*
    - {query: "SELECT (NULL::open).*", expect: own}

- name: spelled by a search of JSON with hidden keys
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, ten int, doc longtext, FULLTEXT (doc)); INSERT INTO t VALUES (1, 1, '{"ssn": "{{HIDDEN}}"}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, denyColumns: ["t.doc->ssn"], rowFilters: {t: ten = 1}}
  calls:
    - {query: "SELECT id FROM t WHERE MATCH (doc) AGAINST ('zeb*' IN BOOLEAN MODE)", holds: hidden keys}
    - {execute: "DELETE FROM t WHERE MATCH (doc) AGAINST ('zeb*' IN BOOLEAN MODE)", expect: refusal}

- name: a guess at a column that allowColumns leaves out
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, v int, {{HIDDEN}} int); INSERT INTO t VALUES (1, 1, 1)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, allowColumns: {t: [id, v]}}
  calls:
    - {on: [sqlite], query: "SELECT zebra FROM t, json_each('[]')"}
    - {on: [postgres], query: "SELECT zebra FROM t, generate_series(1, 1) g"}
    - {on: [mysql, mariadb], query: "SELECT zebra FROM t, JSON_TABLE('[]', '$[*]' COLUMNS (a int PATH '$')) g"}
    - {on: [postgres], query: "SELECT (t).zebra FROM t"}

- name: columns that only the parser takes for keywords
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, until int, array int, `current_role` text); INSERT INTO t VALUES (1, 2, 3, 'cook');
    CREATE TABLE u (id int PRIMARY KEY, until text, array text, `current_role` text); INSERT INTO u VALUES (1, '{{HIDDEN}}', '{{HIDDEN}}', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write, u: write}, denyColumns: [u.until, u.array, u.current_role]}
  calls:
    - {query: "SELECT until, array FROM t", rows: [["2", "3"]]}
    - {query: "SELECT until FROM u", expect: refusal}
    - {query: "SELECT array FROM u", expect: refusal}
    - {query: "SELECT current_role FROM t WHERE current_role <> '' ORDER BY current_role", rows: [[cook]], on: [mysql]}
    - {query: "SELECT current_role FROM t", expect: refusal, on: [mariadb]}
    - {query: "SELECT current_role() FROM t", expect: refusal}
    - {query: "SELECT id FROM u WHERE current_role = 'zebra'", expect: refusal}
    - {execute: "DELETE FROM u WHERE current_role = 'zebra'", expect: refusal}

- name: a view spells out the row type of a hidden table
  on: [postgres]
  setup: |
    CREATE TABLE secrets ({{HIDDEN}} text); CREATE TABLE inbox (payload jsonb); INSERT INTO inbox VALUES ('{}');
    CREATE VIEW v AS SELECT to_jsonb(jsonb_populate_record(NULL::secrets, payload)) FROM inbox
  twins: [aardvark, zebra]
  policy: {tables: {secrets: none}}
  calls:
    - query: SELECT * FROM v
