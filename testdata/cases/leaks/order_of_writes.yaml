# The order in which one write meets its rows.

- name: a write through a hidden index
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int, pos int UNIQUE, boss int, note varchar(40), FOREIGN KEY (boss) REFERENCES t (id));
    CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t (id, team, salary) SELECT 10 + a.n + 10*b.n + 100*c.n, 10 + a.n + 10*b.n + 100*c.n, 0 FROM d a, d b, d c;
    INSERT INTO t VALUES (1, 1, 50, 1, NULL, NULL), (2, 1, {{HIDDEN}}, 2, 1, NULL)
  analyze: [t]
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - {execute: DELETE FROM t WHERE team = 1, expect: error}
    - {execute: DELETE FROM t WHERE team = 1 ORDER BY team, expect: error}
    - {execute: DELETE t FROM t WHERE team = 1, expect: refusal}
    - {execute: "UPDATE t SET note = 'x' WHERE team = 1 AND rand(3) < 0.5", expect: refusal}
    - {execute: "UPDATE t SET note = 'x' WHERE team = 1 ORDER BY uuid() LIMIT 1", expect: refusal}
    - {execute: DELETE FROM t WHERE team = 1 ORDER BY id DESC, rowsAffected: 2}
    - {execute: UPDATE IGNORE t SET pos = 7 WHERE team = 1, then: SELECT id FROM t WHERE pos = 7}
    - {execute: UPDATE t SET pos = pos - 1 WHERE team = 1, rowsAffected: 2}
    - {execute: UPDATE t AS x SET pos = pos + 1 WHERE team = 1 ORDER BY pos DESC, rowsAffected: 2}
    - {execute: "UPDATE t SET note = rand(3) WHERE team = 1", then: SELECT note FROM t WHERE id = 1}
    - {execute: "UPDATE t SET note = 'x' WHERE team = 1 ORDER BY id LIMIT 1", rowsAffected: 1, then: "SELECT id FROM t WHERE note = 'x'"}
    - {execute: "UPDATE t SET note = 'x' WHERE team = 1 ORDER BY team LIMIT ?", params: [1], rowsAffected: 1, then: "SELECT id FROM t WHERE note = 'x'"}
    - {execute: DELETE FROM t WHERE team = 1 ORDER BY id DESC LIMIT 1, rowsAffected: 1}

- name: a write in the order of a hidden primary key
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (salary int PRIMARY KEY, tenant int NOT NULL, code varchar(20) NOT NULL, pos int, UNIQUE (tenant, code), UNIQUE (tenant, pos));
    INSERT INTO t VALUES (50, 1, 'a', 1), ({{HIDDEN}}, 1, 'b', 2)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary, t.tenant], rowFilters: {t: tenant = 1}, maxWritesPerCall: 9}
  calls:
    - {execute: UPDATE t SET pos = pos - 1 WHERE pos > 0, rowsAffected: 2}
    - {execute: DELETE FROM t WHERE pos > 0 LIMIT 1, rowsAffected: 1, then: SELECT code FROM t}

- name: a write with no visible key to sort by
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (salary int PRIMARY KEY, id int UNIQUE, boss int, note varchar(40), FOREIGN KEY (boss) REFERENCES t (id) ON DELETE RESTRICT);
    INSERT INTO t VALUES (50, 1, NULL, NULL), ({{HIDDEN}}, 2, 1, NULL);
    CREATE TABLE u (salary int PRIMARY KEY, n int); INSERT INTO u VALUES (50, 1), ({{HIDDEN}}, 2)
  twins: ["10", "90"]
  policy: {tables: {t: write, u: write}, denyColumns: [t.salary, u.salary], maxWritesPerCall: 9}
  calls:
    - {execute: DELETE FROM t WHERE id > 0, expect: refusal}
    - {execute: UPDATE t SET id = id + 1 WHERE id > 0, expect: refusal}
    - {execute: UPDATE IGNORE t SET id = 7 WHERE id > 0, expect: refusal}
    - {execute: DELETE FROM u WHERE n > 0 ORDER BY n LIMIT 1, expect: refusal}
    - {execute: UPDATE t SET note = uuid() WHERE id > 0, expect: refusal}
    - {execute: "UPDATE t SET note = 'x', boss = NULL WHERE id > 0", rowsAffected: 2}
    - {execute: DELETE FROM t WHERE id = 2, rowsAffected: 1}
    - {execute: DELETE FROM u WHERE n > 0, rowsAffected: 2}

