# What only a child or a partition has, and keys that are hidden at their far end.

- name: a visible column that refers to a hidden key
  setup: |
    CREATE TABLE users (id int PRIMARY KEY, login varchar(20) UNIQUE);
    CREATE TABLE posts (id int PRIMARY KEY, author varchar(20), FOREIGN KEY (author) REFERENCES users (login));
    INSERT INTO users VALUES ({{HIDDEN}}, 'ann'), (3 - {{HIDDEN}}, 'bob');
    INSERT INTO posts VALUES (1, 'ann')
  twins: ["1", "2"]
  policy: {tables: {users: write}, denyColumns: [users.login]}
  calls:
    - execute: DELETE FROM users WHERE id = 1

- name: a moved row cascades from its partition
  on: [postgres]
  setup: |
    CREATE TABLE g (y int, id int) PARTITION BY LIST (y);
    CREATE TABLE g1 PARTITION OF g (PRIMARY KEY (id)) FOR VALUES IN (1);
    CREATE TABLE g2 PARTITION OF g FOR VALUES IN (2);
    CREATE TABLE k (id int REFERENCES g1 (id) ON DELETE CASCADE);
    INSERT INTO g VALUES (1, 1); INSERT INTO k VALUES (1)
  policy: {tables: {g: write, k: none}}
  calls:
    - {execute: UPDATE g SET y = 2 WHERE id = 1, expect: refusal}

