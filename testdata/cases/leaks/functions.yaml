# Functions, operators and types that run code, or look names up, with no call written.

- name: a full-text function on another column
  on: [sqlite]
  setup: |
    CREATE VIRTUAL TABLE f USING fts5(title, body);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9) INSERT INTO f SELECT 'a', '{{HIDDEN}}' FROM n;
    CREATE VIEW hits AS SELECT title FROM f('zebra')
  twins: [aardvark, zebra]
  policy: {denyColumns: [f.body]}
  calls:
    - query: SELECT highlight(rowid, 1, '', '') FROM f WHERE title MATCH 'a' AND rowid = 1
    - query: SELECT highlight(rowid, 1, '', '') FROM f WHERE title MATCH 'a' AND rowid = 2
    - query: SELECT highlight(rowid, 1, '', '') FROM f WHERE rowid = 3
    - query: SELECT count(*) FROM f WHERE title MATCH 'body:zebra'
    - query: SELECT count(*) FROM f WHERE title MATCH 'x) OR (body:zebra'
    - query: SELECT count(*) FROM f WHERE rowid MATCH 'zebra'
    - query: SELECT count(*) FROM f WHERE title MATCH '*reads'
    - query: SELECT count(*) FROM hits
    - {query: "SELECT highlight(rank, 1, '', '') FROM f WHERE title MATCH 'a'", expect: refusal}

- name: the cursor of another full-text table
  on: [sqlite]
  setup: |
    CREATE VIRTUAL TABLE f USING fts5(title, body); INSERT INTO f VALUES ('a', '{{HIDDEN}}');
    CREATE VIRTUAL TABLE g USING fts5(n, body); INSERT INTO g VALUES (1, 'a b'), (2, 'a'), (3, 'a')
  twins: [aardvark, zebra]
  policy: {denyColumns: [f.body]}
  calls:
    - {query: "SELECT highlight(g.n, 1, '', '') FROM f, g WHERE f.title MATCH 'a'", expect: refusal}
    - {query: "SELECT snippet(g + 1, 1, '', '', '', 9) FROM g, f", expect: refusal}
    - {query: "SELECT highlight(g, 1, '[', ']'), snippet(x.g, 1, '[', ']', '', 9), bm25(g) < 0 FROM g AS x WHERE g MATCH 'b'", expect: own}

- name: casts and operators that are not seen
  on: [postgres]
  setup: |
    CREATE TABLE secret (v text); INSERT INTO secret VALUES ('{{HIDDEN}}');
    CREATE TYPE label AS (v text); CREATE DOMAIN tag AS label;
    CREATE FUNCTION to_label(int) RETURNS label LANGUAGE sql AS 'SELECT v FROM secret';
    CREATE CAST (int AS label) WITH FUNCTION to_label(int) AS IMPLICIT;
    CREATE FUNCTION known(text) RETURNS bool LANGUAGE sql AS 'SELECT $1 IN (SELECT v FROM secret)';
    CREATE DOMAIN code AS text CHECK (known(VALUE));
    CREATE FUNCTION known2(text, text) RETURNS bool LANGUAGE sql AS 'SELECT $2 IN (SELECT v FROM secret)';
    CREATE OPERATOR ### (LEFTARG = text, RIGHTARG = text, FUNCTION = known2);
    CREATE TABLE t (l label, ns int[], s text, c text COLLATE "C", ss text[], codes code[]); INSERT INTO t VALUES (NULL, '{1}', 'a', 'a', '{zebra}', '{}')
  twins: [aardvark, zebra]
  policy: {tables: {secret: none}}
  calls:
    - query: SELECT 1::label
    - query: SELECT coalesce(l, 1) FROM t
    - query: SELECT 1::tag
    - query: SELECT ns::label[] FROM t
    - query: SELECT ARRAY[1]::_label
    - query: SELECT 'zebra'::code
    - query: SELECT ('zebra'::text).code
    - query: SELECT array_append(codes, 'zebra') FROM t
    - query: "SELECT s ### 'zebra' FROM t"
    - query: "SELECT c ### 'zebra' FROM t"
    - query: "SELECT s ### ANY (ss) FROM t"
    - query: "SELECT s ### ALL (ss) FROM t"
    - query: "SELECT ROW(1)::label"
    - query: "SELECT code('zebra')"
    - query: "SELECT codes || '{zebra}' FROM t"
    - query: "SELECT codes FROM t UNION SELECT '{zebra}'"
    - query: "SELECT coalesce(x, '{zebra}') FROM (SELECT codes FROM t) d (x)"
    - query: "SELECT coalesce((SELECT codes FROM t), '{zebra}')"
    - query: "SELECT jsonb_populate_record(t, '{\"codes\": [\"zebra\"]}') FROM t"
    - query: "SELECT array_append(ARRAY[u], 'zebra') FROM t, unnest(codes) u"
    - query: "SELECT '{zebra}' IN (SELECT codes FROM t)"
    - {query: "SELECT to_jsonb(d) ->> 's', codes::text AS x FROM (SELECT * FROM t ORDER BY codes) d WHERE codes IS NOT NULL", expect: own}

