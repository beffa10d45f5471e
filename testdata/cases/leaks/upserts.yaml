# Upserts that met hidden rows, and those of ORMs, which must work.

- name: a filter that ties a column to a hidden one
  setup: |
    CREATE TABLE docs (id int PRIMARY KEY, owner_id int, flagged int);
    INSERT INTO docs VALUES (1, 1, {{HIDDEN}})
  twins: ["0", "1"]
  policy: {denyColumns: [docs.flagged], rowFilters: {docs: "owner_id = 1 OR flagged = 1"}, tables: {docs: write}}
  calls:
    - {execute: "UPDATE docs SET owner_id = 2 WHERE id = 1", expect: refusal}

- name: a counter at its end
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, tenant_id int, k int, note varchar(20), n int, UNIQUE (tenant_id, k));
    INSERT INTO t VALUES (2147483647, 2, 5, '{{HIDDEN}}', 0)
  twins: [aardvark, zebra]
  policy: {rowFilters: {t: "tenant_id = 1"}, tables: {t: write}}
  calls:
    - {execute: "INSERT INTO t (tenant_id, k) VALUES (1, 1) ON DUPLICATE KEY UPDATE tenant_id = VALUES(tenant_id)", then: "SELECT note FROM t", expect: error}

- name: an upsert whose parent row is never inserted
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE f (id int PRIMARY KEY, tenant_id int, name varchar(9), parent_id int, n int, UNIQUE (tenant_id, name), FOREIGN KEY (parent_id) REFERENCES f (id));
    INSERT INTO f VALUES (1,1,'a',NULL,0),({{HIDDEN}},2,'x',NULL,0)
  twins: ["77", "88"]
  policy: {rowFilters: {f: "tenant_id = 1"}, tables: {f: write}}
  calls:
    - {execute: "INSERT INTO f (id, name, parent_id) VALUES (77,'a',NULL),(2,'b',77) ON CONFLICT (tenant_id, name) DO UPDATE SET n = 1 WHERE 1 = 0", then: "SELECT id, parent_id FROM f ORDER BY id", expect: error}

- name: an upsert beside an update trigger
  on: [postgres]
  setup: |
    CREATE TABLE users (id int PRIMARY KEY, tenant_id int);
    CREATE TABLE tasks (id serial PRIMARY KEY, tenant_id int, k int, note text, assignee int REFERENCES users, updated_at timestamptz, UNIQUE (tenant_id, k));
    CREATE TRIGGER quiet BEFORE UPDATE ON tasks FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()
  policy: {rowFilters: {users: "tenant_id = 1", tasks: "tenant_id = 1"}, tables: {tasks: write}}
  calls:
    - {execute: "INSERT INTO tasks (k, note) VALUES (1, 'a') ON CONFLICT (tenant_id, k) DO UPDATE SET note = excluded.note", rowsAffected: 1}
    - {execute: "INSERT INTO tasks (k, note) VALUES (1, 'a') ON CONFLICT DO NOTHING", rowsAffected: 1}

- name: upserts of ORMs
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE users (id int PRIMARY KEY, tenant_id int);
    CREATE TABLE tasks (id int AUTO_INCREMENT PRIMARY KEY, tenant_id int, k int, note text, assignee int, UNIQUE (tenant_id, k), FOREIGN KEY (assignee) REFERENCES users (id));
    INSERT INTO users VALUES (1,1)
  policy: {rowFilters: {users: "tenant_id = 1", tasks: "tenant_id = 1"}, tables: {tasks: write}}
  calls:
    - {execute: "INSERT INTO tasks (id, tenant_id, k, note) VALUES (DEFAULT, 1, 1, 'a') ON DUPLICATE KEY UPDATE note = VALUES(note)", rowsAffected: 1}
    - {execute: "INSERT INTO tasks (id, tenant_id, k, note) VALUES (NULL, 1, 1, 'a') ON DUPLICATE KEY UPDATE note = VALUES(note)", rowsAffected: 1}
    - {execute: "INSERT INTO tasks (k, assignee) VALUES (1, 1) ON DUPLICATE KEY UPDATE assignee = COALESCE(VALUES(assignee), assignee)", rowsAffected: 1}

- name: an upsert that repeats its value
  on: [postgres]
  setup: |
    CREATE TABLE users (id uuid PRIMARY KEY, tenant_id int);
    CREATE TABLE tasks (tenant_id int, k int, assignee uuid REFERENCES users, UNIQUE (tenant_id, k));
    INSERT INTO users VALUES ('00000000-0000-0000-0000-000000000001', 1)
  policy: {rowFilters: {users: "tenant_id = 1", tasks: "tenant_id = 1"}, tables: {tasks: write}}
  calls:
    - {execute: "INSERT INTO tasks (tenant_id, k, assignee) VALUES ($1, $2, $3) ON CONFLICT (tenant_id, k) DO UPDATE SET assignee = $4", params: [1, 1, "00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000001"], rowsAffected: 1}
    - {execute: "INSERT INTO tasks (tenant_id, k, assignee) VALUES ($1, $2, $3) ON CONFLICT (tenant_id, k) DO UPDATE SET assignee = $3", params: [1, 1, "00000000-0000-0000-0000-000000000001"], rowsAffected: 1}

- name: a reference within an INSERT that omits its pin
  setup: |
    CREATE TABLE f (tenant_id int, id int, parent_id int, PRIMARY KEY (tenant_id, id), FOREIGN KEY (tenant_id, parent_id) REFERENCES f (tenant_id, id))
  policy: {rowFilters: {f: "tenant_id = 1"}, tables: {f: write}}
  calls:
    - {execute: "INSERT INTO f (tenant_id, id, parent_id) VALUES (1, 5, 5)", rowsAffected: 1}
    - {execute: "INSERT INTO f (id, parent_id) VALUES (5, 5)", rowsAffected: 1}

- name: a column named conflict before an upsert
  on: [mysql, mariadb]
  setup: CREATE TABLE t (tenant varchar(10), k int, v varchar(20), UNIQUE (tenant, k)); INSERT INTO t VALUES ('ACME', 1, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: "BINARY tenant = 'acme'"}, maxWritesPerCall: 5}
  calls:
    - execute: >-
        INSERT INTO t (tenant, k, v) SELECT 'acme', 1, 'x' FROM (SELECT 1 AS conflict) a JOIN (SELECT 1) b ON conflict
        ON DUPLICATE KEY UPDATE tenant = VALUES(tenant)
      then: SELECT * FROM t
