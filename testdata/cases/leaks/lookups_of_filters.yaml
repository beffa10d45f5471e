- name: a reference that vouches for itself
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY, body varchar(30)); INSERT INTO docs VALUES (1, 'mine'), (2, '{{HIDDEN}}');
    CREATE TABLE shares (id int PRIMARY KEY, doc_id int, who varchar(30), FOREIGN KEY (doc_id) REFERENCES docs (id)); INSERT INTO shares VALUES (1, 1, 'bot')
  twins: [aardvark, zebra]
  policy:
    tables: {shares: write, docs: read}
    rowFilters: {docs: "id IN (SELECT doc_id FROM shares WHERE who = 'bot')"}
  calls:
    - {execute: "INSERT INTO shares VALUES (2, 2, 'bot')", then: SELECT body FROM docs ORDER BY id}
    - {execute: "INSERT INTO shares VALUES (2, 1 + true, 'bot')", on: [sqlite], then: SELECT body FROM docs ORDER BY id}
    - {execute: "UPDATE shares SET (doc_id, who) = (2, 'bot') WHERE id = 1", on: [sqlite, postgres], then: SELECT body FROM docs ORDER BY id}
    - {execute: "INSERT INTO shares VALUES (2, id, 'bot')", on: [mysql, mariadb], then: SELECT body FROM docs ORDER BY id}
    - {execute: "UPDATE shares SET id = 2, doc_id = id WHERE id = 1", on: [mysql, mariadb], then: SELECT body FROM docs ORDER BY id}

- name: a member who joins another organisation
  setup: |
    CREATE TABLE members (id int PRIMARY KEY, org int, who varchar(30)); INSERT INTO members VALUES (1, 1, 'bot'), (2, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy:
    tables: {members: write}
    rowFilters: {members: "org IN (SELECT org FROM members WHERE who = 'bot')"}
  calls:
    - {execute: "INSERT INTO members VALUES (9, 2, 'bot')", then: SELECT who FROM members ORDER BY id}

- name: a member that vouches for itself
  setup: |
    CREATE TABLE members (org int, who varchar(30), PRIMARY KEY (org, who)); INSERT INTO members VALUES (1, 'bot'), ({{HIDDEN}}, 'ann');
    CREATE TABLE docs (id int PRIMARY KEY, org int, body varchar(30)); INSERT INTO docs VALUES (1, 1, 'mine'), (2, 2, 'secret {{HIDDEN}}')
  twins: ["2", "3"]
  policy:
    tables: {members: write, docs: read}
    rowFilters: {members: "org IN (SELECT org FROM members WHERE who = 'bot')", docs: "org IN (SELECT org FROM members WHERE who = 'bot')"}
  calls:
    - {execute: "INSERT INTO members VALUES (2, 'bot')", then: SELECT body FROM docs ORDER BY id}
    - {execute: "INSERT INTO members (org, who) SELECT 2, 'bot'", then: "SELECT org, who FROM members ORDER BY 1, 2"}
    - {execute: "INSERT INTO members VALUES (1, 'cy')", rowsAffected: 1}

- name: an update through a hidden index meets a key
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int, pos int UNIQUE, boss int, FOREIGN KEY (boss) REFERENCES t (id)); CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t SELECT 10 + a.n + 10*b.n + 100*c.n, 10 + a.n + 10*b.n + 100*c.n, 0, NULL, NULL FROM d a, d b, d c;
    INSERT INTO t VALUES (1, 1, 50, 1, NULL), (2, 1, {{HIDDEN}}, 2, 1)
  analyze: [t]
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - execute: UPDATE t SET pos = pos + 1 WHERE team = 1

