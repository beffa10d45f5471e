# Values that reach a key by a detour, and orders that a sort cannot hide.

- name: a WHERE that finds other rows each time
  setup: |
    CREATE TABLE customers (id int PRIMARY KEY, tenant_id int);
    CREATE TABLE notes (id int PRIMARY KEY, customer_id int, FOREIGN KEY (customer_id) REFERENCES customers (id));
    INSERT INTO customers VALUES (1,1),(77,2);
    INSERT INTO notes VALUES (1,1)
  policy: {rowFilters: {"customers": "tenant_id = 1"}, tables: {"notes": write}}
  calls:
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND random() < 0.5", expect: error, on: [postgres]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND random() < 0", expect: error, on: [sqlite]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND rand() < 0.5", expect: error, on: [mariadb, mysql]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND random() < 0.5", expect: error, on: [postgres]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND random() < 0", expect: error, on: [sqlite]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND rand() < 0.5", expect: error, on: [mariadb, mysql]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND random() < 0.5", expect: error, on: [postgres]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND random() < 0", expect: error, on: [sqlite]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND rand() < 0.5", expect: error, on: [mariadb, mysql]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND random() < 0.5", expect: error, on: [postgres]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND random() < 0", expect: error, on: [sqlite]}
    - {execute: "UPDATE notes SET customer_id = 77 WHERE id = 1 AND rand() < 0.5", expect: error, on: [mariadb, mysql]}

- name: a filter that is finer than the key
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE o (tenant varchar(9) COLLATE utf8mb4_general_ci, k int, note varchar(20), n int, UNIQUE (tenant, k));
    INSERT INTO o VALUES ('ANN', 1, '{{HIDDEN}}', 0)
  twins: [aardvark, zebra]
  policy: {rowFilters: {"o": "tenant COLLATE utf8mb4_bin = 'ann'"}, tables: {"o": write}}
  calls:
    - {execute: "INSERT INTO o (tenant, k) VALUES ('ann', 1) ON DUPLICATE KEY UPDATE tenant = VALUES(tenant)", then: "SELECT note FROM o"}
    - {execute: "INSERT INTO o (tenant, k) VALUES ('ann', 1) ON DUPLICATE KEY UPDATE n = note"}

- name: a copied column of another collation
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE s (tenant varchar(9) COLLATE utf8mb4_general_ci, k int);
    CREATE TABLE o (tenant varchar(9) COLLATE utf8mb4_bin, k int, note varchar(20), n int, UNIQUE (tenant, k));
    INSERT INTO s VALUES ('ANN', 1);
    INSERT INTO o VALUES ('ANN', 1, '{{HIDDEN}}', 0)
  twins: [aardvark, zebra]
  policy: {rowFilters: {"o": "tenant = 'ann'", "s": "tenant = 'ann'"}, tables: {"o": write}}
  calls:
    - {execute: "INSERT INTO o (tenant, k) SELECT s.tenant, s.k FROM s ON DUPLICATE KEY UPDATE n = o.note"}

- name: a foreign key on a generated column
  on: [postgres, sqlite, mysql]
  setup: |
    CREATE TABLE banned (id int PRIMARY KEY);
    INSERT INTO banned VALUES ({{HIDDEN}});
    CREATE TABLE notes (id int PRIMARY KEY, n int, ref int GENERATED ALWAYS AS (n + 0) STORED, FOREIGN KEY (ref) REFERENCES banned (id))
  twins: ["77", "78"]
  policy: {tables: {"banned": none, "notes": write}}
  calls:
    - {execute: "INSERT INTO notes (id, n) VALUES (1, 77)"}

- name: a cascade into a second key
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE secret (id int PRIMARY KEY);
    INSERT INTO secret VALUES (1), ({{HIDDEN}});
    CREATE TABLE parent (id int PRIMARY KEY);
    INSERT INTO parent VALUES (1);
    CREATE TABLE child (k int REFERENCES parent (id) ON UPDATE CASCADE, FOREIGN KEY (k) REFERENCES secret (id));
    INSERT INTO child VALUES (1)
  twins: ["77", "78"]
  policy: {tables: {"secret": none, "parent": write, "child": write}, maxWritesPerCall: 10}
  calls:
    - {execute: "UPDATE parent SET id = 77 WHERE id = 1"}

