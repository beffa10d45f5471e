# Writes that change what a filter looks up while they run, and checks of new rows that tell of hidden ones.

- name: a filter that looks up its table through another layer
  setup: &layers |
    CREATE TABLE t (id int PRIMARY KEY, grp int, pick int, body varchar(20)); INSERT INTO t VALUES (1, 1, 1, 'mine'), (2, {{HIDDEN}}, 0, 'x');
    CREATE TABLE g (id int PRIMARY KEY); INSERT INTO g VALUES (1), (2), (3)
  twins: ["2", "3"]
  policy: {tables: {t: write}, rowFilters: {g: "id = 1 OR id IN (SELECT pick FROM t)"}, maxWritesPerCall: 5}
  agent: {tables: {t: write}, rowFilters: {t: "grp IN (SELECT id FROM g)"}, maxWritesPerCall: 5}
  calls:
    - {preview: true, execute: "UPDATE t SET pick = 2, grp = 1 WHERE id > 0", expect: refusal}
    - {execute: "UPDATE t SET body = 'y' WHERE id > 0", rowsAffected: 1}

- name: an update that opens a row and then changes it
  setup: *layers
  twins: ["2", "3"]
  policy: {tables: {t: write}, rowFilters: {g: "id IN (SELECT pick FROM t)"}, maxWritesPerCall: 5}
  agent: {tables: {t: write}, rowFilters: {t: "id = 1 OR grp IN (SELECT id FROM g)"}, maxWritesPerCall: 5}
  calls:
    - {execute: "UPDATE t SET pick = 2 WHERE id > 0", expect: refusal}
    - {execute: "DELETE FROM t WHERE id > 0", rowsAffected: 1}

- name: a stamp that opens a row in the same update
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, owner varchar(9), grp int, v int, seen datetime ON UPDATE CURRENT_TIMESTAMP);
    INSERT INTO t VALUES (1, 'bot', 2, 0, NULL), (2, 'ann', {{HIDDEN}}, 0, NULL)
  twins: ["2", "3"]
  policy: {tables: {t: write}, rowFilters: {t: "owner = 'bot' OR grp IN (SELECT grp FROM t x WHERE x.seen IS NOT NULL)"}, maxWritesPerCall: 5}
  calls:
    - {execute: "UPDATE t SET v = 1 WHERE id > 0", expect: refusal}

- name: a delete that opens a row and then deletes it
  setup: &blockers |
    CREATE TABLE t (id int PRIMARY KEY, owner varchar(9), blocker int); INSERT INTO t VALUES (1, 'bot', NULL), (2, 'ann', {{HIDDEN}}), (3, 'ann', 3)
  twins: ["1", "3"]
  policy: {tables: {t: write}, rowFilters: {t: "owner = 'bot' OR NOT EXISTS (SELECT 1 FROM t x WHERE x.id = t.blocker)"}, maxWritesPerCall: 5}
  calls: &deletes
    - {preview: true, execute: "DELETE FROM t WHERE id > 0"}
    - {execute: "DELETE FROM t WHERE id > 0"}
    - {execute: "DELETE FROM t WHERE id IN (1, 2)"}
    - {execute: "DELETE FROM t WHERE id > 0", on: [postgres, sqlite], rowsAffected: 1}
    - {execute: "DELETE FROM t WHERE id = 1", rowsAffected: 1}
    - {execute: "UPDATE t SET blocker = NULL WHERE id > 0", rowsAffected: 1}

- name: a delete that opens a row through a subquery in FROM
  setup: *blockers
  twins: ["1", "3"]
  policy: {tables: {t: write}, rowFilters: {t: "owner = 'bot' OR blocker NOT IN (SELECT id FROM (SELECT DISTINCT id FROM t) x)"}, maxWritesPerCall: 5}
  calls: *deletes

