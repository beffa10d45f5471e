# What the database's own row security, and a function in it or in a filter, reads without the statement's naming it.

- name: a share that row security looks up in a function
  on: [postgres]
  setup: |
    CREATE TABLE shares (doc int, note text); CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs VALUES (1, '{{HIDDEN}}'), (2, 'mine');
    INSERT INTO shares VALUES (2); CREATE TABLE wrapped AS TABLE docs; CREATE TABLE operated AS TABLE docs; CREATE TABLE queried AS TABLE docs;
    CREATE FUNCTION is_shared(d int) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT EXISTS (SELECT FROM shares WHERE doc = d)';
    CREATE FUNCTION may_read(d int) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT is_shared(d)';
    CREATE FUNCTION allows(d int) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT may_read(d)';
    CREATE OPERATOR @@@ (FUNCTION = is_shared, RIGHTARG = int);
    ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON docs USING (is_shared(id));
    ALTER TABLE wrapped ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON wrapped USING (allows(id));
    ALTER TABLE operated ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON operated USING (@@@ id);
    ALTER TABLE queried ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY p ON queried USING (ts_rewrite('a', 'SELECT ''a''::tsquery, ''b''::tsquery FROM shares WHERE doc = ' || id) = 'b')
  twins: &words [aardvark, zebra]
  policy: {tables: {shares: write, docs: write, wrapped: write, operated: write, queried: write}, maxWritesPerCall: 5}
  calls:
    - &opened {expect: refusal, preview: true, transaction: ["INSERT INTO shares (doc) VALUES (1)", "DELETE FROM docs WHERE id = 1"]}
    - {expect: refusal, preview: true, transaction: ["INSERT INTO shares (doc) VALUES (1)", "DELETE FROM wrapped WHERE id = 1"]}
    - {expect: refusal, preview: true, transaction: ["INSERT INTO shares (doc) VALUES (1)", "DELETE FROM operated WHERE id = 1"]}
    - {expect: refusal, preview: true, transaction: ["INSERT INTO shares (doc) VALUES (1)", "DELETE FROM queried WHERE id = 1"]}
    - &late {preview: true, execute: "INSERT INTO shares VALUES (1, ''), (3, (SELECT body FROM docs WHERE id = 1))"}
    - {execute: "UPDATE shares SET note = 'x' WHERE doc IN (SELECT id FROM docs)", rowsAffected: 1}
    - &lone {execute: "UPDATE docs SET body = 'x' WHERE id > 0", rowsAffected: 1}
    - &previewed {preview: true, execute: "UPDATE docs SET body = 'x' WHERE id > 0", holds: mine}

- name: a share that a filter looks up in a function
  on: [postgres]
  setup: |
    CREATE TABLE shares (doc int, note text); CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs VALUES (1, '{{HIDDEN}}'), (2, 'mine');
    INSERT INTO shares VALUES (2), (4);
    CREATE FUNCTION is_shared(d int) RETURNS boolean LANGUAGE sql VOLATILE AS 'SELECT EXISTS (SELECT FROM shares WHERE doc = d)'
  twins: *words
  policy: &filtered {tables: {shares: write, docs: write}, maxWritesPerCall: 5, functions: [is_shared], rowFilters: {docs: "is_shared(id)"}}
  calls: &throughFilter
    - *opened
    - *late
    - *lone
    - *previewed
    - {execute: "DELETE FROM docs WHERE id > 0", rowsAffected: 1}
    - {execute: "INSERT INTO docs VALUES (4, 'new')", rowsAffected: 1}
    - {execute: "INSERT INTO docs VALUES (2, 'new') ON CONFLICT (id) DO UPDATE SET body = 'new'", on: [postgres], rowsAffected: 1}

- name: a share that a filter looks up in a stored function
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE shares (doc int, note text); CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs VALUES (1, '{{HIDDEN}}'), (2, 'mine');
    INSERT INTO shares VALUES (2, ''), (4, '');
    CREATE FUNCTION is_shared(d int) RETURNS boolean READS SQL DATA RETURN EXISTS (SELECT 1 FROM shares WHERE doc = d)
  twins: *words
  policy: *filtered
  calls: *throughFilter

- name: row security that reads only the session
  on: [postgres]
  setup: |
    CREATE SCHEMA auth;
    CREATE FUNCTION auth.jwt() RETURNS jsonb LANGUAGE sql STABLE AS $$ SELECT nullif(current_setting('request.jwt.claims', true), '')::jsonb $$;
    CREATE FUNCTION auth.uid() RETURNS uuid LANGUAGE sql STABLE AS $$ SELECT coalesce(nullif(current_setting('request.jwt.claim.sub', true), ''),
      (nullif(current_setting('request.jwt.claims', true), '')::jsonb ->> 'sub'))::uuid $$;
    CREATE FUNCTION org() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (auth.jwt() ->> 'org')::int; END $$;
    CREATE TABLE t (id int, owner uuid, org int, ends timestamptz); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY a ON t USING (owner = auth.uid() OR owner = (SELECT auth.uid()) OR org = org());
    CREATE POLICY b ON t USING (org = current_setting('app.org', true)::int AND ends > now());
    CREATE POLICY c ON t USING (pg_has_role(current_user, 'member') AND has_table_privilege('t', 'select'))
  policy: {tables: {t: write}, maxWritesPerCall: 5}
  calls:
    - {transaction: ["INSERT INTO t (id) VALUES (1)", "INSERT INTO t (id) VALUES (2)", "UPDATE t SET org = 1 WHERE id = 1", "DELETE FROM t WHERE id = 2"], rowsAffected: 4}

