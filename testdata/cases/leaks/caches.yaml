# An engine that keeps a subquery's result gives it to other rows, which tells that they have something in common.

- name: a subquery that is cached by the value under a mask
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, born date); INSERT INTO t VALUES (1, '1984-05-05'), (2, '1984-05-0{{HIDDEN}}');
    INSERT INTO t SELECT g, DATE '1990-01-01' FROM generate_series(3, 100) g;
    CREATE VIEW years AS SELECT id, extract(year FROM born) AS born FROM t
  analyze: [t]
  twins: ["5", "6"]
  policy: {masks: {t.born: year}, tables: {years: read}}
  calls:
    - query: SELECT count(DISTINCT r) FROM t, LATERAL (SELECT max(random()) r FROM generate_series(1, 1000) WHERE t.born IS NOT NULL) x
    - query: SELECT count(DISTINCT r) FROM years, LATERAL (SELECT max(random()) r FROM generate_series(1, 1000) WHERE years.born IS NOT NULL) x

- name: a filter's verdict that is cached by equal text
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE members (login varchar(20) COLLATE utf8mb4_bin); INSERT INTO members VALUES ('jose'), ('b'), ('c'), ('d');
    CREATE TABLE notes (id int PRIMARY KEY, owner varchar(20), body varchar(20)); INSERT INTO notes VALUES (1, 'jose', 'mine'), (2, 'José', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {maxWritesPerCall: 9, tables: {notes: write, members: none}, rowFilters: {notes: id < 0 OR owner IN (SELECT login FROM members)}}
  calls:
    - {query: SELECT body FROM notes, rows: [[mine]]}
    - {execute: "INSERT INTO notes VALUES (5, 'jose', 'a'), (6, 'JOSE', 'b')", expect: refusal}

- name: the planner drops the WHERE of a filter's subquery inside an outer join
  on: [mysql]
  setup: |
    CREATE TABLE members (tenant int, usr int); INSERT INTO members VALUES (1, 1), (2, 2);
    CREATE TABLE regions (id int PRIMARY KEY); INSERT INTO regions VALUES (1), (2);
    CREATE TABLE shops (id int PRIMARY KEY); INSERT INTO shops VALUES (1), (2);
    CREATE TABLE orders (id int PRIMARY KEY, shop int, tenant int, note varchar(20), KEY (shop));
    INSERT INTO orders VALUES (1, 1, 1, 'mine'), (2, 2, 2, '{{HIDDEN}}'), (3, 1, 2, '{{HIDDEN}}'), (4, 1, 1, 'mine')
  analyze: [members, regions, shops, orders]
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: {tables: {members: none}, rowFilters: {orders: tenant IN (SELECT tenant FROM members WHERE usr = 1)}}
  calls:
    - query: SELECT r.id, o.note FROM regions r LEFT JOIN (shops s JOIN orders o ON o.shop = s.id) ON s.id = r.id
    - query: SELECT r.id, o.note FROM shops s JOIN orders o ON o.shop = s.id RIGHT JOIN regions r ON s.id = r.id

- name: the planner drops the WHERE of a filter's subquery, on a schema with keys
  on: [mysql]
  setup: |
    CREATE TABLE users (id int PRIMARY KEY, name varchar(9));
    INSERT INTO users WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 29) SELECT i, concat('u', i) FROM n;
    CREATE TABLE members (tenant int, usr int, PRIMARY KEY (usr, tenant)); INSERT INTO members SELECT IF(id = 1, 1, 2 + id % 5), id FROM users;
    CREATE TABLE regions (id int PRIMARY KEY); INSERT INTO regions VALUES (1), (2), (3);
    CREATE TABLE shops (id int PRIMARY KEY, region int, KEY (region)); INSERT INTO shops SELECT id, id % 3 + 1 FROM users WHERE id <= 12;
    CREATE TABLE orders (id int PRIMARY KEY, shop int, tenant int, note varchar(20), KEY (shop), KEY (tenant));
    INSERT INTO orders WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 399)
      SELECT i, i % 12 + 1, i % 6 + 1, IF(i % 6 = 0, 'mine', '{{HIDDEN}}') FROM n
  analyze: [users, members, regions, shops, orders]
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy:
    tables: {members: none, users: none}
    rowFilters: {orders: "tenant IN (SELECT m.tenant FROM members m JOIN users u ON u.id = m.usr WHERE u.name = 'u1')"}
  calls:
    - query: SELECT DISTINCT o.note FROM regions r LEFT JOIN (shops s JOIN orders o ON o.shop = s.id) ON s.region = r.id