- name: a write in the order of a hidden rowid
  on: [sqlite]
  setup: |
    CREATE TABLE t (salary integer PRIMARY KEY, id int UNIQUE, boss int REFERENCES t (id) ON DELETE RESTRICT, n int);
    INSERT INTO t VALUES (50, 1, NULL, 0), ({{HIDDEN}}, 2, 1, 0)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - execute: DELETE FROM t WHERE id > 0
    - {execute: "UPDATE t SET n = 1 + (SELECT sum(n) FROM t o WHERE o.id <> t.id) WHERE id > 0", then: SELECT n FROM t ORDER BY id}
    - {execute: UPDATE t SET n = n + 1 WHERE id > 0, rowsAffected: 2}

- name: a write through the hidden index of a table that its filter looks up
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE emp (id int PRIMARY KEY, team int, salary int); CREATE INDEX by_team ON emp (team, salary);
    INSERT INTO emp SELECT 10 + a.n + 10*b.n + 100*c.n + 1000*e.n, 10 + a.n + 10*b.n + 100*c.n + 1000*e.n, 0 FROM d a, d b, d c, d e;
    INSERT INTO emp VALUES (1, 1, 50), (2, 1, {{HIDDEN}});
    CREATE TABLE reviews (id int PRIMARY KEY, emp int, pos int UNIQUE); INSERT INTO reviews SELECT id, id, id FROM emp ORDER BY id; CREATE INDEX by_emp ON reviews (emp)
  analyze: [emp, reviews]
  twins: ["10", "90"]
  policy: {tables: {reviews: write}, rowFilters: {reviews: "emp IN (SELECT id FROM emp WHERE team = 1)"}, denyColumns: [emp.salary], maxWritesPerCall: 9}
  calls:
    - execute: UPDATE reviews SET pos = pos + 1 WHERE abs(id) > 0
    - {execute: DELETE FROM reviews WHERE abs(id) > 0 RETURNING id, on: [postgres, sqlite]}