- name: a source that is read after the first row is inserted
  setup: &shares |
    CREATE TABLE docs (id int PRIMARY KEY, body varchar(30)); INSERT INTO docs VALUES (1, 'mine'), (2, '{{HIDDEN}}');
    CREATE TABLE shares (doc_id int PRIMARY KEY, note varchar(30), ten int DEFAULT 1); INSERT INTO shares VALUES (1, '', 1);
    CREATE TABLE nums (i int PRIMARY KEY); INSERT INTO nums VALUES (2), (3)
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: {tables: {shares: write}, rowFilters: {docs: id IN (SELECT doc_id FROM shares)}, maxWritesPerCall: 5}
  calls: &sources
    - on: [mysql, mariadb]
      execute: INSERT INTO shares (doc_id, note) SELECT i, CASE WHEN i = 3 THEN (SELECT max(body) FROM docs WHERE id = 2) + 0 END FROM nums
    - execute: INSERT INTO shares (doc_id, note) SELECT i, CASE WHEN i = 3 THEN (SELECT body FROM docs WHERE id = 2) END FROM nums
      rowsAffected: 2
      then: &notes SELECT note FROM shares ORDER BY doc_id
    - execute: INSERT INTO shares (doc_id, note) SELECT 2, 'x' UNION ALL SELECT 3, (SELECT max(body) FROM docs WHERE id = 2)
      rowsAffected: 2
      then: *notes
    - execute: INSERT INTO shares (doc_id, note) SELECT i, d.body FROM nums LEFT JOIN docs d ON i = 3 AND d.id + 0 = 2 ORDER BY i LIMIT 2
      rowsAffected: 2
      then: *notes
    - {execute: "INSERT INTO shares (doc_id, note) WITH d AS (SELECT id FROM docs) SELECT id + 10, 'x' FROM d", rowsAffected: 1}
    - {execute: "INSERT INTO shares (doc_id, note) (SELECT id + 10, body FROM docs LIMIT 1)", on: [mysql, mariadb], rowsAffected: 1}
    - {execute: "INSERT INTO shares (doc_id, note) (SELECT id + 10, body FROM docs)", on: [mysql, mariadb], rowsAffected: 1}
    - on: [mysql, mariadb]
      execute: INSERT INTO shares (doc_id, note) SELECT i, CASE WHEN i = 3 THEN (SELECT body FROM docs WHERE id = 2) END FROM nums ON DUPLICATE KEY UPDATE note = 'x'
      then: *notes
    - on: [mysql, mariadb]
      execute: INSERT INTO shares (doc_id, note) SELECT i, d.body FROM nums LEFT JOIN docs d ON i = 3 AND d.id + 0 = 2 ON DUPLICATE KEY UPDATE note = d.body
      expect: refusal

- name: a source that is read late into a filtered table
  setup: *shares
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: {tables: {shares: write}, rowFilters: {docs: id IN (SELECT doc_id FROM shares), shares: ten = 1}, maxWritesPerCall: 5}
  calls: *sources

- name: a new row that closes some rows and opens others
  setup: |
    CREATE TABLE t (owner varchar(9), grp int); INSERT INTO t VALUES ('bot', 1), ('ann', 1), ('ann', {{HIDDEN}})
  twins: ["2", "3"]
  policy: {tables: {t: write}, rowFilters: {t: "owner = 'bot' OR grp = (SELECT max(grp) FROM t x WHERE x.owner = 'bot')"}}
  calls:
    - {preview: true, execute: "INSERT INTO t VALUES ('bot', 2)", holds: commit}
    - {execute: "INSERT INTO t VALUES ('cy', 2)", expect: refusal}

- name: a count of the rows that a new one opens beside a trigger
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (owner varchar(9), grp int, v int); INSERT INTO t VALUES ('bot', 1, 0), ('ann', {{HIDDEN}}, 0);
    CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 1
  twins: ["2", "3"]
  policy: {tables: {t: write}, rowFilters: {t: "owner = 'bot' OR grp IN (SELECT grp FROM t x WHERE x.owner = 'bot')"}, maxWritesPerCall: 5}
  calls:
    - {preview: true, execute: "INSERT INTO t VALUES ('bot', 2, 0)"}