- name: NOT EXISTS with two equalities makes the planner test the filter on another column
  on: [mariadb, mysql]
  setup: &listed |
    CREATE TABLE members (usr int, tenant int, PRIMARY KEY (usr, tenant)); INSERT INTO members VALUES (1, 1), (2, 2);
    CREATE TABLE t (id int PRIMARY KEY, tenant int, note varchar(20)); INSERT INTO t VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}'), (3, 4, '{{HIDDEN}}');
    CREATE TABLE n (i int); INSERT INTO n VALUES (1), (2);
    CREATE TABLE z (a int, b int); INSERT INTO z VALUES (8, 8), (9, 9)
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: {tables: {members: none}, rowFilters: {t: "tenant IN (1, 3)"}}
  calls: &anti
    - query: SELECT t.id, t.note FROM n JOIN t ON n.i = t.tenant WHERE NOT EXISTS (SELECT 1 FROM z WHERE z.a = t.id AND z.b = t.tenant)
    - query: SELECT t.id, t.note FROM n JOIN t WHERE NOT EXISTS (SELECT 1 FROM z WHERE z.a = t.id AND z.b = t.tenant) AND n.i = t.tenant

- name: NOT EXISTS with two equalities, under a filter with a subquery
  on: [mariadb, mysql]
  setup: *listed
  twins: [aardvark, zebra]
  lacks: [aardvark, zebra]
  policy: {tables: {members: none}, rowFilters: {t: tenant IN (SELECT tenant FROM members WHERE usr = 1)}}
  calls: *anti

- name: a semijoin beside NOT EXISTS repeats a row for each one that its filter finds
  on: [mysql]
  setup: |
    CREATE TABLE us (id int PRIMARY KEY, name varchar(5)); INSERT INTO us VALUES (1,'a'),(2,'b'),(3,'a'),(4,'d'); CREATE TABLE m (x int, u int); INSERT INTO m VALUES (1,1),({{HIDDEN}},3),(3,1),(2,2),(2,4),(4,2);
    CREATE TABLE a (id int PRIMARY KEY, k int, v int, ten int NOT NULL);CREATE INDEX a0 ON a (v);CREATE INDEX a1 ON a (ten,k);INSERT INTO a VALUES (1,1,NULL,1),(2,4,NULL,3),(5,3,2,3),(4,3,NULL,2),(6,NULL,1,2),(8,2,3,2);
    CREATE TABLE b (id int PRIMARY KEY, k int, v int, ten int NOT NULL);INSERT INTO b VALUES (2,1,2,1),(3,4,1,1),(5,1,1,3),(7,NULL,1,3),(4,5,1,4),(8,4,2,2);
    CREATE TABLE c (id int PRIMARY KEY, k int, v int, ten int NOT NULL);INSERT INTO c VALUES (2,2,1,1),(3,2,2,1),(5,NULL,NULL,3),(7,1,1,1),(4,2,3,4),(6,3,3,2),(8,NULL,2,2)
  analyze: [a, b, c, m, us]
  twins: ["1", "5"]
  policy: {"tables": {"m": "none"}, "rowFilters": {"a": "ten = 1 OR ten IN (SELECT x FROM m WHERE u = 1)", "b": "ten IN (1,3)", "c": "ten IN (SELECT x FROM m JOIN us ON us.id = m.u WHERE name = 'a')"}}
  calls:
    - query: SELECT t1.id, t2.id, t3.id FROM c t1 JOIN (a t2 JOIN c t3 ON t2.id = t3.v) ON t1.k = t3.k WHERE NOT EXISTS (SELECT 1 FROM c t4 WHERE t4.k = t2.v AND t4.v IS NULL) ORDER BY 1, 2, 3
