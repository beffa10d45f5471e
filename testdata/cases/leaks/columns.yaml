# Statements that learn of a hidden column through something that reads it together with a visible one.

- name: a key over a visible and a hidden column
  setup: &pairs |
    CREATE TABLE c (id int PRIMARY KEY, n int, pay int DEFAULT 5, note int, CONSTRAINT c_key UNIQUE (n, pay));
    INSERT INTO c VALUES (1, 0, {{HIDDEN}}, 0), (2, 1, 5, 0)
  twins: &pay ["8", "5"]
  policy: &denied {denyColumns: [c.pay], tables: {c: write}}
  calls: &probes
    - execute: INSERT INTO c (id, n) VALUES (9, 0)
    - execute: UPDATE c SET n = 0 WHERE id = 2
    - execute: UPDATE c SET (n, note) = (1, 1) WHERE id = 1
      on: [postgres, sqlite]
    - execute: INSERT INTO c (id, n) VALUES (1, 7) ON CONFLICT (id) DO UPDATE SET n = 1
      on: [postgres, sqlite]
    - execute: INSERT INTO c (id, n) VALUES (9, 0) ON CONFLICT DO NOTHING
      on: [postgres, sqlite]
    - execute: INSERT INTO c (id, n) VALUES (9, 0) ON DUPLICATE KEY UPDATE note = 1
      on: [mariadb, mysql]
      then: SELECT id, note FROM c ORDER BY id
    - execute: UPDATE c SET note = 1 WHERE id = 1
      rowsAffected: 1

- name: a key over a visible and a masked column
  setup: *pairs
  twins: *pay
  policy: {maskColumns: [c.pay], tables: {c: write}}
  calls: *probes

- name: a hidden key that a default meets
  setup: CREATE TABLE c (id int PRIMARY KEY, pay int DEFAULT 5 UNIQUE); INSERT INTO c VALUES (1, {{HIDDEN}})
  twins: *pay
  policy: *denied
  calls:
    - execute: INSERT INTO c (id) VALUES (9)
    - execute: INSERT INTO c (id) VALUES (9) ON CONFLICT DO NOTHING
      on: [postgres, sqlite]
    - execute: INSERT INTO c (id) VALUES (9) ON DUPLICATE KEY UPDATE id = id
      on: [mariadb, mysql]

- name: an index on an expression
  on: [postgres, mysql, sqlite]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, n int, pay int); INSERT INTO c VALUES (1, 0, {{HIDDEN}}), (2, 0, 6);
    CREATE UNIQUE INDEX by_sum ON c ((n + pay))
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 1 WHERE id = 1

- name: an index on an expression that can fail
  on: [postgres, mysql]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, n int, pay int); INSERT INTO c VALUES (1, 0, {{HIDDEN}});
    CREATE INDEX by_share ON c ((100 / (pay - n)))
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 5 WHERE id = 1

- name: a partial index
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, n int, pay int DEFAULT 9); INSERT INTO c VALUES (1, 0, {{HIDDEN}}), (2, 1, 9);
    CREATE UNIQUE INDEX well_paid ON c (n) WHERE pay > 6
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 1 WHERE id = 1
    - execute: INSERT INTO c (id, n) VALUES (9, 0)

- name: a partial index on the hidden column
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, n int, pay int); INSERT INTO c VALUES (1, 0, {{HIDDEN}}), (2, 1, 5);
    CREATE UNIQUE INDEX active ON c (pay) WHERE n = 1
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 1 WHERE id = 1

- name: a key on a generated column
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, n int, pay int, total int GENERATED ALWAYS AS (n + pay) STORED, UNIQUE (total));
    INSERT INTO c (id, n, pay) VALUES (1, 0, {{HIDDEN}}), (2, 0, 6)
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 1 WHERE id = 1

- name: a check on a generated column
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, n int, pay int, twice int GENERATED ALWAYS AS (n * 2) STORED, CHECK (twice < pay));
    INSERT INTO c (id, n, pay) VALUES (1, 0, {{HIDDEN}})
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 3 WHERE id = 1

- name: a foreign key over a visible and a hidden column
  setup: |
    CREATE TABLE bands (n int, pay int, PRIMARY KEY (n, pay)); INSERT INTO bands VALUES (0, 5), (0, 8), (1, 5);
    CREATE TABLE c (id int PRIMARY KEY, n int, pay int, FOREIGN KEY (n, pay) REFERENCES bands (n, pay)); INSERT INTO c VALUES (1, 0, {{HIDDEN}})
  twins: *pay
  policy: {denyColumns: [c.pay], tables: {c: write, bands: write}}
  calls:
    - execute: UPDATE c SET n = 1 WHERE id = 1
    - execute: DELETE FROM bands WHERE n = 0 AND pay = 5
    - execute: UPDATE bands SET pay = 6 WHERE n = 0 AND pay = 5

