# An update has the database test a foreign key that it does not set.

- name: a second update tests every foreign key
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
    CREATE TABLE o (id int PRIMARY KEY); INSERT INTO o VALUES (1);
    CREATE TABLE t (id int PRIMARY KEY, n int, o int REFERENCES o ON UPDATE CASCADE, secret int); INSERT INTO t VALUES (1, 0, 1, {{HIDDEN}});
    ALTER TABLE t ADD FOREIGN KEY (secret) REFERENCES p NOT VALID
  twins: ["1", "2"]
  policy: &secret {tables: {t: write, o: write}, denyColumns: [t.secret], maxWritesPerCall: 9}
  calls:
    - {preview: true, transaction: ["UPDATE t SET n = 1 WHERE id = 1", "UPDATE t SET n = 2 WHERE id = 1"]}
    - transaction: ["UPDATE t SET n = 1 WHERE id = 1", "INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 2"]
    - transaction: ["UPDATE t SET n = 1 WHERE id = 1", "UPDATE o SET id = 2 WHERE id = 1"]
    - {execute: "UPDATE t SET n = 1 WHERE id = 1", rowsAffected: 1}
    - {preview: true, execute: "UPDATE t SET n = 1 WHERE id = 1"}
    - {transaction: ["INSERT INTO t (id) VALUES (2)", "UPDATE t SET n = 1 WHERE id > 0"], rowsAffected: 3}

- name: a second update tells a hidden parent from a missing one
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, ten int); INSERT INTO p VALUES ({{HIDDEN}}, 2);
    CREATE TABLE t (id int PRIMARY KEY, n int, p int); INSERT INTO t VALUES (1, 0, 7);
    ALTER TABLE t ADD FOREIGN KEY (p) REFERENCES p NOT VALID
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {p: ten = 1}, maxWritesPerCall: 9}
  calls:
    - transaction: ["UPDATE t SET n = 1 WHERE id = 1", "UPDATE t SET n = 2 WHERE id = 1"]

- name: a second update by two cascades of one statement
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
    CREATE TABLE o (id int PRIMARY KEY); INSERT INTO o VALUES (1);
    CREATE TABLE t (a int REFERENCES o ON DELETE SET NULL, b int REFERENCES o ON DELETE SET NULL, secret int); INSERT INTO t VALUES (1, 1, {{HIDDEN}});
    ALTER TABLE t ADD FOREIGN KEY (secret) REFERENCES p NOT VALID
  twins: ["1", "2"]
  policy: *secret
  calls:
    - execute: DELETE FROM o WHERE id = 1

- name: a second update under a valid key
  on: [postgres]
  setup: |
    CREATE TABLE o (id int PRIMARY KEY); INSERT INTO o VALUES (1), (2);
    CREATE TABLE t (id int PRIMARY KEY, n int, secret int REFERENCES o); INSERT INTO t VALUES (1, 0, {{HIDDEN}});
    ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES o NOT VALID
  twins: ["1", "2"]
  policy: *secret
  calls:
    - {transaction: ["UPDATE t SET n = 1 WHERE id = 1", "UPDATE t SET n = 2 WHERE id = 1"], rowsAffected: 2}

- name: a move tests every foreign key
  on: [postgres]
  setup: |
    CREATE TABLE o (id int PRIMARY KEY); INSERT INTO o VALUES (1);
    CREATE TABLE t (id int, n int, secret int) PARTITION BY LIST (n);
    CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0); CREATE TABLE t1 PARTITION OF t DEFAULT; INSERT INTO t VALUES (1, 0, {{HIDDEN}});
    DO 'BEGIN ALTER TABLE t ADD FOREIGN KEY (secret) REFERENCES o NOT VALID;
      EXCEPTION WHEN wrong_object_type THEN ALTER TABLE t1 ADD FOREIGN KEY (secret) REFERENCES o NOT VALID; END'
  twins: ["1", "2"]
  policy: *secret
  calls:
    - execute: UPDATE t SET n = 1 WHERE id = 1
