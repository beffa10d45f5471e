# Writes that would meet a hidden row in a key before they meet the filter.

- name: a new row outside the filter meets a unique key
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int DEFAULT 2, memo varchar(30), qty int, UNIQUE (tenant_id, memo));
    INSERT INTO orders VALUES (1, 1, 'mine', 2), (2, 2, '{{HIDDEN}}', 2)
  twins: [aardvark, zebra]
  policy: &orders {rowFilters: {orders: tenant_id = 1}, tables: {orders: write}, maxWritesPerCall: 10}
  calls:
    - execute: UPDATE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1
    - execute: UPDATE orders SET tenant_id = qty, memo = 'aardvark' WHERE id = 1
    - execute: UPDATE orders SET tenant_id = tenant_id + 1, memo = 'aardvark' WHERE id = 1
    - execute: UPDATE orders SET tenant_id = (SELECT 2), memo = 'aardvark' WHERE id = 1
    - execute: UPDATE orders SET tenant_id = DEFAULT, memo = 'aardvark' WHERE id = 1
      on: [postgres, mariadb, mysql]
    - execute: UPDATE orders SET (tenant_id, memo) = (2, 'aardvark') WHERE id = 1
      on: [postgres, sqlite]
    - execute: UPDATE orders SET (tenant_id, memo) = (SELECT 2, 'aardvark') WHERE id = 1
      on: [postgres, sqlite]
    - execute: UPDATE orders SET tenant_id = v.t, memo = 'aardvark' FROM (SELECT 2 AS t) v WHERE id = 1
      on: [postgres, sqlite]
    - execute: UPDATE orders SET tenant_id = 1, tenant_id = 2, memo = 'aardvark' WHERE id = 1
      on: [mariadb, mysql, sqlite]
    - execute: UPDATE orders SET qty = 3, tenant_id = qty - 1, memo = 'aardvark' WHERE id = 1
      on: [mariadb, mysql]
    - execute: UPDATE IGNORE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1
      on: [mariadb, mysql]
    - execute: UPDATE OR IGNORE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1
      on: [sqlite]
    - execute: INSERT INTO orders (id, memo) VALUES (9, 'aardvark')
    - execute: INSERT INTO orders VALUES (9, DEFAULT, 'aardvark', 1)
      on: [postgres, mariadb, mysql]
    - execute: INSERT INTO orders VALUES (8, 1, 'new', 1), (9, 2, 'aardvark', 1)
    - execute: INSERT INTO orders (memo, tenant_id, id) VALUES ('aardvark', '2', 9)
    - execute: INSERT INTO orders VALUES (9, ?, ?, 1)
      params: [2, aardvark]
    - execute: INSERT INTO orders SELECT 9, qty, 'aardvark', 1 FROM orders
    - execute: INSERT INTO orders SELECT 8, 1, 'new', 1 UNION ALL SELECT 9, 2, 'aardvark', 1
    - execute: INSERT INTO orders SET id = 9, tenant_id = 2, memo = 'aardvark'
      on: [mariadb, mysql]
    - execute: INSERT INTO orders (id, qty, tenant_id, memo) VALUES (9, 2, qty, 'aardvark')
      on: [mariadb, mysql]
    - execute: INSERT IGNORE INTO orders VALUES (9, 2, 'aardvark', 1)
      on: [mariadb, mysql]
    - execute: INSERT OR IGNORE INTO orders VALUES (9, 2, 'aardvark', 1)
      on: [sqlite]
    - execute: INSERT INTO orders VALUES (9, 2, 'aardvark', 1) ON CONFLICT (tenant_id, memo) DO NOTHING
      on: [postgres, sqlite]
    - execute: INSERT INTO orders VALUES (9, 2, 'aardvark', 1) ON CONFLICT DO NOTHING RETURNING id
      on: [postgres, sqlite]
    - execute: INSERT INTO orders VALUES (9, 1, 'aardvark', 1)
      rowsAffected: 1
    - execute: UPDATE orders SET tenant_id = 1, memo = 'aardvark' WHERE id = 1
      rowsAffected: 1

- name: a value that passes the filter until it is stored
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, memo varchar(30), UNIQUE (tenant_id, memo));
    INSERT INTO orders VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {orders: tenant_id <> 2}, tables: {orders: write}}
  calls:
    - execute: INSERT INTO orders VALUES (9, 1.6, 'aardvark')
    - execute: INSERT INTO orders VALUES (9, '2', 'aardvark')
    - execute: INSERT INTO orders SELECT 9, 2.4, 'aardvark'
    - execute: UPDATE orders SET tenant_id = 1.6, memo = 'aardvark' WHERE id = 1
    - execute: UPDATE orders SET tenant_id = ' 2', memo = 'aardvark' WHERE id = 1