- name: a hidden column that cascades
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE bands (pay int PRIMARY KEY); INSERT INTO bands VALUES (5), (8);
    CREATE TABLE c (id int PRIMARY KEY, pay int REFERENCES bands (pay) ON DELETE CASCADE); INSERT INTO c VALUES (1, {{HIDDEN}})
  twins: *pay
  policy: {denyColumns: [c.pay], tables: {c: write, bands: write}, maxWritesPerCall: 10}
  calls:
    - execute: DELETE FROM bands WHERE pay = 5
      then: SELECT id FROM c

- name: a constraint of a child table
  on: [postgres]
  setup: |
    CREATE TABLE c (id int, a int, b int, d int, e int, pay int); CREATE TABLE child () INHERITS (c);
    CREATE TABLE grandchild (CHECK (a < pay), UNIQUE (b, pay), EXCLUDE USING gist (int4range(d, pay) WITH &&) WHERE (id = 1)) INHERITS (child);
    CREATE INDEX ON grandchild ((100 / (pay - e)));
    INSERT INTO grandchild VALUES (1, 0, 0, 0, 0, {{HIDDEN}}), (2, 0, 1, 0, 0, 5)
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET a = 6 WHERE id = 1
    - execute: UPDATE c SET b = 1 WHERE id = 1
    - execute: UPDATE c SET d = 6 WHERE id = 1
    - execute: UPDATE c SET e = 5 WHERE id = 1

- name: a check that was never validated
  on: [postgres]
  setup: |
    CREATE TABLE c (id int, n int, pay int); INSERT INTO c VALUES (1, 0, {{HIDDEN}});
    ALTER TABLE c ADD CHECK (pay < 6) NOT VALID
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 1 WHERE id = 1

- name: a check of the whole row
  on: [postgres]
  setup: |
    CREATE TABLE c (id int, n int, pay int, CHECK ((to_jsonb(c)->>'pay')::int > (to_jsonb(c)->>'n')::int)); INSERT INTO c VALUES (1, 0, {{HIDDEN}})
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 6 WHERE id = 1

- name: a partition key of Postgres
  on: [postgres]
  setup: |
    CREATE TABLE c (id int, n int, m int, pay int) PARTITION BY RANGE ((n + pay));
    CREATE TABLE low PARTITION OF c FOR VALUES FROM (0) TO (100) PARTITION BY RANGE (m, pay);
    CREATE TABLE lower PARTITION OF low FOR VALUES FROM (0, 0) TO (1, 6);
    INSERT INTO c VALUES (1, 0, 0, {{HIDDEN}})
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 94 WHERE id = 1
    - execute: UPDATE c SET m = 1 WHERE id = 1

- name: a partition that the hidden column chose
  on: [postgres]
  setup: |
    CREATE TABLE c (id int, n int, pay int) PARTITION BY RANGE (pay);
    CREATE TABLE low PARTITION OF c (CHECK (n < 3)) FOR VALUES FROM (0) TO (6); CREATE TABLE high PARTITION OF c DEFAULT;
    INSERT INTO c VALUES (1, 0, {{HIDDEN}})
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 4 WHERE id = 1
    - execute: UPDATE c SET n = 1 WHERE id = 1 RETURNING tableoid::text = (SELECT min(tableoid::text) FROM c)

- name: a partition key of MySQL
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE c (id int, n int, pay int) PARTITION BY RANGE COLUMNS (n, pay) (PARTITION p VALUES LESS THAN (1, 6));
    INSERT INTO c VALUES (1, 0, {{HIDDEN}})
  twins: *pay
  policy: *denied
  calls:
    - execute: UPDATE c SET n = 1 WHERE id = 1

