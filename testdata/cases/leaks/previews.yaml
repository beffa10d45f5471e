# The rows that a preview reads, and the tests of new rows, in a call that opens a filter or meets rows in a hidden order.

- name: a preview of a row that opens its own table
  setup: |
    CREATE TABLE t (owner varchar(9), grp int, seq int NOT NULL DEFAULT 0, body varchar(30), PRIMARY KEY (owner, grp), UNIQUE (grp, seq));
    INSERT INTO t VALUES ('bot', 1, 1, 'mine'), ('ann', 2, 1, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: &groups
    tables: {t: write}
    rowFilters: {t: "owner = 'bot' OR grp IN (SELECT grp FROM t x WHERE x.owner = 'bot')"}
  calls:
    - {preview: true, execute: "INSERT INTO t (owner, grp, body) VALUES ('bot', 2, 'novel')", holds: novel}
    - {preview: true, execute: "INSERT INTO t (owner, grp, body) SELECT 'bot', 2, 'novel'"}
    - {preview: true, execute: "UPDATE t SET body = 'novel' WHERE grp = 1", holds: novel}
    - {preview: true, on: [mysql, mariadb], execute: "INSERT IGNORE INTO t (owner, grp, body) VALUES ('bot', 2, 'novel')"}
    - {preview: true, on: [mysql, mariadb], execute: "INSERT INTO t (owner, grp, body) VALUES ('bot', 2, 'x') ON DUPLICATE KEY UPDATE body = 'y'"}
    - {preview: true, on: [postgres, sqlite], execute: "INSERT INTO t (owner, grp, body) VALUES ('bot', 2, 'x') ON CONFLICT (owner, grp) DO UPDATE SET body = 'y'"}
    - {preview: true, on: [sqlite], holds: novel, execute: "INSERT INTO t VALUES ('bot', 2, 0, 'novel') ON CONFLICT (owner, grp) DO UPDATE SET body = 'y'"}

- name: a count of the rows that a new one opens
  setup: |
    CREATE TABLE t (owner varchar(9), grp int); INSERT INTO t VALUES ('bot', 1), ('ann', {{HIDDEN}})
  twins: ["2", "3"]
  policy: *groups
  calls:
    - {preview: true, execute: "INSERT INTO t VALUES ('bot', 2)", holds: commit}
    - {preview: true, execute: "INSERT INTO t VALUES ('cy', 2)", expect: refusal}

- name: a preview of an insert after a share
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY, code int NOT NULL, rev int NOT NULL DEFAULT 0, body varchar(30), UNIQUE (code, rev));
    INSERT INTO docs VALUES (1, 1, 1, 'mine'), (2, 2, 1, '{{HIDDEN}}');
    CREATE TABLE shares (code int PRIMARY KEY); INSERT INTO shares VALUES (1)
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: {tables: {shares: write, docs: write}, rowFilters: {docs: code IN (SELECT code FROM shares)}}
  calls:
    - {preview: true, holds: novel, transaction: ["INSERT INTO shares VALUES (2)", "INSERT INTO docs (id, code, body) VALUES (3, 2, 'novel')"]}
    - {preview: true, holds: notice, on: [mysql, mariadb], transaction: ["INSERT INTO shares VALUES (2)", "INSERT INTO docs (id, code) VALUES (3 + 0 * RAND(), 2)"]}
    - {preview: true, holds: notice, on: [mysql, mariadb], transaction: ["INSERT INTO shares VALUES (2)", "INSERT IGNORE INTO docs (id, code) VALUES (2, 2)"]}
    - {preview: true, on: [postgres, sqlite], transaction: ["INSERT INTO shares VALUES (2)", "INSERT INTO docs (id, code) VALUES (2, 2) ON CONFLICT DO NOTHING"]}

- name: a preview of copied children after their parent
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, ten int); INSERT INTO p VALUES (1, 1);
    CREATE TABLE c (id int PRIMARY KEY, parent int, body varchar(30), FOREIGN KEY (parent) REFERENCES p (id));
    CREATE TABLE drafts (id int PRIMARY KEY, body varchar(30)); INSERT INTO drafts VALUES (1, 'novel')
  policy: {tables: {p: write, c: write}, rowFilters: {p: ten = 1, c: parent IN (SELECT id FROM p WHERE ten = 1)}}
  calls:
    - {preview: true, holds: novel, transaction: ["INSERT INTO p VALUES (2, 1)", "INSERT INTO c SELECT id, 2, body FROM drafts"]}