- name: keys of one partition
  on: [postgres]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, tenant int);
    INSERT INTO c VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE e (id int, y int, c_id int) PARTITION BY LIST (y);
    CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1);
    CREATE TABLE e2 PARTITION OF e FOR VALUES IN (2);
    ALTER TABLE e1 ADD FOREIGN KEY (c_id) REFERENCES c;
    INSERT INTO e VALUES (1, 1, 1), (2, 2, 7);
    CREATE TABLE f (id int, y int, c_id int REFERENCES c) PARTITION BY LIST (y);
    CREATE TABLE f1 PARTITION OF f FOR VALUES IN (1)
  twins: ["7", "8"]
  policy: {tables: {e: write, f: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: UPDATE e SET y = 1 WHERE id = 2

- name: a column denied on one parent and read through another
  on: [postgres]
  setup: |
    CREATE TABLE contacts (id int, phone text);
    CREATE TABLE staff (id int, phone text, grade int);
    CREATE TABLE managers () INHERITS (contacts, staff);
    INSERT INTO managers VALUES (1, '{{HIDDEN}}', 3);
    CREATE VIEW phones AS SELECT phone FROM contacts
  twins: [aardvark, zebra]
  policy: {denyColumns: [staff.phone]}
  calls:
    - query: SELECT * FROM managers
    - query: SELECT * FROM contacts
    - query: SELECT * FROM phones

- name: a tie through a column that only a child generates
  on: [postgres]
  setup: |
    CREATE TABLE p (id int, a int, pay int);
    CREATE TABLE ch (g int GENERATED ALWAYS AS (a + 0) STORED, CHECK (g < pay)) INHERITS (p);
    INSERT INTO ch (id, a, pay) VALUES (1, 0, {{HIDDEN}})
  twins: ["10", "90"]
  policy: {tables: {p: write}, denyColumns: [p.pay]}
  calls:
    - execute: UPDATE p SET a = 50 WHERE id = 1

- name: a filter that looks up its own partitioned table
  on: [postgres]
  setup: |
    CREATE TABLE m (id int, y int, team int, sees int) PARTITION BY LIST (y);
    CREATE TABLE m1 PARTITION OF m FOR VALUES IN (1);
    INSERT INTO m VALUES (1, 1, 1, 1), (2, 1, 2, 2)
  policy: {tables: {m: write}, rowFilters: {m: "id = 1 OR team IN (SELECT x.sees FROM m x WHERE x.id = 1)"}}
  calls:
    - {execute: UPDATE m SET sees = 2 WHERE id = 1, expect: refusal}
    - {execute: UPDATE m1 SET sees = 2 WHERE id = 1, expect: refusal}

- name: a cascade that sets a default
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, tenant int); INSERT INTO c VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int, c_id int DEFAULT 7 REFERENCES c (id) ON DELETE SET DEFAULT);
    INSERT INTO t VALUES (1, 1)
  twins: ["7", "8"]
  policy: {tables: {t: write, c: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: DELETE FROM c WHERE id = 1

- name: an array of a domain over jsonb
  on: [postgres]
  setup: |
    CREATE TABLE e (id int, y int, ssn text) PARTITION BY LIST (y);
    CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1);
    INSERT INTO e VALUES (1, 1, '{{HIDDEN}}');
    CREATE VIEW v1 AS SELECT ssn FROM e1;
    CREATE TABLE p (id int, ssn text); CREATE TABLE ch () INHERITS (p);
    INSERT INTO ch VALUES (1, '{{HIDDEN}}');
    CREATE VIEW v2 AS SELECT ssn FROM p;
    CREATE DOMAIN doc AS jsonb; CREATE TYPE pair AS (n int, j jsonb);
    CREATE TABLE j (a doc, b doc[], c pair);
    INSERT INTO j VALUES ('{"pin": "{{HIDDEN}}"}', ARRAY['{"pin": "{{HIDDEN}}"}'::doc], ROW(1, '{"pin": "{{HIDDEN}}"}'));
    CREATE TABLE raw (t text); INSERT INTO raw VALUES ('{"pin": "{{HIDDEN}}"}')
  twins: [aardvark, zebra]
  policy: {denyColumns: [e.ssn, ch.ssn, "*.*->pin"]}
  calls:
    - query: SELECT b FROM j

- name: set operations on last4
  setup: |
    CREATE TABLE c (id int, email varchar(40), phone varchar(20), note varchar(20));
    CREATE TABLE s (id int, email varchar(40), phone varchar(20), note varchar(20));
    INSERT INTO c VALUES (1, 'a@x.io', '111-0100', 'p'), (2, 'b@x.io', '222-0200', 'q');
    INSERT INTO s VALUES (1, 'a@x.io', '999-0100', 'r'), (3, 'c@x.io', '333-0300', 's')
  policy: {masks: {c.email: [domain, lookup], "*.phone": last4, "*.note": redact}}
  calls:
    - {query: SELECT count(*) AS n FROM (SELECT phone FROM c INTERSECT SELECT phone FROM s) x, expect: own or refusal}
    - {query: SELECT count(*) AS n FROM (SELECT phone FROM c EXCEPT SELECT phone FROM s) x, expect: own or refusal}

- name: a child's key with a column of its own
  on: [postgres]
  setup: |
    CREATE TABLE h (a int, b int, PRIMARY KEY (a, b)); INSERT INTO h VALUES (1, 1), ({{HIDDEN}}, 1);
    CREATE TABLE p (id int, a int);
    CREATE TABLE ch (b int, FOREIGN KEY (a, b) REFERENCES h) INHERITS (p);
    INSERT INTO ch VALUES (1, 1, 1)
  twins: ["7", "8"]
  policy: {tables: {p: write, h: none}}
  calls:
    - execute: UPDATE p SET a = 7 WHERE id = 1

- name: a key that leads to a table with children
  on: [postgres]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, tenant int); CREATE TABLE old_c () INHERITS (c);
    INSERT INTO c VALUES ({{HIDDEN}}, 2); INSERT INTO old_c VALUES (7, 1);
    CREATE TABLE t (id int, c_id int REFERENCES c)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {c: tenant = 1}}
  calls:
    - execute: INSERT INTO t (id, c_id) VALUES (1, 7)

- name: children that a check on a hidden column splits
  on: [postgres]
  setup: |
    CREATE TABLE people (id int, salary int);
    CREATE TABLE low (CHECK (salary < 100)) INHERITS (people); CREATE TABLE high (CHECK (salary >= 100)) INHERITS (people);
    INSERT INTO low SELECT 1, {{HIDDEN}} WHERE {{HIDDEN}} < 100; INSERT INTO high SELECT 1, {{HIDDEN}} WHERE {{HIDDEN}} >= 100; INSERT INTO low VALUES (2, 50)
  twins: ["10", "500"]
  policy: {denyColumns: [people.salary]}
  calls:
    - {query: SELECT id FROM people, rows: [["1"], ["2"]]}
    - {query: SELECT id FROM high, expect: refusal}