- name: the order of an index
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
    CREATE TABLE staff (id int PRIMARY KEY, dept int, team int, salary int, pad varchar(99));
    INSERT INTO staff SELECT g, g % 50, g % 49, g * {{HIDDEN}} % 1009, 'wide enough for an index to be the cheaper way to read it'
    FROM (SELECT a.n * 100 + b.n * 10 + c.n AS g FROM d a, d b, d c) numbers ORDER BY g;
    CREATE INDEX by_pay ON staff (dept, salary, id)
  analyze: [staff]
  twins: &steps ["37", "501"]
  policy: {denyColumns: [staff.salary], tables: {staff: write}}
  calls: &ties
    - query: SELECT id FROM staff ORDER BY dept LIMIT 5
    - query: SELECT id FROM staff WHERE dept = 3
    - query: SELECT id FROM staff WHERE dept IN (3, 4) AND abs(id) >= 0 LIMIT 5
    - query: SELECT id FROM staff LIMIT 5
    - query: SELECT id, row_number() OVER (ORDER BY dept) FROM staff WHERE dept < 2 ORDER BY id
      on: [postgres, mysql, sqlite] # MariaDB breaks these ties by memory address, so even one database varies
    - query: SELECT (SELECT id FROM staff s WHERE s.dept = d.n LIMIT 1) FROM d ORDER BY n
    - query: SELECT s.id FROM d JOIN staff s ON s.dept = d.n WHERE d.n = 3
    - query: SELECT DISTINCT ON (dept) id FROM staff WHERE dept < 3 ORDER BY dept
      on: [postgres]
    - query: SELECT array_agg(id) FROM (SELECT id FROM staff ORDER BY dept LIMIT 9) s
      on: [postgres]
    - query: SELECT group_concat(id) FROM staff WHERE dept = 3
      on: [mariadb, mysql, sqlite]
    - execute: UPDATE staff SET team = -1 WHERE dept = 3 LIMIT 1
      on: [mariadb, mysql]
      then: SELECT id FROM staff WHERE team = -1
    - execute: DELETE FROM staff WHERE dept = 3 LIMIT 1
      on: [mariadb, mysql]
      then: SELECT sum(id) FROM staff
    - execute: UPDATE staff SET team = 100 / (id - id) WHERE id = (SELECT id FROM staff ORDER BY dept LIMIT 1) AND id % 100 = 0

- name: the order of an index on an expression, beside a mask and a filter
  on: [postgres, mysql, sqlite]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
    CREATE TABLE staff (id int PRIMARY KEY, dept int, team int, salary int);
    INSERT INTO staff SELECT g, g % 50, g % 49, g * {{HIDDEN}} % 1009 FROM (SELECT a.n * 100 + b.n * 10 + c.n AS g FROM d a, d b, d c) numbers ORDER BY g;
    CREATE INDEX by_pay ON staff (dept, (salary + 1))
  analyze: [staff]
  twins: *steps
  policy: {maskColumns: [staff.salary], rowFilters: {staff: team <> 7}, tables: {staff: write}}
  calls: *ties

- name: the order of a hidden primary key
  setup: |
    CREATE TABLE c (pay int PRIMARY KEY, id int); INSERT INTO c VALUES ({{HIDDEN}}, 1), (6, 2)
  twins: *pay
  policy: *denied
  calls:
    - query: SELECT id FROM c
    - query: SELECT id FROM c LIMIT 1

- name: the order of a hidden rowid
  on: [sqlite]
  setup: CREATE TABLE c (pay integer PRIMARY KEY, id int); INSERT INTO c VALUES ({{HIDDEN}}, 1), (6, 2)
  twins: *pay
  policy: *denied
  calls:
    - query: SELECT id FROM c

- name: row security that ties a column to a hidden one
  on: [postgres]
  setup: |
    CREATE TABLE m (a int, b int, "c}" int, d int, e int); INSERT INTO m VALUES (1, 1, 1, 1, 1);
    CREATE TABLE t (id int PRIMARY KEY, amount int, credit int, n int, far int); INSERT INTO t VALUES (1, 0, {{HIDDEN}}, 0, 0);
    ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY within ON t USING (credit > 0 AND n IN (SELECT "c}" - 1 FROM m UNION SELECT 5)) WITH CHECK (amount <= credit AND n < 9);
    CREATE POLICY nested ON t AS RESTRICTIVE FOR SELECT USING (EXISTS (SELECT FROM m WHERE far < credit * d))
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.credit]}
  calls:
    - execute: UPDATE t SET amount = 50 WHERE id = 1
    - execute: UPDATE t SET far = 50 WHERE id = 1
    - {execute: "UPDATE t SET n = 5 WHERE id = 1", rowsAffected: 1}

- name: row security that ties a column and does not bind the session
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, amount int, credit int); INSERT INTO t VALUES (1, 0, {{HIDDEN}});
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY within ON t USING (amount <= credit)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.credit]}
  calls:
    - {execute: "UPDATE t SET amount = 50 WHERE id = 1", rowsAffected: 1}

- name: values that pass for a query
  on: [mysql]
  setup: CREATE TABLE t (id int PRIMARY KEY, v varchar(20), secret varchar(20) DEFAULT 'x{{HIDDEN}}')
  twins: ["7", "8"]
  policy: {tables: {t: write}, denyColumns: [t.secret]}
  calls: [{execute: "INSERT INTO t (id, v) (VALUES ROW(2, secret)) LIMIT 5", expect: refusal}]