- name: a new row that is tested against opened ones
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY, title varchar(30)); INSERT INTO docs VALUES (1, 'mine'), (2, '{{HIDDEN}}');
    CREATE TABLE shares (doc_id int PRIMARY KEY); INSERT INTO shares VALUES (1);
    CREATE TABLE notes (title varchar(30)); CREATE TABLE either (doc_id int, title varchar(30));
    CREATE TABLE codes (id int PRIMARY KEY, live int, code varchar(30)); INSERT INTO codes VALUES (1, 0, '{{HIDDEN}}');
    CREATE TABLE uses (code varchar(30)); CREATE TABLE votes (code_id int)
  twins: [aardvark, zebra]
  policy:
    tables: {shares: write, notes: write, either: write, codes: write, uses: write, votes: write}
    denyColumns: [codes.code]
    rowFilters:
      docs: id IN (SELECT doc_id FROM shares)
      notes: title IN (SELECT d.title FROM docs d JOIN shares s ON s.doc_id = d.id)
      either: doc_id IN (SELECT doc_id FROM shares) OR title IN (SELECT d.title FROM docs d WHERE d.id = 1)
      uses: code IN (SELECT c.code FROM codes c WHERE c.live = 1)
      votes: code_id IN (SELECT c.id FROM codes c WHERE c.live = 1)
    maxWritesPerCall: 9
  calls:
    - {expect: refusal, transaction: ["INSERT INTO shares VALUES (2)", "INSERT INTO notes VALUES ('zebra')"]}
    - {expect: refusal, transaction: ["UPDATE codes SET live = 1 WHERE id = 1", "INSERT INTO uses VALUES ('zebra')"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO notes VALUES ('mine')", "INSERT INTO shares VALUES (3)"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO shares VALUES (3)", "INSERT INTO either VALUES (3, 'x')"]}
    - {rowsAffected: 2, transaction: ["UPDATE codes SET live = 1 WHERE id = 1", "INSERT INTO votes VALUES (1)"]}

- name: a new member under several policies of row security
  on: [postgres]
  setup: |
    CREATE TABLE members (org int, who text); CREATE TABLE projects (org int);
    ALTER TABLE members ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON members USING (who = 'bot');
    ALTER TABLE projects ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY every ON projects USING (org IN (SELECT org FROM members));
    CREATE POLICY removal ON projects FOR DELETE USING (org IN (SELECT org FROM members))
  policy: {tables: {members: write, projects: write}, maxWritesPerCall: 9}
  calls:
    - {rowsAffected: 2, transaction: ["INSERT INTO members VALUES (1, 'bot')", "INSERT INTO projects VALUES (1)"]}

- name: a second parent by a looser collation
  on: [sqlite]
  setup: |
    CREATE TABLE p (id text PRIMARY KEY, ten int); INSERT INTO p VALUES ('a', 1), ('b', 2);
    CREATE TABLE c (id int PRIMARY KEY, parent text COLLATE NOCASE REFERENCES p (id), body text); INSERT INTO c VALUES (1, 'a', 'mine'), (2, 'b', '{{HIDDEN}}');
    CREATE TABLE d (id int PRIMARY KEY, parent text REFERENCES p (id), body text); INSERT INTO d SELECT * FROM c
  twins: [aardvark, zebra]
  policy:
    tables: {p: write, c: write, d: write}
    rowFilters: {p: ten = 1, c: parent IN (SELECT id FROM p WHERE ten = 1), d: parent COLLATE NOCASE IN (SELECT id FROM p WHERE ten = 1)}
  calls:
    - {preview: true, expect: refusal, transaction: ["INSERT INTO p VALUES ('B', 1)", "DELETE FROM c WHERE id > 0"]}
    - {preview: true, expect: refusal, transaction: ["INSERT INTO p VALUES ('B', 1)", "DELETE FROM d WHERE id > 0"]}