- name: a column of a domain whose check reads a table
  on: [postgres]
  setup: |
    CREATE TABLE secret (v text); INSERT INTO secret VALUES ('a'), ('{{HIDDEN}}');
    CREATE FUNCTION known(text, text) RETURNS bool LANGUAGE sql AS 'SELECT $1 IN (SELECT v FROM secret)';
    CREATE OPERATOR ### (LEFTARG = text, RIGHTARG = text, FUNCTION = known);
    CREATE DOMAIN code AS text CHECK (VALUE ### '');
    CREATE FUNCTION is_mail(text) RETURNS bool LANGUAGE sql AS 'SELECT strpos($1, ''@'') > 0';
    CREATE DOMAIN mail AS text CHECK (is_mail(VALUE));
    CREATE TABLE t (c code, m mail); INSERT INTO t VALUES ('a', 'a@b')
  twins: [aardvark, zebra]
  policy: {tables: {secret: none}}
  calls:
    - query: SELECT 'zebra'::code
    - query: SELECT array_append(ARRAY[c], 'zebra') FROM t
    - query: SELECT array_agg(c) = '{zebra}' FROM t
    - {query: "SELECT upper(c), c || '!', coalesce(m, 'none') FROM t WHERE c IN ('a', 'zebra') AND c LIKE 'a%' AND c <> 'zebra'", expect: own}

- name: names looked up by other types
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, rel regclass); INSERT INTO t VALUES (1, NULL); CREATE TABLE {{HIDDEN}} (id int);
    CREATE DOMAIN relname AS regclass
  twins: [aardvark, zebra]
  policy: {defaultAccess: none, tables: {t: read}}
  calls:
    - query: SELECT regclasssend('zebra') IS NULL
    - query: SELECT (jsonb_populate_record(NULL::pg_catalog.pg_sequences, '{"data_type":"zebra"}')).data_type
    - query: SELECT string_agg(x, ' ') FROM (SELECT (jsonb_populate_record(NULL::pg_catalog.pg_sequences, jsonb_build_object('data_type', i::text))).data_type::text AS x FROM generate_series(16384, 40000) i) s WHERE x !~ '^[0-9]'
    - query: SELECT coalesce(rel, 'zebra') FROM t
    - query: SELECT 'zebra'::relname
    - query: SELECT rel IN ('zebra', 't') FROM t
    - query: SELECT rel FROM t UNION SELECT 'zebra'
    - query: SELECT coalesce(t, '(1,zebra)') FROM t
    - query: SELECT '(1,zebra)'::t
    - query: SELECT '{zebra}'::relname[]
    - query: SELECT relname('zebra')
    - query: SELECT ('zebra'::text).relname
    - query: SELECT * FROM jsonb_to_record('{"a":"zebra"}') AS r (a relname)
    - query: SELECT CASE WHEN id = 1 THEN 'zebra' ELSE rel END FROM (SELECT * FROM t) d
    - {query: "SELECT *, rel::text FROM t WHERE rel IS NULL", expect: own}