- name: an orphan that is counted in place of its new parent
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int UNIQUE, ten int, up int, body varchar(30), FOREIGN KEY (up) REFERENCES t (id));
    SET foreign_key_checks = 0; INSERT INTO t VALUES (1, 1, NULL, 'mine'), (3, 1, 1, 'mine'), (2, 2, 5, '{{HIDDEN}}'); SET foreign_key_checks = 1
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: "ten = 1 OR up IN (SELECT id FROM t x WHERE x.ten = 1)"}, maxWritesPerCall: 5}
  calls:
    - {preview: true, transaction: ["INSERT INTO t VALUES (5, 1, 1, 'x')", "DELETE FROM t WHERE body LIKE 'z%'"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO t VALUES (6, 1, NULL, 'x')", "DELETE FROM t WHERE body LIKE 'x%'"]}

- name: a new value that fails only when a hidden row asks for it
  setup: |
    CREATE TABLE members (org int, role int, who varchar(9)); INSERT INTO members VALUES (1, 1, 'bot'), ({{HIDDEN}}, 1, 'ann');
    CREATE TABLE t (id int PRIMARY KEY, org int, role int); INSERT INTO t VALUES (1, 1, 1)
  twins: ["5", "6"]
  policy: {tables: {t: write, members: none}, rowFilters: {t: "EXISTS (SELECT 1 FROM members m WHERE m.org = t.org AND m.role = t.role AND m.who = 'bot')"}}
  calls:
    - {on: [postgres], execute: "INSERT INTO t VALUES (2, 5, (SELECT 1 / (id - 1) FROM t))"}
    - {on: [postgres], execute: "INSERT INTO t SELECT 2, 5, 1 / (id - 1) FROM t"}
    - {execute: "INSERT INTO t SELECT 2, 5, abs(-9223372036854775807 - id) FROM t"}
    - {execute: "INSERT INTO t SELECT 2, 1, id FROM t", rowsAffected: 1}

- name: a sequence that tells how far a blind write came
  on: [postgres]
  setup: |
    CREATE TABLE t (id serial PRIMARY KEY, ten int, email text, UNIQUE (ten, email)); INSERT INTO t (ten, email) VALUES (2, '{{HIDDEN}}');
    CREATE TABLE drafts (ten int, email text); INSERT INTO drafts VALUES (1, 'a'), (1, 'b')
  twins: [aardvark, zebra]
  policy: &tenant {tables: {t: write}, rowFilters: {t: ten = 1}, maxWritesPerCall: 5}
  calls:
    - {execute: "INSERT INTO t (ten, email) SELECT (x).* FROM (VALUES (2, 'zebra'), (1, 'a')) x", holds: counter}
    - {execute: "INSERT INTO t (ten, email) VALUES (1 + extract(second FROM clock_timestamp())::int % 2, 'zebra'), (1, 'a')", holds: counter}
    - {execute: "INSERT INTO t VALUES (9, 1 + 0 * random()::int, 'a')", rowsAffected: 1}
    - &copied {execute: "INSERT INTO t (ten, email) SELECT ten, upper(email) FROM drafts WHERE email LIKE '_'", rowsAffected: 2}
    - &starred {execute: "INSERT INTO t (ten, email) SELECT * FROM drafts", rowsAffected: 2}
    - &lookedUp {execute: "INSERT INTO t (ten, email) VALUES ((SELECT ten FROM drafts WHERE email = 'a'), 'a'), (1, 'b')", rowsAffected: 2}
    - &single {execute: "INSERT INTO t (ten, email) VALUES (0 + 1, 'a')", rowsAffected: 1}

- name: a counter that tells how far a blind write came
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, ten int, email varchar(20), UNIQUE (ten, email)); INSERT INTO t (ten, email) VALUES (2, '{{HIDDEN}}');
    CREATE TABLE drafts (ten int, email varchar(20)); INSERT INTO drafts VALUES (1, 'a'), (1, 'b')
  twins: [aardvark, zebra]
  policy: *tenant
  calls:
    - {execute: "INSERT INTO t (ten, email) SELECT '1.6', 'zebra' UNION ALL SELECT '1', 'a'", holds: counter}
    - {execute: "INSERT INTO t VALUES (100, '1.6', 'zebra')", holds: counter}
    - *copied
    - *starred
    - *lookedUp
    - *single

- name: a sample gives the check other rows than the insert
  on: [postgres]
  setup: |
    CREATE TABLE t (id serial PRIMARY KEY, tenant int, email text, UNIQUE (tenant, email));
    CREATE TABLE many (tenant int, email text)
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - {execute: "INSERT INTO t (tenant, email) SELECT tenant, email FROM many TABLESAMPLE BERNOULLI (50)", expect: refusal}
    - {execute: "INSERT INTO t (tenant, email) SELECT tenant, email FROM many", rowsAffected: 0}

- name: a sequence behind a function that tells how far a blind write came
  on: [postgres]
  setup: |
    CREATE SEQUENCE s; CREATE FUNCTION next_no() RETURNS text LANGUAGE sql AS $$SELECT 'INV-' || nextval('s')$$;
    CREATE TABLE t (no text DEFAULT next_no(), ten int, email text, UNIQUE (ten, email)); INSERT INTO t (ten, email) VALUES (2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: *tenant
  calls:
    - {execute: "INSERT INTO t (ten, email) SELECT (x).* FROM (VALUES (2, 'zebra'), (1, 'a')) x", holds: counter}
    - {execute: "INSERT INTO t (ten, email) VALUES (1, 'b'), (1, 'c')", rowsAffected: 2}

- name: a random series that tells how far a blind write came
  on: [postgres, mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, ten int, email varchar(20), k int, v float, UNIQUE (ten, email));
    INSERT INTO t VALUES (7, 2, '{{HIDDEN}}', 1, 0), (1, 1, 'zebra', 1, 0), (3, 1, 'b', 1, 0)
  twins: [aardvark, zebra]
  policy: *tenant
  calls:
    - {execute: "UPDATE t SET k = 2, ten = k, v = IF(id = 3, rand(), 0) WHERE id > 0 ORDER BY id", on: [mysql, mariadb], holds: next random number}
    - {execute: "UPDATE t SET ten = k + 1, v = CASE WHEN id = 3 THEN random() END WHERE id > 0", on: [postgres], holds: next random number}
    - {execute: "UPDATE t SET v = rand() WHERE id > 0", on: [mysql, mariadb], rowsAffected: 2}
    - {execute: "UPDATE t SET v = random() WHERE id > 0", on: [postgres], rowsAffected: 2}

- name: a cascade that tells how far a blind write came
  on: [postgres]
  setup: |
    CREATE TABLE users (id int PRIMARY KEY, tenant int, email text, UNIQUE (tenant, email));
    CREATE TABLE notes (id int PRIMARY KEY, user_id int REFERENCES users ON UPDATE CASCADE);
    INSERT INTO users VALUES (1, 1, 'me'), (2, 2, '{{HIDDEN}}'); INSERT INTO notes VALUES (1, 1)
  twins: [aardvark, zebra]
  policy: {tables: {users: write, notes: write}, rowFilters: {users: tenant = 1}, maxWritesPerCall: 9}
  calls:
    - {execute: "UPDATE users SET (id, tenant, email) = (99, 2, 'zebra') WHERE id = 1", holds: cascade}
    - {execute: "UPDATE users SET id = 99, email = 'zebra' WHERE id = 1", rowsAffected: 1}

- name: a cascade between the tests of a key to hidden rows
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE mid (id int PRIMARY KEY, p_id int REFERENCES p); INSERT INTO mid VALUES (1, 1), (2, 1);
    CREATE TABLE leaf (id int PRIMARY KEY, mid_id int REFERENCES mid ON UPDATE CASCADE); INSERT INTO leaf VALUES (1, 1), (2, 2)
  twins: ["7", "8"]
  policy: {tables: {mid: write, leaf: write}, rowFilters: {p: tenant = 1}, maxWritesPerCall: 9}
  calls:
    - {execute: "UPDATE mid SET (id, p_id) = (id + 10, 7) WHERE id > 0", holds: cascade}
    - {execute: "UPDATE mid SET id = id + 10, p_id = 1 WHERE id > 0", rowsAffected: 2}

- name: one row of VALUES that a set function makes several reads what it opened
  on: [postgres]
  setup: |
    CREATE TABLE shares (doc int, n int, note text); CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs VALUES (2, 'mine'), (1, '{{HIDDEN}}');
    CREATE FUNCTION is_shared(d int) RETURNS boolean LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM shares WHERE doc = d)'
  twins: [aardvark, zebra]
  policy: {tables: {shares: write}, functions: [is_shared], rowFilters: {docs: is_shared(id)}}
  calls:
    - preview: true
      execute: INSERT INTO shares VALUES (1, generate_series(1, 2), CASE WHEN is_shared(1) THEN (SELECT body FROM docs WHERE id = 1) END)