- name: a parameter typed by another column
  on: [postgres]
  setup: |
    CREATE TABLE o (id int, code char(3), level text, memo text, UNIQUE (level, memo));
    INSERT INTO o VALUES (1,'x','open','m'),(2,'x','secret','{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {"o": "level <> 'secret'"}, tables: {"o": write}}
  calls:
    - {execute: "UPDATE o SET level = $1, memo = 'aardvark' WHERE code <> $1", params: ["secret "]}

- name: a sorted view that aggregates
  on: [sqlite, mariadb, mysql]
  setup: |
    CREATE TABLE p (ssn integer PRIMARY KEY, g int, name varchar(20), bio text);
    INSERT INTO p VALUES (5,1,'ann',''),({{HIDDEN}},1,'bob','');
    CREATE VIEW v1 AS SELECT g, group_concat(name) AS l FROM p GROUP BY g ORDER BY g;
    CREATE VIEW v2 AS SELECT g, name FROM (SELECT g, name FROM p ORDER BY g) s
  twins: ["1", "9"]
  policy: {denyColumns: ["p.ssn"]}
  calls:
    - {query: "SELECT l FROM v1"}

- name: a view that collects objects
  on: [sqlite]
  setup: |
    CREATE TABLE p (ssn integer PRIMARY KEY, g int, name text COLLATE NOCASE);
    CREATE UNIQUE INDEX pn ON p (name COLLATE BINARY);
    INSERT INTO p VALUES (5,1,'ann'),({{HIDDEN}},1,'Ann');
    CREATE VIEW v1 AS SELECT json_group_object(name, g) AS l FROM p;
    CREATE VIEW v2 AS SELECT g, name FROM p GROUP BY g;
    CREATE VIEW v3 AS SELECT DISTINCT name FROM p
  twins: ["1", "9"]
  policy: {denyColumns: ["p.ssn"]}
  calls:
    - {query: "SELECT l FROM v1"}

- name: hidden escapes after a backslash, and in a domain
  on: [postgres]
  setup: |
    CREATE DOMAIN dj AS json;
    CREATE TABLE p (id int PRIMARY KEY, j json, d dj, n text, b jsonb);
    INSERT INTO p VALUES (1, CASE WHEN {{HIDDEN}}=1 THEN '{"ssn":"\\ud800\udc00"}' ELSE '{"ssn":1}' END::json, CASE WHEN {{HIDDEN}}=1 THEN '{"ssn":"\u0000"}' ELSE '{"ssn":1}' END::json, '', '{"ssn":{{HIDDEN}}}')
  twins: ["1", "2"]
  policy: {denyColumns: ["p.j->ssn", "p.d->ssn", "p.b->ssn"], tables: {"p": write}}
  calls:
    - {query: "SELECT j FROM p"}
    - {query: "SELECT d FROM p"}

- name: aggregates as fields, and lists beside repeated parameters
  setup: |
    CREATE TABLE a (id int PRIMARY KEY, t int, x int);
    CREATE TABLE b (id int PRIMARY KEY, aid int, t int, x int);
    CREATE INDEX ba ON b (aid);
    CREATE TABLE c (id int PRIMARY KEY, bid int, t int);
    INSERT INTO a VALUES (1,1,5),(2,1,NULL),(3,1,7);
    INSERT INTO b VALUES (1,1,1,1),(2,1,1,2),(3,3,1,3);
    INSERT INTO c VALUES (1,1,1),(2,3,1),(3,9,1)
  policy: {rowFilters: {"a": "t = 1", "b": "t = 1", "c": "t = 1"}, tables: {"c": write}, maxWritesPerCall: 10}
  calls:
    - {query: "SELECT a.count FROM a LIMIT 1", expect: own, on: [postgres]}
    - {query: "SELECT (x).sum FROM a LIMIT 1", expect: own, on: [postgres]}
    - {query: "SELECT a.json_agg::text FROM a LIMIT 1", expect: own, on: [postgres]}
    - {query: "SELECT x / $1 AS k, count(*) FROM a WHERE id IN ($2) GROUP BY x / $1 ORDER BY 1", params: [2, [1, 3]], rows: [["2", "1"], ["3", "1"]], on: [postgres]}
    - {query: "SELECT id FROM a WHERE (x = $1 OR $1 IS NULL) AND id = ANY($2)", params: [5, [1, 3]], rows: [["1"]], on: [postgres]}

- name: json with a hidden key in a sorted table
  on: [postgres]
  setup: |
    CREATE TABLE ev (id int, level text, doc json) PARTITION BY LIST (level);
    CREATE TABLE ev_a PARTITION OF ev FOR VALUES IN ('a');
    INSERT INTO ev VALUES (1,'a','{"a": 1}')
  policy: {denyColumns: ["ev.level", "ev.doc->k"]}
  calls:
    - {query: "SELECT doc->>'a' FROM ev", expect: own}

- name: a deferred foreign key
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE customers (id int PRIMARY KEY, tenant_id int);
    CREATE TABLE notes (id int PRIMARY KEY, customer_id int, n int, FOREIGN KEY (customer_id) REFERENCES customers (id) DEFERRABLE INITIALLY DEFERRED);
    INSERT INTO customers VALUES (1,1),({{HIDDEN}},2);
    INSERT INTO notes VALUES (1,1,0),(2,1,0)
  twins: ["77", "78"]
  policy: {rowFilters: {"customers": "tenant_id = 1"}, tables: {"notes": write}, maxWritesPerCall: 1}
  calls:
    - {execute: "UPDATE notes SET (customer_id, n) = (77, 1) WHERE id = 1"}
    - {execute: "UPDATE notes SET (customer_id, n) = (77, 1) WHERE id > 0"}

- name: a copied key that is converted
  on: [postgres]
  setup: |
    CREATE TABLE slots (at timestamp PRIMARY KEY, t int);
    CREATE TABLE notes (id int, d date REFERENCES slots (at));
    INSERT INTO slots VALUES ('2020-01-01 10:00',1),('{{HIDDEN}}',2)
  twins: ["2020-01-01", "2020-01-02"]
  policy: {rowFilters: {"slots": "t = 1"}, tables: {"notes": write}}
  calls:
    - {execute: "INSERT INTO notes (id, d) SELECT 1, at FROM slots"}

- name: a key with a collation of its own
  on: [sqlite]
  setup: |
    CREATE TABLE p (ssn integer PRIMARY KEY, g int, name text COLLATE NOCASE);
    CREATE UNIQUE INDEX pn ON p (name COLLATE BINARY);
    INSERT INTO p VALUES (5,1,'ann'),({{HIDDEN}},2,'Ann')
  twins: ["1", "9"]
  policy: {denyColumns: ["p.ssn"]}
  calls:
    - {query: "SELECT g FROM p WHERE name = 'ann'"}

- name: views over a hidden partition key
  on: [postgres]
  setup: |
    CREATE TABLE ev (id int, g int, level text) PARTITION BY LIST (level);
    CREATE TABLE ev_a PARTITION OF ev FOR VALUES IN ('a');
    CREATE TABLE ev_m PARTITION OF ev FOR VALUES IN ('m');
    CREATE TABLE ev_z PARTITION OF ev FOR VALUES IN ('z');
    INSERT INTO ev VALUES (1,1,'m'),(2,1,'{{HIDDEN}}');
    CREATE VIEW v1 AS SELECT DISTINCT ON (g) g, id FROM ev;
    CREATE VIEW v2 AS SELECT json_object_agg(id, g)::text l FROM ev;
    CREATE VIEW v3 AS SELECT id, g FROM ev ORDER BY g
  twins: ["a", "z"]
  policy: {denyColumns: ["ev.level"]}
  calls:
    - {query: "SELECT * FROM v1"}
    - {query: "SELECT * FROM v2"}

- name: HAVING on a grouped mask
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, email varchar(20), phone varchar(20));
    INSERT INTO c VALUES (1,'a@x','5550100'),(2,'b@x','5550101')
  policy: {masks: {"c.email": "redact", "c.phone": "last4"}}
  calls:
    - {query: "SELECT count(*) FROM c GROUP BY c.phone HAVING c.phone <> '***1111'", rows: [["1"], ["1"]]}
    - {query: "SELECT count(*) FROM c GROUP BY phone HAVING phone <> '***1111'", rows: [["1"], ["1"]]}

