# Writes that would open a filter for the rest of a call that is then refused or undone, and ordinary calls that open nothing.

- name: a share that is not committed
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY, body varchar(30)); INSERT INTO docs VALUES (1, 'mine'), (2, '{{HIDDEN}}');
    CREATE TABLE shares (doc_id int PRIMARY KEY, who varchar(30), note varchar(30)); INSERT INTO shares VALUES (1, 'bot', NULL);
    CREATE TABLE notes (doc_id int, FOREIGN KEY (doc_id) REFERENCES docs (id));
    CREATE VIEW shared AS SELECT d.id, d.body FROM docs d JOIN shares s ON s.doc_id = d.id
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy:
    tables: {shares: write, docs: write, notes: write, shared: read}
    rowFilters: {docs: "id IN (SELECT doc_id FROM shares WHERE who = 'bot')"}
    maxWritesPerCall: 9
  calls:
    - {expect: refusal, transaction: ["INSERT INTO shares VALUES (2, 'bot', NULL)", "UPDATE shares SET note = (SELECT body FROM docs WHERE id = 2) WHERE doc_id = 1"]}
    - {expect: refusal, transaction: ["INSERT INTO shares VALUES (2, 'bot', NULL)", "UPDATE shares SET note = (SELECT body FROM shared WHERE id = 2) WHERE doc_id = 1"]}
    - {expect: refusal, transaction: ["UPDATE shares SET doc_id = 2 WHERE doc_id = 1", "DELETE FROM docs WHERE body LIKE 'z%'"]}
    - {expect: refusal, transaction: ["INSERT INTO shares VALUES (2, 'bot', NULL)", "INSERT INTO notes VALUES (2)"]}
    - execute: INSERT INTO shares VALUES (2, 'bot', NULL) RETURNING (SELECT json_extract('{}', body) FROM docs WHERE id = 2)
      on: [sqlite]
      expect: refusal
    - execute: INSERT INTO shares VALUES (2, 'bot', NULL), (3, 'bot', (SELECT body FROM docs WHERE id = 2))
      then: SELECT note FROM shares ORDER BY doc_id
    - {rowsAffected: 0, on: [postgres, sqlite], execute: "DELETE FROM shares WHERE doc_id NOT IN (SELECT id FROM docs)"}
    - {rowsAffected: 1, execute: "INSERT INTO shares SELECT id + 10, 'ann', body FROM docs"}
    - {rowsAffected: 2, transaction: ["UPDATE shares SET note = 'x' WHERE doc_id = 1", "UPDATE docs SET body = 'y' WHERE id > 0"]}
    - {rowsAffected: 2, transaction: ["UPDATE docs SET body = 'y' WHERE id > 0", "INSERT INTO shares VALUES (3, 'bot', NULL)"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO shares VALUES (3, 'bot', NULL)", "INSERT INTO docs VALUES (3, 'new')"]}

- name: a block that is lifted but not committed
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY, body varchar(30)); INSERT INTO docs VALUES (1, 'mine'), (2, '{{HIDDEN}}');
    CREATE TABLE blocks (doc_id int PRIMARY KEY); INSERT INTO blocks VALUES (2), (3);
    CREATE VIEW blocked AS SELECT doc_id FROM blocks
  twins: [aardvark, zebra]
  policy:
    tables: {blocks: write, docs: write}
    rowFilters: {docs: "NOT EXISTS (SELECT 1 FROM blocked b WHERE b.doc_id = docs.id)"}
    maxWritesPerCall: 9
  calls:
    - {expect: refusal, transaction: ["DELETE FROM blocks WHERE doc_id = 2", "DELETE FROM docs WHERE body LIKE 'z%'"]}
    - execute: DELETE FROM blocks WHERE CASE WHEN doc_id = 2 THEN true ELSE EXISTS (SELECT 1 FROM docs WHERE body LIKE 'z%') END
    - execute: UPDATE blocks SET doc_id = doc_id + 10 WHERE CASE WHEN doc_id = 2 THEN true ELSE EXISTS (SELECT 1 FROM docs WHERE body LIKE 'z%') END

- name: a parent and its children in one call
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, ten int, total int); INSERT INTO p VALUES (1, 1, 0), (2, 2, 0), (3, 1, 0);
    CREATE TABLE c (id int PRIMARY KEY, parent int, n int, FOREIGN KEY (parent) REFERENCES p (id)); INSERT INTO c VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)
  policy:
    tables: {p: write, c: write}
    rowFilters: {p: ten = 1, c: parent IN (SELECT id FROM p WHERE ten = 1)}
    maxWritesPerCall: 9
  calls:
    - transaction: ["INSERT INTO p VALUES (4, 1, 0)", "INSERT INTO c VALUES (4, 4, 5)", "UPDATE c SET n = 6 WHERE parent = 4", "UPDATE p SET total = (SELECT sum(n) FROM c WHERE parent = 4) WHERE id = 4"]
      rowsAffected: 4
    - transaction: ["DELETE FROM c WHERE parent = 1", "DELETE FROM p WHERE id = 1", "DELETE FROM c WHERE parent = 3", "DELETE FROM p WHERE id = 3"]
      rowsAffected: 4
    - {expect: refusal, transaction: ["DELETE FROM p WHERE id = 9", "INSERT INTO p VALUES (9, 1, 0)", "DELETE FROM c WHERE parent = 9"]}

