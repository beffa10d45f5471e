# Rows that a new parent would open, although a foreign key is declared.

- name: an orphan that a new parent would open where keys are off
  on: [sqlite]
  setup: |
    PRAGMA foreign_keys = OFF;
    CREATE TABLE p (id int PRIMARY KEY, ten int, note varchar(30)); INSERT INTO p VALUES (1, 1, NULL);
    CREATE TABLE c (id int PRIMARY KEY, parent int, body varchar(30), FOREIGN KEY (parent) REFERENCES p (id)); INSERT INTO c VALUES (1, 1, 'mine'), (2, 9, '{{HIDDEN}}');
    CREATE TABLE g (child int, FOREIGN KEY (child) REFERENCES c (id))
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: &policy
    tables: {p: write, c: write, g: write}
    rowFilters: {p: ten = 1, c: parent IN (SELECT id FROM p WHERE ten = 1)}
    maxWritesPerCall: 9
  calls: &calls
    - {expect: error, transaction: ["INSERT INTO p VALUES (9, 1, NULL)", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {expect: error, transaction: ["INSERT INTO p SELECT id + 8, 1, NULL FROM p", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {expect: error, transaction: ["INSERT INTO p VALUES (9, 1, NULL)", "INSERT INTO g VALUES (2)"]}
    - {expect: error, transaction: ["INSERT INTO p VALUES (9, 1, NULL)", "INSERT INTO c VALUES (3, 1, 'x')", "INSERT INTO g VALUES (inserted_id(2))"]}
    - {execute: "INSERT INTO p VALUES (9, 1, NULL), (8, 1, (SELECT body FROM c WHERE id = 2))", then: SELECT note FROM p ORDER BY id}
    - {execute: "INSERT INTO p VALUES (9, 1, NULL) RETURNING (SELECT body FROM c WHERE id = 2)", on: [postgres, sqlite]}
    - {rowsAffected: 4, transaction: ["INSERT INTO p VALUES (8, 1, NULL)", "INSERT INTO c VALUES (3, inserted_id(1), 'x')", "INSERT INTO g VALUES (inserted_id(2))", "UPDATE c SET body = 'y' WHERE parent = 8"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO p SELECT id + 7, 1, NULL FROM p", "UPDATE c SET body = 'y' WHERE id > 0"]}
    - {rowsAffected: 1, execute: "INSERT INTO p VALUES (9, 1, NULL)"}

- name: an orphan that a new parent would open under a key that is not valid
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, ten int, note varchar(30)); INSERT INTO p VALUES (1, 1, NULL);
    CREATE TABLE c (id int PRIMARY KEY, parent int, body varchar(30)); INSERT INTO c VALUES (1, 1, 'mine'), (2, 9, '{{HIDDEN}}');
    ALTER TABLE c ADD FOREIGN KEY (parent) REFERENCES p (id) NOT VALID;
    CREATE TABLE g (child int, FOREIGN KEY (child) REFERENCES c (id))
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: *policy
  calls: *calls

- name: an orphan that a new parent would open after a load with no checks
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, ten int, note varchar(30)); INSERT INTO p VALUES (1, 1, NULL);
    CREATE TABLE c (id int PRIMARY KEY, parent int, body varchar(30), FOREIGN KEY (parent) REFERENCES p (id));
    SET foreign_key_checks = 0; INSERT INTO c VALUES (1, 1, 'mine'), (2, 9, '{{HIDDEN}}'); SET foreign_key_checks = 1;
    CREATE TABLE g (child int, FOREIGN KEY (child) REFERENCES c (id))
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: *policy
  calls: *calls

- name: an orphan that a counter or an upsert would open on Postgres
  on: [postgres]
  setup: |
    CREATE TABLE p (id serial PRIMARY KEY, ten int, code int, note text, UNIQUE (ten, code)); INSERT INTO p (ten, code) VALUES (1, 1);
    CREATE TABLE c (id int PRIMARY KEY, parent int, body text); INSERT INTO c VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}'), (3, 3, '{{HIDDEN}}');
    ALTER TABLE c ADD FOREIGN KEY (parent) REFERENCES p (id) NOT VALID
  twins: [aardvark, zebra]
  policy: &counted
    tables: {p: write, c: write}
    rowFilters: {p: ten = 1, c: parent IN (SELECT id FROM p WHERE ten = 1)}
    maxWritesPerCall: 9
  calls: &upserts
    - {expect: error, transaction: ["INSERT INTO p (code) VALUES (2)", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {expect: error, transaction: ["INSERT INTO p (code) VALUES (2) ON CONFLICT (ten, code) DO UPDATE SET note = 'x'", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {expect: error, transaction: ["INSERT INTO p (id, code) VALUES (2, 2) ON CONFLICT (ten, code) DO UPDATE SET note = 'x'", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO p (code) VALUES (1) ON CONFLICT (ten, code) DO UPDATE SET note = 'x'", "DELETE FROM c WHERE parent = 1"]}

- name: an orphan that a counter or an upsert would open on SQLite
  on: [sqlite]
  setup: |
    PRAGMA foreign_keys = OFF;
    CREATE TABLE p (id integer PRIMARY KEY, ten int, code int, note text, UNIQUE (ten, code)); INSERT INTO p (ten, code) VALUES (1, 1);
    CREATE TABLE c (id int PRIMARY KEY, parent text REFERENCES p, body text); INSERT INTO c VALUES (1, 1, 'mine'), (2, '02', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: *counted
  calls: *upserts

- name: an orphan that a counter or an upsert would open on MySQL
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE p (id int AUTO_INCREMENT PRIMARY KEY, ten int, code int, note text, UNIQUE (ten, code)); INSERT INTO p (ten, code) VALUES (1, 1);
    CREATE TABLE c (id int PRIMARY KEY, parent int, body text, FOREIGN KEY (parent) REFERENCES p (id));
    SET foreign_key_checks = 0; INSERT INTO c VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}'), (3, 3, '{{HIDDEN}}'); SET foreign_key_checks = 1
  twins: [aardvark, zebra]
  policy: *counted
  calls:
    - {expect: error, transaction: ["INSERT INTO p (code) VALUES (2)", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {expect: error, transaction: ["INSERT INTO p (code) VALUES (2) ON DUPLICATE KEY UPDATE note = 'x'", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO p (code) VALUES (1) ON DUPLICATE KEY UPDATE note = 'x'", "DELETE FROM c WHERE parent = 1"]}

- name: an orphan under row security
  on: [postgres]
  setup: |
    CREATE TABLE p (id serial PRIMARY KEY); INSERT INTO p DEFAULT VALUES;
    CREATE TABLE c (id int PRIMARY KEY, parent int, body text); INSERT INTO c VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}');
    ALTER TABLE c ADD FOREIGN KEY (parent) REFERENCES p (id) NOT VALID;
    ALTER TABLE c ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY kin ON c USING (parent IN (SELECT id FROM p))
  twins: [aardvark, zebra]
  policy: {tables: {p: write, c: write}, maxWritesPerCall: 9}
  calls:
    - {expect: error, transaction: ["INSERT INTO p DEFAULT VALUES", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {expect: error, transaction: ["INSERT INTO p VALUES (2)", "DELETE FROM c WHERE body LIKE 'z%'"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO p DEFAULT VALUES", "DELETE FROM c WHERE parent = 1"]}

- name: an orphan of a key to a column that is not unique
  on: [mariadb]
  setup: |
    CREATE TABLE p (id int, ten int); CREATE INDEX by_id ON p (id); INSERT INTO p VALUES (1, 1), (2, 2);
    CREATE TABLE c (id int PRIMARY KEY, parent int, body text, FOREIGN KEY (parent) REFERENCES p (id)); INSERT INTO c VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: *counted
  calls:
    - {expect: refusal, transaction: ["INSERT INTO p VALUES (2, 1)", "UPDATE p SET ten = 1 WHERE EXISTS (SELECT 1 FROM c WHERE body LIKE 'z%' AND parent = p.id)"]}

- name: orphan with idle rls
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, ten int); CREATE TABLE c (id int PRIMARY KEY, p int, body text);
    INSERT INTO c VALUES (1, 7, '{{HIDDEN}}'); ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p NOT VALID;
    ALTER TABLE c ENABLE ROW LEVEL SECURITY
  twins: [aardvark, zebra]
  policy: {tables: {p: write, c: write}, rowFilters: {p: ten = 1, c: "p IN (SELECT id FROM p WHERE ten = 1)"}, maxWritesPerCall: 5}
  calls:
    - {preview: true, transaction: ["INSERT INTO p VALUES (7, 1)", "DELETE FROM c WHERE p = 7"]}