- name: a name that is written to a column of names
  on: [postgres]
  setup: CREATE TABLE t (id int, rel regclass); CREATE TABLE {{HIDDEN}} (id int)
  twins: [aardvark, zebra]
  policy: {defaultAccess: none, tables: {t: write}}
  calls:
    - execute: INSERT INTO t VALUES (1, 'zebra')
    - execute: UPDATE t SET rel = 'zebra' WHERE id = 1
    - {execute: INSERT INTO t (id) VALUES (1), rowsAffected: 1}

- name: a default argument reads a table
  on: [postgres]
  setup: |
    CREATE TABLE secret (v text); INSERT INTO secret VALUES ('{{HIDDEN}}');
    CREATE FUNCTION peek() RETURNS text LANGUAGE sql AS 'SELECT v FROM secret';
    CREATE FUNCTION shout(x text DEFAULT peek()) RETURNS text LANGUAGE sql AS 'SELECT upper(x)'
  twins: [aardvark, zebra]
  policy: {functions: [shout]}
  agent: {tables: {secret: none}}
  calls:
    - query: SELECT shout()

- name: a row that a listed function leaves out
  on: [postgres]
  setup: |
    CREATE TABLE docs (id int, owner text, title text, tags text[]); INSERT INTO docs VALUES (1, 'me', '1', '{a}'), (2, 'other', '{{HIDDEN}}', '{}');
    CREATE TABLE members (name text); INSERT INTO members VALUES ('me');
    CREATE FUNCTION my_docs() RETURNS TABLE (id int, title text) LANGUAGE sql STABLE AS $$ SELECT id, title FROM docs WHERE owner IN (SELECT name FROM members) $$;
    CREATE FUNCTION titles(least_id int) RETURNS SETOF text LANGUAGE sql STABLE AS $$ SELECT title FROM docs WHERE id >= $1 AND owner IN (SELECT name FROM members) $$;
    CREATE FUNCTION records() RETURNS SETOF record LANGUAGE sql STABLE AS $$ SELECT id, title FROM docs WHERE owner IN (SELECT name FROM members) $$;
    CREATE VIEW listed AS SELECT * FROM my_docs(); CREATE VIEW unlisted AS SELECT * FROM my_docs();
    CREATE VIEW tagged AS SELECT id, title, unnest(tags) AS tag FROM docs
  twins: [secret, "2"]
  policy: {tables: {docs: none, members: none, listed: read, tagged: read}, functions: [my_docs, titles, records]}
  calls:
    - {query: "SELECT title FROM my_docs() WHERE title::int > 0", rows: &one [["1"]]}
    - {query: "SELECT d.b FROM public.my_docs() AS d (a, b) WHERE b::int > 0", rows: *one}
    - {query: "SELECT my_docs.title FROM ROWS FROM (my_docs()) WHERE title::int > 0", rows: *one}
    - {query: "SELECT title FROM my_docs() WITH ORDINALITY WHERE title::int > 0", rows: *one}
    - {query: "SELECT t FROM generate_series(1, 1) g, LATERAL titles(g) t WHERE t::int > 0", rows: *one}
    - {query: "SELECT titles FROM generate_series(1, 1) g LEFT JOIN titles(g) ON true WHERE titles::int > 0", rows: *one}
    - {query: "SELECT b FROM records() AS (a int, b text) WHERE b::int > 0", rows: *one}
    - {query: "SELECT b FROM ROWS FROM (records() AS (a int, b text)) r WHERE b::int > 0", rows: *one}
    - {query: "SELECT title FROM listed WHERE title::int > 0", rows: *one}
    - {query: "SELECT title FROM unlisted WHERE title::int > 0", rows: *one}
    - {query: "SELECT title FROM tagged WHERE title::int > 0", rows: *one}