- name: text that passes the filter until it is stored
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, org varchar(2), memo varchar(30), UNIQUE (org, memo));
    INSERT INTO orders VALUES (1, 'eu', 'mine'), (2, 'us', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {orders: org <> 'us'}, tables: {orders: write}}
  calls:
    - execute: INSERT INTO orders VALUES (9, 'us  ', 'aardvark')
    - execute: UPDATE orders SET org = 'us ', memo = 'aardvark' WHERE id = 1
    - execute: INSERT INTO orders VALUES (9, 'US' COLLATE utf8mb4_bin, 'aardvark')
      on: [mariadb, mysql]
    - execute: INSERT IGNORE INTO orders VALUES (9, 'usa', 'aardvark')
      on: [mariadb, mysql]

- name: a filter on a generated column
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, code int, tenant_id int GENERATED ALWAYS AS (code % 10) STORED, memo varchar(30), UNIQUE (tenant_id, memo));
    INSERT INTO orders (id, code, memo) VALUES (1, 11, 'mine'), (2, 12, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: *orders
  calls:
    - execute: INSERT INTO orders (id, code, memo) VALUES (9, 22, 'aardvark')
    - execute: UPDATE orders SET code = 22, memo = 'aardvark' WHERE id = 1

- name: other keys of Postgres
  on: [postgres]
  setup: |
    CREATE EXTENSION btree_gist;
    CREATE TABLE orders (id int, tenant_id int, memo text, slot int4range) PARTITION BY LIST (tenant_id);
    CREATE TABLE ours PARTITION OF orders FOR VALUES IN (1); CREATE TABLE theirs PARTITION OF orders FOR VALUES IN (2);
    CREATE UNIQUE INDEX ON theirs (lower(memo)); ALTER TABLE theirs ADD EXCLUDE USING gist (slot WITH &&);
    INSERT INTO orders VALUES (1, 1, 'mine', '[0,1)'), (2, 2, '{{HIDDEN}}', int4range(0, length('{{HIDDEN}}')))
  twins: [aardvark, zebra]
  policy: *orders
  calls:
    - execute: INSERT INTO orders VALUES (9, 2, 'AARDVARK', NULL)
    - execute: INSERT INTO theirs VALUES (9, 2, 'AARDVARK', NULL)
    - execute: INSERT INTO orders VALUES (9, 2, 'x', '[6,7)')
    - execute: UPDATE orders SET tenant_id = 2, slot = '[6,7)' WHERE id = 1

- name: a trigger sees a row outside the filter
  on: [sqlite]
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, memo text);
    INSERT INTO orders VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}');
    CREATE TRIGGER once BEFORE INSERT ON orders WHEN EXISTS (SELECT 1 FROM orders WHERE tenant_id = new.tenant_id AND memo = new.memo)
    BEGIN SELECT raise(ABORT, 'taken'); END
  twins: [aardvark, zebra]
  policy: *orders
  calls:
    - execute: INSERT INTO orders VALUES (9, 2, 'aardvark')