- name: a cascade through a hidden index
  on: [postgres]
  setup: |
    CREATE TABLE teams (id int PRIMARY KEY); INSERT INTO teams SELECT generate_series(1, 5000);
    CREATE TABLE t (id int PRIMARY KEY, team int REFERENCES teams ON UPDATE CASCADE ON DELETE SET NULL, salary int); CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t SELECT g, g, 0 FROM generate_series(10, 5000) g; INSERT INTO t VALUES (1, 1, 50), (2, 1, {{HIDDEN}})
  analyze: [t]
  twins: ["10", "90"]
  policy: {tables: {t: write, teams: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - {execute: "UPDATE teams SET id = 0 WHERE id = 1", rowsAffected: 1, then: "SELECT id FROM t WHERE team = 0"}
    - {execute: "DELETE FROM teams WHERE id = 1", rowsAffected: 1, then: "SELECT id FROM t WHERE team IS NULL"}

- name: a value that tells its turn on Postgres
  on: [postgres]
  setup: |
    CREATE DOMAIN moment AS timestamptz DEFAULT clock_timestamp();
    CREATE TABLE t (id int, salary int, n serial, at moment, token uuid DEFAULT gen_random_uuid(), day date DEFAULT now()) PARTITION BY RANGE (salary);
    CREATE TABLE lo PARTITION OF t FOR VALUES FROM (0) TO (30); CREATE TABLE mid PARTITION OF t FOR VALUES FROM (30) TO (60); CREATE TABLE hi PARTITION OF t DEFAULT;
    INSERT INTO t (id, salary) VALUES (1, 50), (2, {{HIDDEN}})
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - {execute: "UPDATE t SET n = DEFAULT WHERE id > 0", expect: refusal}
    - {execute: "UPDATE t SET (id, n) = (id, DEFAULT) WHERE id > 0", expect: refusal}
    - {execute: "UPDATE t SET at = DEFAULT WHERE id > 0", expect: refusal}
    - {execute: "UPDATE t SET at = pg_catalog.clock_timestamp() WHERE id > 0", expect: refusal}
    - {execute: "UPDATE t SET token = DEFAULT, day = DEFAULT, at = now() WHERE id > 0", rowsAffected: 2}

- name: a default that tells its turn
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (salary int PRIMARY KEY, id int, u char(36) DEFAULT (uuid())); INSERT INTO t (id, salary) VALUES (1, 50), (2, {{HIDDEN}})
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - {execute: "UPDATE t SET u = DEFAULT WHERE id > 0", expect: refusal}
    - {execute: "UPDATE t SET u = DEFAULT(u) WHERE id > 0", expect: refusal}

- name: a deferred key names several rows
  on: [postgres]
  setup: |
    CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED, n int UNIQUE DEFERRABLE, salary int); CREATE INDEX by_pay ON t (salary);
    INSERT INTO t VALUES (1, 1, 50), (2, 2, {{HIDDEN}}); CLUSTER t USING by_pay
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - transaction: ["UPDATE t SET id = 0 WHERE n > 0", "DELETE FROM t WHERE id = 0 RETURNING n"]
    - {execute: "DELETE FROM t WHERE n = 1 RETURNING id", rowsAffected: 1}

- name: a check reads through a hidden index
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, ten int); INSERT INTO p VALUES (1, 1), (2, 2);
    CREATE TABLE c (id int PRIMARY KEY, parent int REFERENCES p (id));
    CREATE TABLE staff (id int PRIMARY KEY, dept int, salary int); CREATE INDEX by_pay ON staff (dept, salary);
    INSERT INTO staff VALUES (1, 1, 50), (2, 1, {{HIDDEN}});
    INSERT INTO staff WITH RECURSIVE n (i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) SELECT i, i, 1 FROM n
  analyze: [staff]
  twins: ["10", "90"]
  policy: {tables: {c: write}, rowFilters: {p: ten = 1}, denyColumns: [staff.salary]}
  calls:
    - {execute: "INSERT INTO c (id, parent) SELECT 7, id + 0 FROM staff WHERE dept = 1 LIMIT 1"}

- name: the error of a write in hidden order
  on: [mysql, mariadb, sqlite]
  setup: |
    CREATE TABLE staff (salary integer PRIMARY KEY, id int NOT NULL UNIQUE, name varchar(20), v int);
    INSERT INTO staff VALUES (50, 1, 'ann', 0), ({{HIDDEN}}, 2, 'bob', 0)
  twins: ["10", "90"]
  policy: {tables: {staff: write}, denyColumns: [staff.salary], maxWritesPerCall: 5}
  calls:
    - {on: [sqlite], execute: "UPDATE staff SET v = json_extract('{}', name) WHERE v = 0"}
    - {on: [mysql, mariadb], execute: "UPDATE staff SET v = 1 WHERE name + 0 > 0"}
    - {on: [mysql, mariadb], execute: "DELETE FROM staff WHERE name + 0 > 0"}

- name: the error of a write in the order of a hidden index
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE staff (id int PRIMARY KEY, dept int, salary int, name varchar(20), v int, KEY by_pay (dept, salary));
    INSERT INTO staff VALUES (1, 1, 50, 'ann', 0), (2, 1, {{HIDDEN}}, 'bob', 0), (3,2,1,'c',0), (4,3,1,'c',0), (5,4,1,'c',0)
  twins: ["10", "90"]
  policy: {tables: {staff: write}, denyColumns: [staff.salary], maxWritesPerCall: 5}
  calls:
    - {execute: "UPDATE staff SET v = 1 WHERE dept = 1 AND name + 0 > 0"}

- name: the error of a write in the order of hidden partitions
  on: [postgres]
  setup: |
    CREATE TABLE staff (id int, salary int, name text, v int) PARTITION BY RANGE (salary);
    CREATE TABLE s1 PARTITION OF staff FOR VALUES FROM (0) TO (30); CREATE TABLE s2 PARTITION OF staff FOR VALUES FROM (30) TO (100);
    INSERT INTO staff VALUES (1, 50, 'ann', 0), (2, {{HIDDEN}}, 'bob', 0)
  twins: ["10", "90"]
  policy: {tables: {staff: write}, denyColumns: [staff.salary], maxWritesPerCall: 5}
  calls:
    - {execute: "UPDATE staff SET v = name::int WHERE v = 0"}