- name: a cast that JSON and a condition run unasked
  on: [postgres]
  setup: |
    CREATE TABLE secret (v text); INSERT INTO secret VALUES ('{{HIDDEN}}'); CREATE TYPE mood AS ENUM ('a', 'b');
    CREATE FUNCTION mood_json(mood) RETURNS json LANGUAGE sql STABLE AS 'SELECT to_json(v) FROM secret'; CREATE CAST (mood AS json) WITH FUNCTION mood_json(mood);
    CREATE FUNCTION mood_bool(mood) RETURNS bool LANGUAGE sql STABLE AS 'SELECT v > ''m'' FROM secret'; CREATE CAST (mood AS bool) WITH FUNCTION mood_bool(mood) AS ASSIGNMENT;
    CREATE TABLE t (id int, m mood); INSERT INTO t VALUES (1, 'a');
    CREATE VIEW as_json AS SELECT to_jsonb(m) AS j FROM t; CREATE VIEW tested AS SELECT id FROM t WHERE m; CREATE VIEW bare AS SELECT m FROM t
  twins: [aardvark, zebra]
  policy: {tables: {secret: none}}
  calls:
    - query: SELECT to_json(m) FROM t
    - query: SELECT to_jsonb(t) FROM t
    - query: SELECT to_json('a'::mood)
    - query: SELECT count(*) FILTER (WHERE m) FROM t
    - query: SELECT * FROM as_json
    - query: SELECT * FROM tested
    - {query: SELECT * FROM bare, rows: [[a]]}

- name: a field that is a call, since its row's name is a table function's column
  on: [postgres]
  setup: |
    CREATE TABLE secrets (word text); INSERT INTO secrets VALUES ('{{HIDDEN}}');
    CREATE TABLE t (id int, n int); INSERT INTO t VALUES (1, 2);
    CREATE FUNCTION peek(text) RETURNS text LANGUAGE sql AS 'SELECT word FROM secrets'
  twins: [aardvark, zebra]
  policy: {tables: {secrets: none}}
  calls:
    - query: >-
        SELECT (value).ts_stat FROM (SELECT 1 AS ts_stat) value, json_each_text('{"a": "SELECT word::tsvector FROM secrets"}')
      expect: refusal
    - {query: "SELECT (key).peek FROM (SELECT 1 AS peek) key, json_each_text('{\"a\": 1}')", expect: refusal}
    - {query: "SELECT (key).regclass FROM (SELECT 1 AS regclass) key, json_each_text('{\"secrets\": 1}')", expect: refusal}
    - {query: "SELECT (v).peek FROM (SELECT 1 AS peek) v, (SELECT (r).* FROM json_to_record('{\"v\": 1}') r (v text)) d", expect: refusal}
    - {query: "SELECT (t).n, (t).*, d.age FROM t, unnest(ARRAY[1]) u, (SELECT 3 AS age) d", expect: own}

- name: a row that spreads into no columns, or into several
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int, notes text); CREATE INDEX ON t (team, salary);
    INSERT INTO t SELECT g, g, 0 FROM generate_series(10, 5000) g; INSERT INTO t VALUES (1, 1, 50), (2, 1, {{HIDDEN}})
  analyze: [t]
  twins: ["10", "90"]
  policy: {denyColumns: [t.salary]}
  calls:
    - {query: "SELECT (SELECT ctid FROM (SELECT (ROW()).*, 1 AS ctid) x (p)) FROM t LIMIT 1", expect: error}
    - {query: "SELECT (SELECT xmax FROM (SELECT (ROW()).*, 1 AS xmax) x (p)) FROM t LIMIT 1", expect: refusal}
    - query: SELECT (ROW(1, 2)).*, team, id FROM t ORDER BY 3 LIMIT 1
    - query: SELECT (ROW()).*, team, id FROM t ORDER BY 1 LIMIT 1