- name: a lower filter that may fail
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, qty bigint, n int);
    CREATE INDEX oq ON orders (qty);
    INSERT INTO orders VALUES (1,1,1,0),(2,2,{{HIDDEN}},0),(3,1,2,0),(4,1,3,0),(5,1,4,0),(6,1,5,0),(7,1,6,0)
  twins: ["-5", "-9223372036854775808"]
  policy: {rowFilters: {"orders": "tenant_id = 1"}, tables: {"orders": write}}
  agent: {rowFilters: {orders: abs(qty) < 99}, tables: {orders: write}}
  calls:
    - {query: "SELECT id FROM orders WHERE id = 2"}
    - {query: "SELECT id FROM orders WHERE qty < 0"}
    - {query: "SELECT id+0 FROM orders WHERE qty < 0"}
    - {execute: "UPDATE orders SET tenant_id = 1 WHERE qty < 0"}

- name: a hidden key met by chance
  on: [postgres]
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, memo text, UNIQUE (tenant_id, memo));
    INSERT INTO orders VALUES (1,1,'m'),(2,2,'aardvark')
  policy: {rowFilters: {"orders": "tenant_id = 1"}, tables: {"orders": write}}
  calls:
    - {execute: "UPDATE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1 AND random() < 0.5", expect: refusal}
    - {execute: "UPDATE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1 AND random() < 0.5", expect: refusal}
    - {execute: "UPDATE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1 AND random() < 0.5", expect: refusal}
    - {execute: "UPDATE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1 AND random() < 0.5", expect: refusal}
    - {execute: "UPDATE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1 AND random() < 0.5", expect: refusal}
    - {execute: "UPDATE orders SET tenant_id = 2, memo = 'aardvark' WHERE id = 1 AND random() < 0.5", expect: refusal}