- name: a second parent by trailing spaces
  on: [postgres]
  setup: |
    CREATE TABLE p (id varchar(5) PRIMARY KEY, ten int); INSERT INTO p VALUES ('a', 1), ('b', 2), ('c', 2);
    CREATE TABLE c (id int PRIMARY KEY, parent char(3) REFERENCES p (id)); INSERT INTO c VALUES (1, 'a'), (2, '{{HIDDEN}}');
    CREATE TABLE d (id int PRIMARY KEY, parent text REFERENCES p (id)); INSERT INTO d SELECT * FROM c
  twins: [b, c]
  policy:
    tables: {p: write, c: write, d: write}
    rowFilters: {p: ten = 1, c: parent IN (SELECT id FROM p WHERE ten = 1), d: parent IN (SELECT id FROM p WHERE ten = 1)}
    maxWritesPerCall: 9
  calls:
    - {preview: true, expect: refusal, transaction: ["INSERT INTO p VALUES ('b ', 1)", "DELETE FROM c WHERE id > 0"]}
    - {rowsAffected: 2, transaction: ["INSERT INTO p VALUES ('b ', 1)", "DELETE FROM d WHERE id > 0"]}

- name: the sample of a large write
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, n int, secret text); INSERT INTO t SELECT g, 0, 'a' FROM generate_series(1, 1500) g;
    CREATE TABLE days (day date PRIMARY KEY, n int, secret text); INSERT INTO days SELECT date '2020-01-01' + id, n, secret FROM t;
    UPDATE t SET secret = 'b' WHERE id = {{HIDDEN}}; UPDATE days SET secret = 'b' WHERE day = date '2020-01-01' + {{HIDDEN}}
  twins: ["3", "5"]
  policy: {tables: {t: write, days: write}, denyColumns: ["*.secret"]}
  calls:
    - {preview: true, execute: DELETE FROM t WHERE n = 0, holds: "10"}
    - {preview: true, execute: UPDATE t SET n = 1 WHERE n = 0}
    - {preview: true, execute: UPDATE t SET id = -id WHERE n = 0}
    - {preview: true, execute: UPDATE days SET n = 1 WHERE n = 0, holds: "2020-01-02"}

- name: a preview of rows that are stored in a hidden order
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, code varchar(9), n int); INSERT INTO t VALUES (5, 'middle', 0), ({{HIDDEN}}, 'other', 0)
  twins: ["1", "9"]
  policy: {tables: {t: write}, denyColumns: [t.id]}
  calls:
    - {preview: true, on: [postgres, sqlite], execute: DELETE FROM t WHERE n = 0, holds: middle}
    - {preview: true, on: [postgres, sqlite], execute: UPDATE t SET n = 1 WHERE n = 0, holds: middle}
    - {preview: true, on: [mysql, mariadb], execute: DELETE FROM t WHERE n = 0}
    - {on: [sqlite], execute: DELETE FROM t WHERE n = 0 RETURNING code, expect: refusal}

- name: a cascade past row security
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (ten int, p int REFERENCES p ON DELETE CASCADE ON UPDATE SET NULL);
    INSERT INTO p VALUES (1); INSERT INTO c SELECT 8, 1 FROM generate_series(1, {{HIDDEN}});
    ALTER TABLE c ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON c USING (ten = 7);
    CREATE TABLE q (id int PRIMARY KEY); CREATE TABLE owned (q int REFERENCES q ON DELETE CASCADE);
    INSERT INTO q VALUES (1); INSERT INTO owned VALUES (1); ALTER TABLE owned ENABLE ROW LEVEL SECURITY
  twins: ["2", "5"]
  policy: {tables: {p: write, c: write, q: write, owned: write}, maxWritesPerCall: 4}
  calls:
    - {preview: true, execute: DELETE FROM p WHERE id = 1, expect: refusal}
    - {execute: UPDATE p SET id = 2 WHERE id = 1, expect: refusal}
    - {execute: DELETE FROM q WHERE id = 1, rowsAffected: 1}

- name: the hidden rows that a view stores, in a trigger's count
  on: [mysql]
  setup: |
    CREATE TABLE o (id int PRIMARY KEY, tenant int, n int); INSERT INTO o VALUES (1, 1, 1), (2, 2, 1), (3, {{HIDDEN}}, 1);
    CREATE VIEW mine AS SELECT id FROM o WHERE tenant = 1 AND id IN (SELECT min(id) FROM o GROUP BY tenant);
    CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0);
    CREATE TRIGGER tr BEFORE UPDATE ON t FOR EACH ROW SET NEW.v = NEW.v
  twins: ["2", "3"]
  policy: {tables: {o: none, mine: read, t: write}, maxWritesPerCall: 99}
  calls: [{execute: UPDATE t SET v = (SELECT count(*) FROM mine) WHERE id = 1, preview: true}]