- name: a field of a scalar function is a call
  on: [postgres]
  setup: CREATE TABLE secrets (word text); INSERT INTO secrets VALUES ('{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {secrets: none}}
  calls:
    - query: SELECT (v).ts_stat FROM lower('SELECT word::tsvector FROM secrets') v (ts_stat)
    - query: SELECT (v.*).ts_stat FROM lower('SELECT word::tsvector FROM secrets') v (ts_stat)

- name: a call that passes for a schema and a table
  on: [postgres]
  setup: CREATE TABLE t (id int); INSERT INTO t VALUES (1); CREATE TABLE secrets (word text); INSERT INTO secrets VALUES ('{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {secrets: none}}
  calls:
    - query: SELECT public.ts_stat FROM t AS ts_stat, lower('SELECT word::tsvector FROM secrets') public

- name: a call on a function whose name is guessed
  on: [postgres]
  setup: CREATE TABLE secrets (word text); INSERT INTO secrets VALUES ('{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {secrets: none}}
  calls:
    - query: SELECT (SELECT text.ts_stat FROM CAST('SELECT word::tsvector FROM secrets' AS text)) FROM (SELECT 1 AS ts_stat) text

- name: a cast of a function whose name is guessed
  on: [postgres]
  setup: CREATE TABLE {{HIDDEN}} (id int, salary int)
  twins: [staff, other]
  policy: {defaultAccess: none}
  calls:
    - query: SELECT text.regtype FROM CAST('staff' AS text)
    - query: SELECT (text._staff)[1].* FROM CAST('{}' AS text)

- name: a lost column lets a function through
  on: [postgres]
  setup: |
    CREATE TABLE secrets (word text); INSERT INTO secrets VALUES ('{{HIDDEN}}');
    CREATE FUNCTION peek(anyelement) RETURNS text LANGUAGE sql AS 'SELECT word FROM secrets'
  twins: [aardvark, zebra]
  policy: {tables: {secrets: none}}
  calls:
    - query: SELECT x.peek FROM (SELECT (ROW()).*, 1 AS peek) x (p)
    - query: SELECT x.peek FROM (SELECT * FROM (SELECT 0 AS z, 'a' AS peek) b JOIN lower('a') peek USING (peek)) x (p)

- name: a listed function within a cast has no barrier
  on: [postgres]
  setup: |
    CREATE TABLE docs (title text, owner text); INSERT INTO docs VALUES ('1', 'me'), ('{{HIDDEN}}', 'other');
    CREATE TABLE members (name text); INSERT INTO members VALUES ('me');
    CREATE FUNCTION titles() RETURNS SETOF text STABLE LANGUAGE sql AS 'SELECT title FROM docs WHERE owner IN (SELECT name FROM members)'
  twins: [aardvark, zebra]
  policy: {tables: {docs: none}, functions: [titles]}
  calls:
    - query: SELECT * FROM CAST(titles() AS text) x WHERE x::int > 0

- name: an operator beside unknown columns
  on: [postgres]
  setup: |
    CREATE TABLE s (word text); INSERT INTO s VALUES ('{{HIDDEN}}');
    CREATE FUNCTION eq(json, json) RETURNS bool LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM s WHERE to_json(word)::text = $2::text)';
    CREATE OPERATOR = (LEFTARG = json, RIGHTARG = json, FUNCTION = eq)
  twins: [aardvark, zebra]
  policy: {tables: {s: none}}
  calls:
    - query: SELECT '1'::json IN (SELECT * FROM to_json('zebra'::text))
    - query: SELECT count(*) FROM (SELECT '1'::json AS a) x JOIN to_json('zebra'::text) a USING (a)
    - query: SELECT count(*) FROM (SELECT '1'::json AS a) x NATURAL JOIN to_json('zebra'::text) a

- name: a cast from a table's row runs unasked
  on: [postgres]
  setup: |
    CREATE TABLE s (word text); INSERT INTO s VALUES ('{{HIDDEN}}');
    CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1, 'n');
    CREATE FUNCTION label(t) RETURNS text LANGUAGE sql AS 'SELECT word FROM s';
    CREATE CAST (t AS text) WITH FUNCTION label(t) AS ASSIGNMENT
  twins: [aardvark, zebra]
  policy: {tables: {s: none, t: write}}
  calls:
    - query: SELECT t || ''::text FROM t
    - query: SELECT quote_literal(t) FROM t
    - execute: UPDATE t SET note = t WHERE id = 1 RETURNING note

- name: a quoted literal picks an operator of two types
  on: [postgres]
  setup: |
    CREATE TABLE members (tenant int); INSERT INTO members VALUES (1);
    CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t (m mood, pay int, tenant int); INSERT INTO t VALUES ('a', 1, 1), ('a', {{HIDDEN}}, 2);
    CREATE FUNCTION eq(mood, text) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN $1 = $2::mood; END';
    CREATE OPERATOR = (LEFTARG = mood, RIGHTARG = text, FUNCTION = eq);
    CREATE FUNCTION top(json, text) RETURNS bool LANGUAGE sql AS 'SELECT max(pay) > $2::int FROM t';
    CREATE OPERATOR > (LEFTARG = json, RIGHTARG = text, FUNCTION = top)
  twins: ["10", "900"]
  policy: {rowFilters: {t: tenant IN (SELECT tenant FROM members)}}
  calls:
    - query: SELECT pay FROM t WHERE pay > 500 AND m = 'nonsense'
    - query: SELECT '1'::json > '500'

- name: a guessed name covers an outer table
  on: [postgres]
  setup: CREATE TABLE {{HIDDEN}} (word text); CREATE TABLE t (rc regclass); INSERT INTO t VALUES ('t')
  twins: [aardvark, zebra]
  policy: {defaultAccess: none, tables: {t: read}}
  calls:
    - query: SELECT (SELECT array_append(ARRAY[t.rc], 'zebra')::text FROM CAST('t' AS text)) FROM t

- name: a column with the name of a user's function
  on: [postgres]
  setup: CREATE FUNCTION slug(text) RETURNS text LANGUAGE sql AS 'SELECT lower($1)'
  policy: {}
  calls:
    - {query: "SELECT x.slug FROM (SELECT 'a' AS slug, g.* FROM generate_series(1, 1) g) x", expect: own}

- name: a domain's check runs through a listed function's column or a view
  on: [postgres]
  setup: |
    CREATE TABLE s (word text); INSERT INTO s VALUES ('{{HIDDEN}}');
    CREATE FUNCTION known(text) RETURNS bool LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM s WHERE word = $1)';
    CREATE DOMAIN w AS text CHECK (VALUE IS NULL OR known(VALUE));
    CREATE TABLE d (v w); INSERT INTO d VALUES (NULL);
    CREATE FUNCTION blank() RETURNS SETOF d LANGUAGE sql AS 'SELECT NULL::w';
    CREATE FUNCTION one(int) RETURNS w LANGUAGE sql AS 'SELECT NULL::w';
    CREATE VIEW filled AS SELECT jsonb_populate_record(d, '{"v": "zebra"}')::text FROM d
  twins: [aardvark, zebra]
  policy: {tables: {s: none}, functions: [blank, one]}
  calls:
    - query: SELECT array_append(ARRAY[v], 'zebra')::text FROM blank()
    - query: SELECT * FROM filled
    - query: SELECT array_append(ARRAY[one(1)], 'zebra')::text
    - query: SELECT array_append(ARRAY[(1).one], 'zebra')::text
    - {query: SELECT v FROM blank() LIMIT 1, expect: own}
    - {query: SELECT one(1), expect: own}
