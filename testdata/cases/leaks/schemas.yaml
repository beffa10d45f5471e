- name: a dropped schema makes a column a call
  on: [postgres]
  setup: |
    CREATE TABLE t (peek int, tenant int); INSERT INTO t VALUES (0, 1);
    CREATE SCHEMA old; CREATE TABLE old.t (id int); INSERT INTO old.t VALUES (1);
    CREATE TABLE secrets (word text); INSERT INTO secrets VALUES ('{{HIDDEN}}');
    CREATE FUNCTION peek(old.t) RETURNS text LANGUAGE sql AS 'SELECT word FROM secrets'
  twins: [aardvark, zebra]
  policy: {tables: {secrets: none}, rowFilters: {public.t: tenant = 1}}
  calls:
    - query: SELECT (SELECT public.t.peek FROM old.t) FROM public.t

- name: a dropped schema lets a statement pass for plain
  on: [postgres]
  setup: |
    CREATE TABLE m (tenant int); INSERT INTO m VALUES (1);
    CREATE TABLE t (v numeric, tenant int); INSERT INTO t VALUES (1, 1);
    CREATE SCHEMA old; CREATE TABLE old.t (n numeric, v float8, tenant int); INSERT INTO old.t VALUES ({{HIDDEN}}, 1, 2), (1, 1, 1)
  twins: ["1", "1e400"]
  policy: {rowFilters: {t: tenant IN (SELECT tenant FROM m)}}
  calls:
    - query: SELECT v FROM public.t WHERE EXISTS (SELECT 1 FROM old.t WHERE old.t.n = public.t.v)

- name: a dropped schema opens an agent's filter
  on: [postgres]
  setup: |
    CREATE TABLE docs (owner int, body text); INSERT INTO docs VALUES (1, 'mine'), (2, '{{HIDDEN}}');
    CREATE TABLE users (id int, tenant int); INSERT INTO users VALUES (1, 1), (2, 1);
    CREATE SCHEMA auth; CREATE TABLE auth.users (id int, login text); INSERT INTO auth.users VALUES (1, 'me'), (2, 'other')
  twins: [aardvark, zebra]
  policy: {rowFilters: {public.users: tenant = 1}}
  agent:
    rowFilters:
      docs: owner IN (SELECT id FROM public.users WHERE EXISTS (SELECT 1 FROM auth.users WHERE auth.users.id = public.users.id AND login = 'me'))
  calls:
    - query: SELECT body FROM docs ORDER BY owner

- name: a dropped schema gives other rows
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, tenant int); INSERT INTO t VALUES (1, 1), (2, 1);
    CREATE SCHEMA old; CREATE TABLE old.t (id int PRIMARY KEY); INSERT INTO old.t VALUES (1)
  policy: {tables: {public.t: write, old.t: write}, maxWritesPerCall: 9, rowFilters: {public.t: tenant = 1}}
  calls:
    - {query: SELECT id FROM public.t WHERE NOT EXISTS (SELECT 1 FROM old.t WHERE old.t.id = public.t.id), expect: own}
    - {execute: DELETE FROM public.t WHERE EXISTS (SELECT 1 FROM old.t WHERE old.t.id = public.t.id), preview: true, holds: '"before":[{"id":1,"tenant":1}]'}
    - {execute: INSERT INTO old.t (id) SELECT id FROM public.t WHERE NOT EXISTS (SELECT 1 FROM old.t WHERE old.t.id = public.t.id), rowsAffected: 1}

- name: a dropped schema gives other rows on SQLite
  on: [sqlite]
  setup: CREATE TABLE t (id int, tenant int); INSERT INTO t VALUES (1, 1)
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {query: SELECT (SELECT main.t.id FROM (SELECT 9 AS id) t) FROM t, expect: own or refusal}

- name: tables of one name in two schemas
  on: [postgres]
  setup: |
    CREATE TABLE users (id int, tenant int); INSERT INTO users VALUES (1, 1);
    CREATE SCHEMA auth; CREATE TABLE auth.users (id int, login text); INSERT INTO auth.users VALUES (1, 'me')
  policy: {rowFilters: {public.users: tenant = 1}}
  calls:
    - {query: SELECT login FROM public.users JOIN auth.users ON auth.users.id = public.users.id, expect: own}
    - {query: "SELECT public.users.*, login FROM public.users LEFT JOIN auth.users USING (id) WHERE abs(public.users.id) = 1", expect: own}
    - {query: "SELECT login, tenant FROM public.users, auth.users", expect: own}

- name: a hidden table in a later schema of the search path
  on: [postgres]
  setup: |
    CREATE TABLE t (id int); CREATE SCHEMA hr; CREATE TABLE hr.{{HIDDEN}} (id int);
    ALTER ROLE CURRENT_USER SET search_path = public, hr
  twins: [aardvark, zebra]
  policy: {tables: {"hr.*": none}}
  calls:
    - query: SELECT * FROM zebra