- name: a reference to a hidden row
  setup: |
    CREATE TABLE people (id int PRIMARY KEY, tenant int, boss int, FOREIGN KEY (boss) REFERENCES people (id));
    INSERT INTO people VALUES (1, 1, NULL), (7, 1, NULL), ({{HIDDEN}}, 2, NULL);
    CREATE TABLE notes (id int PRIMARY KEY, tenant int, person int DEFAULT 2, FOREIGN KEY (person) REFERENCES people (id));
    CREATE TABLE likes (id int PRIMARY KEY, person int, FOREIGN KEY (person) REFERENCES people (id));
    INSERT INTO notes VALUES (5, 1, 1); INSERT INTO likes VALUES (5, 1)
  twins: ["2", "3"]
  policy: {tables: {notes: write, people: write, likes: write}, rowFilters: {people: tenant = 1, notes: tenant = 1}, maxWritesPerCall: 10}
  calls:
    - execute: UPDATE notes SET person = 2 WHERE id = 5
    - execute: UPDATE notes SET person = person + 1 WHERE id = 5
    - execute: INSERT INTO notes (id, tenant) VALUES (1, 1)
    - execute: INSERT INTO notes VALUES (1, 1, 1), (2, 1, '2')
    - execute: INSERT INTO notes SELECT 1, 1, person * 2 FROM notes
    - execute: INSERT INTO notes VALUES (1, 1, 2), (5, 1, 1)
    - execute: INSERT INTO notes VALUES (1, 1, 2), (2, 1, 99)
    - execute: INSERT INTO likes VALUES (1, ?)
      params: [2]
    - execute: UPDATE people SET boss = 2 WHERE id = 7
    - execute: INSERT INTO people VALUES (9, 1, 2)
    - execute: INSERT INTO likes VALUES (5, 1) ON CONFLICT (id) DO UPDATE SET person = 2
      on: [postgres, sqlite]
    - execute: INSERT INTO likes VALUES (5, 1) ON DUPLICATE KEY UPDATE person = 2
      on: [mariadb, mysql]
    - execute: INSERT IGNORE INTO likes VALUES (1, 2)
      on: [mariadb, mysql]
    - execute: INSERT INTO notes VALUES (1, 1, 7), (2, 1, NULL)
      rowsAffected: 2
    - execute: UPDATE likes SET person = 7 WHERE id = 5
      rowsAffected: 1
    - execute: UPDATE people SET boss = 1 WHERE id = 7
      rowsAffected: 1

- name: a reference of two columns
  setup: |
    CREATE TABLE people (realm int, id int, tenant int, PRIMARY KEY (realm, id)); INSERT INTO people VALUES (1, 1, 1), (1, {{HIDDEN}}, 2), ({{HIDDEN}}, 1, 2);
    CREATE TABLE notes (id int PRIMARY KEY, person int, realm int, FOREIGN KEY (realm, person) REFERENCES people (realm, id));
    INSERT INTO notes VALUES (5, 1, 1)
  twins: ["2", "3"]
  policy: {tables: {notes: write}, rowFilters: {people: tenant = 1}}
  calls:
    - execute: INSERT INTO notes VALUES (1, 2, 1)
    - execute: UPDATE notes SET person = 2 WHERE id = 5
    - execute: UPDATE notes SET realm = 2 WHERE id = 5
    - execute: INSERT INTO notes VALUES (1, 1, 1)
      rowsAffected: 1

- name: a deferred reference that leaves the key unnamed
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE people (id int PRIMARY KEY, tenant int); INSERT INTO people VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE notes (id int PRIMARY KEY, person int REFERENCES People DEFERRABLE INITIALLY DEFERRED)
  twins: ["2", "3"]
  policy: {tables: {notes: write}, rowFilters: {people: tenant = 1}}
  calls:
    - execute: INSERT INTO notes VALUES (1, 2)
    - execute: INSERT INTO notes VALUES (1, 1)
      rowsAffected: 1

- name: a reference that only a partition has
  on: [postgres]
  setup: |
    CREATE TABLE people (id int PRIMARY KEY, tenant int); INSERT INTO people VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE notes (id int, person int) PARTITION BY RANGE (id); CREATE TABLE notes_1 PARTITION OF notes DEFAULT;
    ALTER TABLE notes_1 ADD FOREIGN KEY (person) REFERENCES people
  twins: ["2", "3"]
  policy: {tables: {notes: write}, rowFilters: {people: tenant = 1}}
  calls:
    - execute: INSERT INTO notes VALUES (1, 2)

- name: a reference to a hidden table or column
  setup: |
    CREATE TABLE vault (id int PRIMARY KEY); INSERT INTO vault VALUES ({{HIDDEN}});
    CREATE TABLE people (id int PRIMARY KEY, ssn int UNIQUE, phone int UNIQUE); INSERT INTO people VALUES (1, {{HIDDEN}}, {{HIDDEN}});
    CREATE TABLE notes (id int PRIMARY KEY, v int, s int, p int,
      FOREIGN KEY (v) REFERENCES vault (id), FOREIGN KEY (s) REFERENCES people (ssn), FOREIGN KEY (p) REFERENCES people (phone));
    INSERT INTO notes (id) VALUES (5)
  twins: ["2", "3"]
  policy: {tables: {notes: write, vault: none}, denyColumns: [people.ssn], maskColumns: [people.phone]}
  calls:
    - execute: INSERT INTO notes (id, v) VALUES (1, 2)
    - execute: UPDATE notes SET s = 2 WHERE id = 5
    - execute: UPDATE notes SET p = 2 WHERE id = 5
    - execute: INSERT INTO notes (id) VALUES (1)
      rowsAffected: 1