- name: a hidden index inside a filter
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE emp (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_team ON emp (team, salary);
    INSERT INTO emp SELECT 10 + a.n + 10*b.n + 100*c.n + 1000*e.n, 10 + a.n + 10*b.n + 100*c.n + 1000*e.n, 0 FROM d a, d b, d c, d e;
    INSERT INTO emp VALUES (1, 1, 50), (2, 1, {{HIDDEN}});
    CREATE TABLE reviews (id int PRIMARY KEY, emp int); INSERT INTO reviews SELECT id, id FROM emp ORDER BY id; CREATE INDEX by_emp ON reviews (emp)
  analyze: [emp, reviews]
  twins: ["10", "90"]
  policy: {rowFilters: {emp: team = 1, reviews: "emp IN (SELECT id FROM emp WHERE team = 1)"}, denyColumns: [emp.salary]}
  calls:
    - query: SELECT id FROM emp
    - query: SELECT * FROM reviews
    - query: SELECT abs(id) FROM reviews LIMIT 1

- name: customers seen through orders
  setup: |
    CREATE TABLE customers (id int PRIMARY KEY, name varchar(30)); INSERT INTO customers VALUES (1, 'mine'), (2, '{{HIDDEN}}');
    CREATE TABLE orders (id int PRIMARY KEY, customer int, rep int, FOREIGN KEY (customer) REFERENCES customers (id)); INSERT INTO orders VALUES (1, 1, 7)
  twins: [aardvark, zebra]
  policy:
    tables: {orders: write, customers: read}
    rowFilters: {orders: rep = 7, customers: "EXISTS (SELECT 1 FROM orders o WHERE o.customer = customers.id AND o.rep = 7)"}
  calls:
    - {execute: "INSERT INTO orders VALUES (2, 2, 7)", then: SELECT name FROM customers ORDER BY id}
    - {execute: "INSERT INTO orders VALUES (2, id, 7)", on: [mysql, mariadb], then: SELECT name FROM customers ORDER BY id}
    - {execute: "UPDATE orders SET (customer, rep) = (2, 7) WHERE id = 1", on: [sqlite, postgres], then: SELECT name FROM customers ORDER BY id}

- name: a temporary table counts hidden rows
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0);
    CREATE TRIGGER keep BEFORE UPDATE ON t FOR EACH ROW SET NEW.n = NEW.n;
    CREATE TABLE docs (id int PRIMARY KEY); INSERT INTO docs SELECT a.n + 10*b.n FROM d a, d b;
    CREATE TABLE blocks (doc int); INSERT INTO blocks SELECT id FROM docs WHERE id > 0; INSERT INTO blocks SELECT 1000 + n FROM d WHERE n < {{HIDDEN}}
  analyze: [docs, blocks]
  twins: ["2", "7"]
  policy: {tables: {t: write, blocks: none}, rowFilters: {docs: "id NOT IN (SELECT doc FROM blocks)"}, maxWritesPerCall: 9}
  calls:
    - execute: "UPDATE t SET n = (SELECT count(*) FROM docs) WHERE id = 1"

- name: a write under a filter that looks up its own table
  setup: |
    CREATE TABLE members (id int PRIMARY KEY, org int, who varchar(30), note varchar(30));
    INSERT INTO members VALUES (1, 1, 'bot', NULL), (2, 1, 'ann', NULL), (3, 2, '{{HIDDEN}}', NULL)
  twins: [aardvark, zebra]
  policy:
    tables: {members: write}
    rowFilters: {members: "org IN (SELECT org FROM members WHERE who = 'bot')"}
    maxWritesPerCall: 9
  calls:
    - {execute: "UPDATE members SET note = 'x' WHERE id > 0", rowsAffected: 2}
    - {execute: "UPDATE members SET note = 'x' WHERE id = 2", rowsAffected: 1}
    - {execute: "DELETE FROM members WHERE who LIKE '%a%'", rowsAffected: 1}
    - {query: SELECT id FROM members ORDER BY id, rows: [["1"], ["2"]]}

- name: a table function counts hidden rows
  on: [mysql]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, readers json, v int); INSERT INTO t VALUES (1, '["bot"]', 0), ({{HIDDEN}}, '["ann", "cy"]', 0);
    CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW SET NEW.v = NEW.v
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {t: "EXISTS (SELECT 1 FROM JSON_TABLE(t.readers, '$[*]' COLUMNS (who varchar(9) PATH '$')) j WHERE j.who = 'bot')"}}
  calls: [{preview: true, execute: "UPDATE t SET v = 1 WHERE id = 7"}]

- name: a FROM clause beside a filter with a table function
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, ten int, v int); INSERT INTO t VALUES (1, 1, 0), ({{HIDDEN}}, 2, 0);
    CREATE TABLE o (n int); INSERT INTO o VALUES (0)
  analyze: [t, o]
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {t: "ten IN (SELECT x.n::int FROM jsonb_array_elements_text('[1, 3]') AS x (n))"}}
  calls: [{execute: "UPDATE t SET v = 1 FROM (SELECT 1 / n AS q FROM o OFFSET 0) x WHERE t.id = 7 AND x.q = t.v"}]

