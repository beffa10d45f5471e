- name: a correlated CTE under a nearer alias
  on: [sqlite]
  setup: |
    CREATE TABLE a (id int PRIMARY KEY, k int, tenant int); INSERT INTO a VALUES (1,1,1);
    CREATE TABLE b (id int PRIMARY KEY, k int, tenant int); INSERT INTO b VALUES (1,1,1),(2,2,1),(3,2,1); CREATE INDEX bk ON b (k);
    CREATE TABLE c (id int PRIMARY KEY, k int, tenant int); INSERT INTO c VALUES (1,2,1)
  policy: {rowFilters: {"*": tenant = 1}}
  calls:
    - expect: own
      query: SELECT (WITH w AS (SELECT count(*) n FROM b WHERE b.k = a.k) SELECT (SELECT n FROM w) FROM c a WHERE a.id = 1) FROM a WHERE a.k = 1

- name: a short option of a full-text table
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, secret text); INSERT INTO t VALUES (1, '{{HIDDEN}}');
    CREATE VIRTUAL TABLE f USING fts5(secret, cont='t');
    CREATE TABLE k (ssn text UNIQUE, number int UNIQUE, note text); INSERT INTO k VALUES ('x', length('{{HIDDEN}}'), 'a');
    CREATE VIRTUAL TABLE g USING fts5(note, content=k, content_r=number);
    CREATE VIRTUAL TABLE own USING fts5(note, tokenize = 'porter', prefix='2 3'); INSERT INTO own VALUES ('a')
  twins: [aardvark, zebra]
  policy: {denyColumns: [t.secret, k.number]}
  calls:
    - query: SELECT * FROM f
    - query: SELECT rowid FROM g
    - {query: SELECT note FROM own, rows: [[a]]}

- name: a view that names a column of a later table
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int, ssn text, secrets text); INSERT INTO t VALUES (1, '{{HIDDEN}}', '["{{HIDDEN}}"]');
    CREATE VIEW by_cte AS SELECT (WITH c AS (SELECT ssn AS v) SELECT (SELECT v FROM c) FROM t) AS x FROM (SELECT 1 AS ssn);
    CREATE VIEW by_function AS SELECT b.value FROM json_each('[1]') a, json_each(secrets) b, t;
    CREATE VIEW by_both AS WITH c AS (SELECT ssn AS v FROM json_each('[1]')) SELECT (SELECT v FROM c) AS x FROM t;
    CREATE VIEW harmless AS WITH c AS (SELECT id FROM t) SELECT id FROM c
  twins: [aardvark, zebra]
  policy: {denyColumns: [t.ssn, t.secrets]}
  calls:
    - {query: SELECT * FROM by_cte, expect: refusal}
    - {query: SELECT * FROM by_function, expect: refusal}
    - {query: SELECT * FROM by_both, expect: refusal}
    - {query: SELECT * FROM harmless, rows: [["1"]]}