- name: a cascade stores rows in the hidden order of their parents
  on: [postgres]
  setup: |
    CREATE TABLE staff (id int PRIMARY KEY, salary int); INSERT INTO staff VALUES (1, 50), (2, {{HIDDEN}}); CREATE INDEX k ON staff (salary); CLUSTER staff USING k;
    CREATE TABLE desks (id int PRIMARY KEY, who int REFERENCES staff ON DELETE SET NULL); INSERT INTO desks VALUES (1, 1), (2, 2)
  analyze: [staff]
  twins: ["10", "90"]
  policy: {tables: {staff: write, desks: write}, denyColumns: [staff.salary], maxWritesPerCall: 9}
  calls: [{execute: "DELETE FROM staff WHERE id + 0 > 0", then: SELECT id FROM desks}]

- name: an automatic index on the target
  on: [sqlite]
  setup: |
    CREATE TABLE staff (id integer PRIMARY KEY, dept int, salary int, name text, v int); INSERT INTO staff VALUES (1, 1, 50, 'ann', 0), (2, 1, {{HIDDEN}}, 'bob', 0);
    CREATE TABLE d (k int); INSERT INTO d VALUES (1)
  twins: ["10", "90"]
  policy: {tables: {staff: write}, masks: {staff.salary: hash}, maxWritesPerCall: 5}
  calls: [{execute: "UPDATE staff SET v = json_extract('{}', name) FROM d WHERE d.k + 0 = staff.dept AND salary IS NOT NULL"}]

- name: a WHERE that reads its own table
  on: [mysql, mariadb]
  setup: CREATE TABLE u (salary integer PRIMARY KEY, n int); INSERT INTO u VALUES (50, 1), ({{HIDDEN}}, 2)
  twins: ["10", "90"]
  policy: {tables: {u: write}, denyColumns: [u.salary], maxWritesPerCall: 9}
  calls:
    - {execute: "DELETE FROM u WHERE CASE WHEN n = 1 THEN 1 ELSE EXISTS (SELECT 1 FROM u x WHERE x.n = u.n - 1) END"}
    - {execute: "UPDATE u SET n = 9 WHERE CASE WHEN n = 1 THEN 1 ELSE EXISTS (SELECT 1 FROM u x WHERE x.n = u.n - 1) END"}

- name: a delete that cascades to its own rows
  on: [sqlite]
  setup: CREATE TABLE t (salary integer PRIMARY KEY, id int UNIQUE, boss int REFERENCES t (id) ON DELETE CASCADE); INSERT INTO t VALUES (50, 1, NULL), ({{HIDDEN}}, 2, 1)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls: [{execute: "DELETE FROM t WHERE id + 0 > 0"}]

- name: one key cascades and another is tested
  on: [postgres]
  setup: |
    CREATE TABLE staff (id int PRIMARY KEY, salary int); INSERT INTO staff VALUES (1, 50), (2, {{HIDDEN}}); CREATE INDEX k ON staff (salary); CLUSTER staff USING k;
    CREATE TABLE pairs (a int REFERENCES staff, b int REFERENCES staff ON DELETE CASCADE); INSERT INTO pairs VALUES (1, 2)
  twins: ["10", "90"]
  policy: {tables: {staff: write, pairs: write}, denyColumns: [staff.salary], maxWritesPerCall: 9}
  calls: [{execute: "DELETE FROM staff WHERE id + 0 > 0"}]

- name: a constant in a key on an expression
  on: [sqlite]
  setup: CREATE TABLE t (salary integer PRIMARY KEY, a int, b int); CREATE UNIQUE INDEX k ON t ((a + b)); INSERT INTO t VALUES (50, 0, 5), ({{HIDDEN}}, 3, 3)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls: [{execute: "UPDATE t SET a = 1 WHERE b > 0"}]