- name: a default that completes a key to hidden rows
  setup: |
    CREATE TABLE secret (a int, b int, PRIMARY KEY (a, b));
    CREATE TABLE code (id int PRIMARY KEY);
    CREATE TABLE t (id int PRIMARY KEY, a int, b int DEFAULT 7, FOREIGN KEY (a, b) REFERENCES secret (a, b));
    CREATE TABLE u (n int, g int GENERATED ALWAYS AS (n + 1) STORED, FOREIGN KEY (g) REFERENCES code (id));
    INSERT INTO secret VALUES ({{HIDDEN}}, 7);
    INSERT INTO code VALUES ({{HIDDEN}});
    INSERT INTO t VALUES (1, 5, NULL)
  twins: ["5", "6"]
  policy: {tables: {t: write, u: write, secret: none, code: none}}
  calls:
    - {execute: "UPDATE t SET b = DEFAULT WHERE id = 1", on: [postgres, mariadb, mysql], expect: refusal}
    - {execute: "INSERT INTO u VALUES (4, DEFAULT)", on: [postgres, mariadb, mysql], expect: refusal}
    - {execute: "INSERT INTO u (n) VALUES (4)", expect: refusal}

- name: rls second wall trigger
  on: [postgres]
  setup: |
    CREATE TABLE p (id int PRIMARY KEY, tenant int); INSERT INTO p VALUES (1, 1), ({{HIDDEN}}, 2);
    CREATE TABLE t (id int, p_id int REFERENCES p);
    CREATE FUNCTION shift() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.p_id := new.id; RETURN new; END';
    CREATE TRIGGER shift BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shift();
    ALTER TABLE p ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON p USING (tenant = 1)
  twins: ["7", "8"]
  policy: {tables: {t: write}, rowFilters: {p: tenant = 1}}
  calls: [{execute: "INSERT INTO t VALUES (7, 1)"}]

- name: a key to a value that a hidden row shares
  on: [mysql, mariadb]
  setup: |
    SET @unused = 0 /*!80400 , SESSION restrict_fk_on_non_standard_key = OFF */;
    CREATE TABLE p (code int, tenant int, PRIMARY KEY (code, tenant)); CREATE TABLE c (id int PRIMARY KEY, code int, FOREIGN KEY (code) REFERENCES p (code));
    INSERT INTO p VALUES (1, 1), (7, 1), ({{HIDDEN}}, 2); INSERT INTO c VALUES (1, 1)
  twins: ["7", "8"]
  policy: {tables: {c: write}, rowFilters: {p: tenant = 1}}
  calls:
    - {execute: "INSERT INTO c VALUES (2, 7)", rowsAffected: 1}
    - {execute: UPDATE c SET code = 7 WHERE id = 1, rowsAffected: 1}
    - {execute: "INSERT INTO c VALUES (3, 8)", holds: foreign key}