- name: a parent that a deferred key lends for a moment
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, ten int, note text); INSERT INTO p VALUES (1, 1), (2, 2);
    CREATE TABLE docs (id int PRIMARY KEY, parent int, body text); INSERT INTO docs VALUES (1, 1, 'mine'), (2, 2, 'aardvark')
  policy:
    tables: {p: write}
    rowFilters: {p: ten = 1, docs: parent IN (SELECT id FROM p WHERE ten = 1)}
    maxWritesPerCall: 9
  calls:
    - transaction: ["INSERT INTO p VALUES (2, 1, NULL)", "UPDATE p SET note = (SELECT body FROM docs WHERE id = 2) WHERE id = 1", "DELETE FROM p WHERE id = 2"]
      expect: refusal

- name: a share that row security looks up
  on: [postgres]
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs VALUES (1, 'mine'), (2, 'aardvark');
    CREATE TABLE shares (doc_id int PRIMARY KEY, note text); INSERT INTO shares VALUES (1);
    CREATE TABLE log (n int); ALTER TABLE log ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY every ON log USING (true);
    ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY shared ON docs USING (id IN (SELECT doc_id FROM shares));
    CREATE POLICY staff ON docs USING ((SELECT current_setting('app.role', true)) = current_user)
  policy: {tables: {shares: write, docs: write, log: write}, maxWritesPerCall: 9}
  calls:
    - {expect: refusal, transaction: ["INSERT INTO shares VALUES (2)", "UPDATE shares SET note = (SELECT body FROM docs WHERE id = 2) WHERE doc_id = 1"]}
    - transaction: ["INSERT INTO log VALUES (1)", "UPDATE shares SET note = 'x' WHERE doc_id = 1", "UPDATE docs SET body = 'y' WHERE id > 0", "DELETE FROM log WHERE n = 1"]
      rowsAffected: 4

- name: a whole row that is saved before its child
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, ten int, org varchar(20), total int); INSERT INTO p VALUES (1, 1, 'acme', 0), (2, 2, 'acme', 0);
    CREATE TABLE c (id int PRIMARY KEY, parent int, n int, FOREIGN KEY (parent) REFERENCES p (id)); INSERT INTO c VALUES (1, 1, 1), (2, 2, 2);
    CREATE TABLE fine (id int PRIMARY KEY, parent int); INSERT INTO fine VALUES (1, 1)
  policy:
    tables: {p: write, c: write, fine: write}
    rowFilters:
      p: ten = 1 AND org = 'acme'
      c: parent IN (SELECT id FROM p WHERE ten = 1 AND org = 'acme')
      fine: parent IN (SELECT id FROM p WHERE replace(org, 'A', '') <> org)
    maxWritesPerCall: 9
  calls:
    - {expect: refusal, transaction: ["UPDATE p SET ten = 2 WHERE id = 1", "UPDATE c SET n = 5 WHERE id > 0"]}
    - {expect: refusal, transaction: ["UPDATE p SET org = 'Acme' WHERE id = 1", "DELETE FROM fine WHERE id > 0"]}
    - {expect: refusal, transaction: ["UPDATE p SET ten = 1, id = 3 WHERE id = 1", "UPDATE c SET n = 5 WHERE id > 0"]}
    - {rowsAffected: 2, transaction: ["UPDATE p SET ten = 1, org = 'acme', total = 5 WHERE id > 0", "UPDATE c SET n = 5 WHERE id > 0"]}