- name: an index on nothing but a hidden column that a filter looks up
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE c (id int PRIMARY KEY, score int); INSERT INTO c VALUES (1, 50), (2, {{HIDDEN}});
    CREATE TABLE few (id int PRIMARY KEY, score int, note varchar(99)); INSERT INTO few SELECT id, score, '' FROM c; CREATE INDEX by_score ON few (score);
    INSERT INTO c SELECT 3 + a.n + 10 * b.n + 100 * e.n + 1000 * f.n, 1000 + a.n + 10 * b.n + 100 * e.n + 1000 * f.n FROM d a, d b, d e, d f; CREATE INDEX k ON c (score);
    CREATE VIEW low AS SELECT id FROM c WHERE score < 100;
    CREATE TABLE tested (id int PRIMARY KEY, v int); INSERT INTO tested SELECT id, 0 FROM c;
    CREATE TABLE viewed (id int PRIMARY KEY, v int); INSERT INTO viewed SELECT id, 0 FROM c;
    CREATE TABLE covered (id int PRIMARY KEY, v int); INSERT INTO covered SELECT id, 0 FROM c
  analyze: [c, few, tested, viewed, covered]
  twins: ["10", "90"]
  policy:
    denyColumns: [c.score, few.score]
    rowFilters: {tested: "id IN (SELECT id FROM c WHERE score < 100)", viewed: "id IN (SELECT id FROM low)", covered: "id IN (SELECT id FROM few)"}
  calls:
    - query: SELECT id FROM tested
    - query: SELECT id, v + 1 AS w FROM tested
    - query: SELECT id FROM viewed
    - query: SELECT id FROM covered

- name: row security that tests a hidden column with an index
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, salary int); INSERT INTO t VALUES (1, 50), (2, {{HIDDEN}});
    INSERT INTO t SELECT g, 1000 + g FROM generate_series(3, 5000) g; CREATE INDEX k ON t (salary); CREATE VIEW v AS SELECT id FROM t;
    CREATE TABLE o (id int PRIMARY KEY); INSERT INTO o SELECT id FROM t;
    CREATE TABLE d AS TABLE t; CREATE INDEX ON d (salary);
    ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (salary < 100);
    ALTER TABLE d ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY r ON d FOR SELECT USING (true); CREATE POLICY p ON d FOR DELETE USING (salary < 100)
  analyze: [t, o, d]
  twins: ["10", "90"]
  policy: {tables: {d: write}, maxWritesPerCall: 5, denyColumns: [t.salary, d.salary], rowFilters: {o: "id IN (SELECT id FROM t)"}}
  calls:
    - query: SELECT id FROM t
    - query: SELECT id FROM v
    - query: SELECT id FROM o
    - execute: DELETE FROM d WHERE id > 0 RETURNING id

- name: the order of a lookup in a filtered view, and in keys carried to another table
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE emp (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_team ON emp (team, salary);
    INSERT INTO emp SELECT 10 + a.n + 10 * b.n + 100 * c.n, 10 + a.n + 10 * b.n + 100 * c.n, 0 FROM d a, d b, d c;
    INSERT INTO emp VALUES (1, 1, 50), (2, 1, {{HIDDEN}});
    CREATE TABLE reviews (id int PRIMARY KEY, emp int, kind int, KEY (emp), KEY (kind)); INSERT INTO reviews SELECT id, id, 1 FROM emp;
    CREATE VIEW v AS SELECT id, emp FROM reviews;
    CREATE TABLE picks (id int PRIMARY KEY, emp int, kind int, KEY (emp), KEY (kind)); INSERT INTO picks SELECT * FROM reviews;
    CREATE TABLE notes (id int PRIMARY KEY, pick int, ten int, KEY (pick)); INSERT INTO notes SELECT id, id, 1 FROM emp
  analyze: [emp, reviews, picks, notes]
  twins: ["10", "90"]
  policy:
    tables: {v: read}
    denyColumns: [emp.salary]
    rowFilters: {v: "emp IN (SELECT id FROM emp WHERE team = 1)", picks: "emp IN (SELECT id FROM emp WHERE team = 1)", notes: ten = 1}
  calls:
    - query: SELECT id FROM v
    - query: SELECT n.id + 0 AS id FROM notes n STRAIGHT_JOIN picks p ON p.id = n.pick WHERE p.kind = 1