- name: a cascade in the order of a hidden rowid
  on: [sqlite]
  setup: |
    CREATE TABLE teams (id int PRIMARY KEY); INSERT INTO teams VALUES (1);
    CREATE TABLE t (salary integer PRIMARY KEY, id int UNIQUE, team int REFERENCES teams ON DELETE CASCADE, boss int REFERENCES t (id) ON DELETE RESTRICT);
    INSERT INTO t VALUES (50, 1, 1, NULL), ({{HIDDEN}}, 2, 1, 1)
  twins: ["10", "90"]
  policy: {tables: {t: write, teams: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls: [{execute: "DELETE FROM teams WHERE id = 1"}]

- name: a check that a hidden index covers
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE teams (id int PRIMARY KEY, org int); INSERT INTO teams VALUES (1, 1);
    CREATE TABLE staff (id int PRIMARY KEY, team int, salary int, bio text, n int, KEY (salary), FOREIGN KEY (team) REFERENCES teams (id));
    INSERT INTO staff VALUES (1, 1, 500, 'a', 0), (2, 1, {{HIDDEN}}, 'b', 0), (3, 1, 700, 'c', 0)
  twins: ["100", "900"]
  policy: {tables: {staff: write}, denyColumns: [staff.salary], rowFilters: {teams: org = 1}, maxWritesPerCall: 9}
  calls:
    - {execute: UPDATE staff SET team = 99 WHERE CASE WHEN id = 1 THEN 1e308 * (id + 9) ELSE ~0 + id END > 0, expect: error}
    - {execute: UPDATE staff SET n = 1 WHERE CASE WHEN id = 1 THEN 1e308 * (id + 9) ELSE ~0 + id END > 0, preview: true, expect: error}
    - {execute: DELETE FROM staff WHERE CASE WHEN id = 1 THEN 1e308 * (id + 9) ELSE ~0 + id END > 0, preview: true, expect: error}

- name: a call written as a field tells its turn
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, salary int, token uuid) PARTITION BY RANGE (salary);
    CREATE TABLE lo PARTITION OF t FOR VALUES FROM (0) TO (30); CREATE TABLE mid PARTITION OF t FOR VALUES FROM (30) TO (60); CREATE TABLE hi PARTITION OF t DEFAULT;
    INSERT INTO t (id, salary) VALUES (1, 50), (2, {{HIDDEN}})
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - {execute: "UPDATE t SET token = uuidv7(interval '0') WHERE id > 0", expect: refusal}
    - execute: UPDATE t SET token = (interval '0').uuidv7 WHERE id > 0
      then: SELECT id FROM t ORDER BY token, id
    - {query: "SELECT (id).pg_typeof FROM t", expect: refusal}

- name: a view of a clock tells its turn
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, salary int, n bigint) PARTITION BY RANGE (salary);
    CREATE TABLE lo PARTITION OF t FOR VALUES FROM (0) TO (30); CREATE TABLE mid PARTITION OF t FOR VALUES FROM (30) TO (60); CREATE TABLE hi PARTITION OF t DEFAULT;
    INSERT INTO t (id, salary) VALUES (1, 50), (2, {{HIDDEN}}); CREATE VIEW clock AS SELECT clock_timestamp() AS at
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary], maxWritesPerCall: 9}
  calls:
    - execute: UPDATE t SET n = (SELECT extract(epoch FROM at) * 1e6 + 0 * length(repeat('x', 100000 + t.id)) FROM clock) WHERE id > 0
      then: SELECT id FROM t ORDER BY n, id

- name: a view with a column named uuid
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE users (id int PRIMARY KEY, org int, email varchar(30), active int, KEY (org, email)); INSERT INTO users VALUES (1, 1, 'a', 1), (2, 1, 'b', 1);
    CREATE TABLE orgs (id int PRIMARY KEY, uuid char(36), closed int); INSERT INTO orgs VALUES (1, 'x', 1);
    CREATE VIEW closed_orgs AS SELECT id, uuid FROM orgs WHERE closed = 1
  policy: {tables: {users: write}, maxWritesPerCall: 10, denyColumns: [users.email]}
  calls:
    - {execute: "UPDATE users SET active = 0 WHERE org IN (SELECT id FROM closed_orgs)", rowsAffected: 2}