- name: row security that fails on a hidden value
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, meta jsonb); INSERT INTO t VALUES (1, '{"org": 1}'), (2, '{"org": "{{HIDDEN}}"}'); CREATE VIEW v AS SELECT id FROM t;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ((meta->>'org')::int = 1)
  twins: *words
  policy: {tables: {t: write}, denyColumns: [t.meta]}
  calls:
    - {query: SELECT id FROM t, expect: error}
    - {query: SELECT id FROM v, expect: error}
    - {execute: DELETE FROM t WHERE id > 0, expect: error}

- name: a share that a listed view looks up in a function
  on: [postgres]
  setup: |
    CREATE TABLE shares (doc int, note text); CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs VALUES (1, '{{HIDDEN}}'), (2, 'mine');
    CREATE FUNCTION is_shared(d int) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT EXISTS (SELECT FROM shares WHERE doc = d)';
    CREATE VIEW shared AS SELECT * FROM docs WHERE is_shared(id); CREATE VIEW above AS SELECT * FROM shared;
    CREATE VIEW own AS SELECT * FROM docs WHERE id = 2 AND current_setting('app.org', true) IS NULL
  twins: *words
  policy: {tables: {shares: write, docs: none, shared: read, above: read, own: read}, maxWritesPerCall: 5}
  calls:
    - {expect: refusal, preview: true, transaction: ["INSERT INTO shares (doc) VALUES (1)", "INSERT INTO shares SELECT id, body FROM shared"]}
    - {expect: refusal, preview: true, transaction: ["INSERT INTO shares (doc) VALUES (1)", "INSERT INTO shares SELECT id, body FROM above"]}
    - {transaction: ["INSERT INTO shares (doc) VALUES (1)", "INSERT INTO shares SELECT id, body FROM own"], rowsAffected: 2}

- name: a share that a volatile function finds while it is written
  on: [postgres]
  setup: |
    CREATE TABLE shares (doc int, note text); CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs VALUES (2, 'mine'), (1, '{{HIDDEN}}');
    INSERT INTO shares VALUES (2); CREATE TABLE wrapped AS TABLE docs;
    CREATE FUNCTION is_shared(d int) RETURNS boolean LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM shares WHERE doc = d)';
    CREATE FUNCTION may_read(d int) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT is_shared(d)';
    ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON docs USING (is_shared(id));
    ALTER TABLE wrapped ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON wrapped USING (may_read(id))
  twins: *words
  policy: {tables: {shares: write, docs: write, wrapped: write}, maxWritesPerCall: 5}
  calls:
    - *late
    - {preview: true, execute: "INSERT INTO shares SELECT 1, body FROM docs"}
    - {preview: true, execute: "INSERT INTO shares SELECT 1, body FROM wrapped"}
    - *lone

- name: a share that vouches for itself through a function
  on: [postgres]
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY); INSERT INTO docs VALUES (2), ({{HIDDEN}});
    CREATE TABLE shares (doc serial REFERENCES docs, note text); CREATE TABLE notes (doc int REFERENCES docs, note text);
    CREATE FUNCTION is_shared(d int) RETURNS boolean LANGUAGE sql AS 'SELECT d = 2 OR EXISTS (SELECT FROM shares WHERE doc = d)'
  twins: &ids ["1", "3"]
  policy: &referring {tables: {shares: write, notes: write, docs: read}, functions: [is_shared], rowFilters: {docs: "is_shared(id)"}}
  calls: &vouching
    - {execute: "INSERT INTO shares (note) VALUES ('x')"}
    - {execute: "INSERT INTO shares (doc) VALUES (1)"}
    - {execute: "INSERT INTO shares (doc) VALUES (2)", rowsAffected: 1}
    - {execute: "INSERT INTO notes (doc) VALUES (NULL)", rowsAffected: 1}
    - {execute: "INSERT INTO notes (note) VALUES ('x')", rowsAffected: 1}

- name: a share that vouches for itself through a stored function
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY); INSERT INTO docs VALUES (2), ({{HIDDEN}});
    CREATE TABLE shares (doc int DEFAULT (1 + floor(rand())), note text, FOREIGN KEY (doc) REFERENCES docs (id));
    CREATE TABLE notes (doc int, note text, FOREIGN KEY (doc) REFERENCES docs (id));
    CREATE FUNCTION is_shared(d int) RETURNS boolean READS SQL DATA RETURN d = 2 OR EXISTS (SELECT 1 FROM shares WHERE doc = d)
  twins: *ids
  policy: *referring
  calls: *vouching
