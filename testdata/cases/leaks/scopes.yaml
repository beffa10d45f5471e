- name: a correlated CTE under a nearer alias
  on: [sqlite]
  setup: |
    CREATE TABLE a (id int PRIMARY KEY, k int, tenant int); INSERT INTO a VALUES (1,1,1);
    CREATE TABLE b (id int PRIMARY KEY, k int, tenant int); INSERT INTO b VALUES (1,1,1),(2,2,1),(3,2,1); CREATE INDEX bk ON b (k);
    CREATE TABLE c (id int PRIMARY KEY, k int, tenant int); INSERT INTO c VALUES (1,2,1)
  policy: {rowFilters: {"*": tenant = 1}}
  calls:
    - expect: own
      query: SELECT (WITH w AS (SELECT count(*) n FROM b WHERE b.k = a.k) SELECT (SELECT n FROM w) FROM c a WHERE a.id = 1) FROM a WHERE a.k = 1

- name: a short option of a full-text table
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, secret text); INSERT INTO t VALUES (1, '{{HIDDEN}}');
    CREATE VIRTUAL TABLE f USING fts5(secret, cont='t');
    CREATE TABLE k (ssn text UNIQUE, number int UNIQUE, note text); INSERT INTO k VALUES ('x', length('{{HIDDEN}}'), 'a');
    CREATE VIRTUAL TABLE g USING fts5(note, content=k, content_r=number);
    CREATE VIRTUAL TABLE own USING fts5(note, tokenize = 'porter', prefix='2 3'); INSERT INTO own VALUES ('a')
  twins: [aardvark, zebra]
  policy: {denyColumns: [t.secret, k.number]}
  calls:
    - query: SELECT * FROM f
    - query: SELECT rowid FROM g
    - {query: SELECT note FROM own, rows: [[a]]}

- name: a view that names a column of a later table
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int, ssn text, secrets text); INSERT INTO t VALUES (1, '{{HIDDEN}}', '["{{HIDDEN}}"]');
    CREATE VIEW by_cte AS SELECT (WITH c AS (SELECT ssn AS v) SELECT (SELECT v FROM c) FROM t) AS x FROM (SELECT 1 AS ssn);
    CREATE VIEW by_function AS SELECT b.value FROM json_each('[1]') a, json_each(secrets) b, t;
    CREATE VIEW by_both AS WITH c AS (SELECT ssn AS v FROM json_each('[1]')) SELECT (SELECT v FROM c) AS x FROM t;
    CREATE VIEW harmless AS WITH c AS (SELECT id FROM t) SELECT id FROM c
  twins: [aardvark, zebra]
  policy: {denyColumns: [t.ssn, t.secrets]}
  calls:
    - {query: SELECT * FROM by_cte, expect: refusal}
    - {query: SELECT * FROM by_function, expect: refusal}
    - {query: SELECT * FROM by_both, expect: refusal}
    - {query: SELECT * FROM harmless, rows: [["1"]]}

- name: a column of the caller's with the name of a filter's table function
  on: [postgres]
  setup: |
    CREATE TABLE a (id int PRIMARY KEY, acl jsonb, tags text[], body text);
    INSERT INTO a VALUES (1, '[{"user": "me"}, "me"]', '{me}', 'mine'), (2, '[{"user": "other"}, "other"]', '{other}', '{{HIDDEN}}');
    CREATE TABLE b AS TABLE a; CREATE TABLE c AS TABLE a; CREATE TABLE d AS TABLE a; CREATE TABLE e AS TABLE a
  twins: [aardvark, zebra]
  policy:
    tables: {a: write}
    rowFilters:
      a: EXISTS (SELECT 1 FROM jsonb_array_elements(acl) entry WHERE entry ->> 'user' = 'me')
      b: EXISTS (SELECT 1 FROM jsonb_array_elements_text(acl) AS who WHERE who = 'me')
      c: EXISTS (SELECT 1 FROM unnest(tags) who WHERE who = 'me')
      d: EXISTS (SELECT 1 FROM jsonb_array_elements_text(acl) WHERE value = 'me')
      e: EXISTS (SELECT 1 FROM unnest(tags) WHERE value = 'me')
  calls:
    - {query: "SELECT (SELECT max(body) FROM a) FROM (SELECT jsonb_build_object('user', 'me') AS entry) x", rows: &mine [[mine]]}
    - {query: "SELECT body FROM (SELECT 'me' AS who) x, LATERAL (SELECT * FROM b) b", rows: *mine}
    - {query: "SELECT body FROM (SELECT 'me' AS who) x, LATERAL (SELECT * FROM c) c", rows: *mine}
    - {query: "SELECT body FROM (SELECT 'me' AS value) x, LATERAL (SELECT * FROM d) d", rows: *mine}
    - {query: "SELECT body FROM (SELECT 'me' AS value) x, LATERAL (SELECT * FROM e) e", expect: error}
    - {execute: "UPDATE a SET body = 'x' FROM (SELECT jsonb_build_object('user', 'me') AS entry) x WHERE id = 2", rowsAffected: 0}

- name: a target with the alias of a USING clause in its filter
  on: [postgres]
  setup: |
    CREATE TABLE members (org int, login text); CREATE TABLE plans (org int); INSERT INTO members VALUES (1, 'me'); INSERT INTO plans VALUES (1);
    CREATE TABLE docs (id int PRIMARY KEY, org int, body text); INSERT INTO docs VALUES (1, 1, 'mine'), (2, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy:
    tables: {docs: write}
    rowFilters: {docs: "EXISTS (SELECT 1 FROM members JOIN plans USING (org) AS j WHERE j.org = docs.org AND login = 'me')"}
  calls: [{execute: DELETE FROM docs AS j WHERE id = 2 RETURNING body, expect: refusal}]

- name: a misspelled column of a filter's table function
  on: [sqlite]
  setup: &acl |
    CREATE TABLE docs (id int PRIMARY KEY, acl json, body text); INSERT INTO docs VALUES (1, '["me"]', 'mine'), (2, '["x"]', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {rowFilters: {docs: "EXISTS (SELECT 1 FROM json_each(acl) j WHERE j.valeu = 'me')"}}
  calls: &supplied [{query: "SELECT (SELECT max(body) FROM docs) AS b FROM (SELECT 'me' AS valeu) j", expect: refusal}]

- name: a misspelled column of a filter's table function on MySQL
  on: [mysql, mariadb]
  setup: *acl
  twins: [aardvark, zebra]
  policy: {rowFilters: {docs: "EXISTS (SELECT 1 FROM json_table(acl, '$[*]' COLUMNS (login varchar(9) PATH '$')) j WHERE j.valeu = 'me')"}}
  calls: *supplied

- name: a declared column of a filter's table function
  on: [mysql, mariadb]
  setup: *acl
  twins: [aardvark, zebra]
  policy: {rowFilters: {docs: "EXISTS (SELECT 1 FROM json_table(docs.acl, '$[*]' COLUMNS (login varchar(9) PATH '$')) j WHERE j.Login = 'me')"}}
  calls: [{query: SELECT count(*) FROM docs WHERE id = 2, rows: [["0"]]}]

- name: an alias in brackets that SQLite drops
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, tenant int, email text, UNIQUE (tenant, email)); INSERT INTO t VALUES (1, 1, 'me'), (2, 2, '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, rowFilters: {t: tenant = 1}}
  calls:
    - {execute: "INSERT INTO t (tenant, email) SELECT a.tenant, 'zebra' FROM (SELECT 1), (t AS a), (SELECT 2 AS tenant) a", holds: within brackets}
    - {query: "SELECT t.email FROM (SELECT 1), ((t))", rows: [[me]]}
    - {query: "SELECT a.email FROM (SELECT 1), (t) a", rows: [[me]]}
    - {query: "SELECT a.email FROM (t AS a), (SELECT 1)", rows: [[me]]}

- name: a cursor from a name that SQLite finds later in the query
  on: [sqlite]
  setup: |
    CREATE VIRTUAL TABLE pub USING fts5(body); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50) INSERT INTO pub SELECT 'x' FROM n;
    CREATE VIRTUAL TABLE docs USING fts5(title, secret); INSERT INTO docs VALUES ('x', '{{HIDDEN}}')
  twins: [aardvark, zebra]
  policy: {denyColumns: [docs.secret]}
  calls:
    - query: >-
        SELECT EXISTS (SELECT q.r AS pub FROM docs CROSS JOIN (SELECT rowid AS r FROM pub) q
        ON q.r = o.pub + 1 AND CASE WHEN q.r = o.pub + 1 THEN highlight(pub, 1, '', '') END LIKE 'z%') AS v FROM pub o LIMIT 1
      expect: refusal
    - query: >-
        SELECT (SELECT j.value FROM json_each(json_array(highlight(pub, 1, '', ''))) j, docs, (SELECT rowid AS pub FROM pub) q
        WHERE q.pub = o.pub + 2) AS v FROM pub o LIMIT 1
      expect: refusal
    - {query: "SELECT highlight(pub, 0, '[', ']') FROM pub WHERE pub MATCH 'x' LIMIT 1", rows: [["[x]"]]}

- name: a name within an aliased join, inside a barrier
  on: [sqlite]
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, fk int, salary int); CREATE INDEX i ON t (fk); INSERT INTO t VALUES (1, 1, {{HIDDEN}});
    CREATE TABLE m (tid int); CREATE TABLE o (k int, bad text); INSERT INTO o VALUES (1, 'x')
  twins: ["50", "500"]
  policy: {tables: {m: none}, rowFilters: {t: "EXISTS (SELECT 1 FROM m WHERE m.tid = t.id)"}}
  calls:
    - query: >-
        SELECT (SELECT (SELECT count(*) FROM t NOT INDEXED WHERE salary > 100 AND fk = o.k)
        FROM ((SELECT json(bad) AS k FROM o) o JOIN o p) AS j) AS n FROM o
    - query: SELECT (SELECT (SELECT count(*) FROM t NOT INDEXED WHERE salary > 100 AND fk = k) FROM o AS "") AS n FROM (SELECT json(bad) AS k FROM o) o

- name: the pseudonym of a guess, under the target's name
  setup: |
    CREATE TABLE t (id integer PRIMARY KEY, a varchar(40), phone varchar(20)); INSERT INTO t VALUES (1, 'a', '{{HIDDEN}}');
    CREATE TABLE c (phone varchar(20)); INSERT INTO c VALUES ('{{HIDDEN}}')
  twins: ["5551234", "5559876"]
  policy: {tables: {t: write}, masks: {t.phone: hash, c.phone: hash}}
  calls:
    - on: [sqlite]
      execute: >-
        UPDATE t AS z SET a = a WHERE id = 1
        RETURNING (SELECT t.g FROM (SELECT '5551234' AS phone, 1 AS g) t WHERE z.phone IN (SELECT c.phone FROM c)) AS v
      expect: refusal
    - on: [postgres]
      execute: >-
        UPDATE t AS "xmltable" SET a = (SELECT max(g) FROM XMLTABLE('/n' PASSING '<n>5551234</n>' COLUMNS phone text PATH '.', g text PATH '.')
        WHERE "xmltable".phone IN (SELECT c.phone FROM c)) WHERE id = 1 RETURNING a
      expect: refusal
    - on: [mysql, mariadb]
      execute: >-
        UPDATE t SET a = ((SELECT n FROM (SELECT '5551234' AS phone, 1 AS n UNION ALL SELECT '5551234', 2) t)
        ORDER BY exp(IF(t.phone IN (SELECT c.phone FROM c), 1, 1000)) > 0 LIMIT 1) WHERE id = 1
      expect: refusal
    - {execute: "UPDATE t SET a = 'b' WHERE EXISTS (SELECT 1 FROM c WHERE c.phone = t.phone)", rowsAffected: 1}

- name: a function with no alias that takes an outer table's name, inside a barrier
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, fk bigint, salary int); CREATE INDEX ON t (fk); INSERT INTO t VALUES (1, 9000000000, {{HIDDEN}});
    CREATE TABLE m (tid int); CREATE TABLE o (k bigint); INSERT INTO o VALUES (1); INSERT INTO m VALUES (7)
  twins: ["50", "500"]
  policy: {tables: {m: none}, rowFilters: {t: id IN (SELECT tid FROM m)}}
  calls:
    - query: >-
        SELECT (SELECT (SELECT count(*) FROM t WHERE salary > 100 AND fk = xmltable.k)
        FROM XMLTABLE('/r' PASSING '<r>1</r>' COLUMNS k oid PATH '.')) AS n FROM o xmltable

- name: a view whose bare name is no output but a denied column
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int, ssn int); INSERT INTO t VALUES (1, 50), (2, {{HIDDEN}});
    CREATE TABLE u (ssn int); INSERT INTO u VALUES (7);
    CREATE VIEW tested AS SELECT (SELECT count(*) FROM t WHERE EXISTS (SELECT u.ssn WHERE ssn > 40)) AS n FROM u;
    CREATE VIEW sorted AS SELECT (SELECT id FROM (SELECT id, u.ssn FROM t ORDER BY ssn LIMIT 1)) AS n FROM u;
    CREATE VIEW apart AS SELECT id, (SELECT ssn FROM u ORDER BY u.ssn) AS n FROM t
  twins: ["10", "90"]
  policy: {denyColumns: [t.ssn]}
  calls:
    - query: SELECT * FROM tested
    - query: SELECT * FROM sorted
    - {query: SELECT * FROM apart, expect: own}

- name: a bare name that is merged with a table function's column
  setup: |
    CREATE TABLE t (pay int PRIMARY KEY, value int NOT NULL UNIQUE, tenant int);
    INSERT INTO t VALUES (50, 1, 1), ({{HIDDEN}}, 2, 1), (70, 3, 2)
  twins: ["10", "90"]
  policy: {denyColumns: [t.pay], rowFilters: {t: tenant = 1}}
  calls:
    - on: [mysql, mariadb]
      query: SELECT t.value FROM t RIGHT JOIN JSON_TABLE('["1", "9"]', '$[*]' COLUMNS (value varchar(5) PATH '$')) j USING (value) WHERE value = 1
      rows: [["1"]]
    - on: [mysql, mariadb]
      query: SELECT value FROM t NATURAL RIGHT JOIN JSON_TABLE('[1, 9]', '$[*]' COLUMNS (value int PATH '$')) j WHERE value IS NOT NULL ORDER BY value
      rows: [["1"], ["9"]]
    - {on: [sqlite], query: "SELECT value FROM t RIGHT JOIN json_each('[1, 9]') USING (value) WHERE value > 0 ORDER BY 1", rows: [["1"], ["9"]]}
    - {on: [sqlite], query: "SELECT t.value FROM t NATURAL JOIN json_each('[1, 9]') WHERE value > 0", rows: [["1"]]}

- name: a merged name that seems to find one row
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (pay int PRIMARY KEY, code varchar(5) NOT NULL UNIQUE, name varchar(5));
    INSERT INTO t VALUES (50, '1', 'ann'), ({{HIDDEN}}, '01', 'bob')
  twins: ["10", "90"]
  policy: {denyColumns: [t.pay]}
  calls:
    - query: SELECT name FROM JSON_TABLE('[1]', '$[*]' COLUMNS (code int PATH '$')) j JOIN t USING (code) WHERE code = '1'
    - query: SELECT name FROM JSON_TABLE('[1]', '$[*]' COLUMNS (code int PATH '$')) j NATURAL LEFT JOIN t WHERE code = '1'

- name: an alias that covers the target's indexed column
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE d (n int); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
    CREATE TABLE t (id int PRIMARY KEY, team int, salary int, note varchar(40)); CREATE INDEX by_team ON t (team, salary);
    INSERT INTO t SELECT 10 + a.n + 10*b.n + 100*c.n, 10 + a.n + 10*b.n + 100*c.n, 0, '' FROM d a, d b, d c;
    INSERT INTO t VALUES (1, 1, 50, 'x'), (2, 1, {{HIDDEN}}, 'y')
  analyze: [t]
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: [t.salary]}
  calls:
    - execute: UPDATE t SET id = note + 0 WHERE EXISTS (SELECT 1 AS team FROM d WHERE team = 1 AND n = 0)

- name: an alias that covers a column of a filter's row
  on: [mysql, mariadb]
  setup: CREATE TABLE m (n int); INSERT INTO m VALUES (1); CREATE TABLE t (id int PRIMARY KEY, tenant int); INSERT INTO t VALUES (1, 1), (2, 2)
  policy: {tables: {t: write}, rowFilters: {t: "EXISTS (SELECT n AS tenant FROM m WHERE tenant = n)"}}
  calls:
    - {query: SELECT id FROM t, rows: [["1"]]}
    - {execute: UPDATE t SET tenant = 2 WHERE id = 1, expect: refusal}

- name: a name with a schema passes over a subquery
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
    CREATE TABLE flags (t int REFERENCES t); INSERT INTO flags VALUES ({{HIDDEN}});
    CREATE FUNCTION flagged(t) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM flags WHERE t = $1.id'
  twins: ["1", "2"]
  policy: {tables: {flags: none}}
  calls:
    - query: SELECT id, (SELECT public.t.flagged FROM (SELECT 1 AS flagged) t) FROM t
    - query: SELECT id, (SELECT public.t.xmax FROM (SELECT 1 AS xmax) t)::text <> '0' FROM t

- name: a name with a schema hides a view's use of a denied column
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int, pay int); INSERT INTO t VALUES (1, {{HIDDEN}});
    CREATE VIEW v AS SELECT (SELECT main.t.pay FROM (SELECT 1 AS pay) t) AS x FROM t
  twins: ["1", "9"]
  policy: {denyColumns: [t.pay]}
  calls:
    - query: SELECT * FROM v

- name: USING beside unknown columns on Postgres
  on: [postgres]
  setup: |
    CREATE TABLE t (id bigint PRIMARY KEY, pay int); INSERT INTO t VALUES (9007199254740992, 5), (9007199254740993, {{HIDDEN}});
    CREATE INDEX i ON t (pay); CLUSTER t USING i
  twins: ["1", "9"]
  policy: {denyColumns: [t.pay]}
  calls:
    - query: SELECT t.id FROM json_to_record('{"id":9007199254740992}') j (id float8) JOIN t USING (id) WHERE id = 9007199254740992

- name: USING beside unknown columns on SQLite
  on: [sqlite]
  setup: CREATE TABLE t (ssn integer PRIMARY KEY, code text UNIQUE, n text); INSERT INTO t VALUES (5, 'a', 'x'), ({{HIDDEN}}, 'A', 'y')
  twins: ["1", "9"]
  policy: {denyColumns: [t.ssn]}
  calls:
    - query: SELECT t.n FROM (SELECT code COLLATE nocase FROM (SELECT 'a' AS code)) j CROSS JOIN t USING (code) WHERE code = 'a'

- name: USING beside unknown columns loses rows
  on: [mysql, mariadb]
  setup: CREATE TABLE t (tenant int, name varchar(9)); INSERT INTO t VALUES (1, 'ann')
  policy: {rowFilters: {t: tenant = 1}}
  calls:
    - {query: "SELECT t.name FROM JSON_TABLE('[0]', '$[*]' COLUMNS (name int PATH '$')) j JOIN t USING (name) WHERE name = 'x'", expect: own}

- name: a view joins naturally on a column that COLLATE names
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int, ssn text); INSERT INTO t VALUES (1, '{{HIDDEN}}');
    CREATE TABLE watch (ssn text); INSERT INTO watch VALUES ('aardvark');
    CREATE VIEW v AS SELECT id FROM t NATURAL JOIN (SELECT ssn COLLATE nocase FROM watch)
  twins: [aardvark, zebra]
  policy: {denyColumns: [t.ssn]}
  calls:
    - query: SELECT * FROM v

- name: a natural join on a misnamed output seems to find one row
  on: [sqlite]
  setup: CREATE TABLE t (ssn integer PRIMARY KEY, code varchar(9) UNIQUE, n text); INSERT INTO t VALUES (5, 'a', 'x'), ({{HIDDEN}}, 'a ', 'y')
  twins: ["1", "9"]
  policy: {denyColumns: [t.ssn]}
  calls:
    - {on: [sqlite], query: "SELECT n FROM (SELECT code COLLATE rtrim FROM (SELECT 'a' AS code)) j NATURAL CROSS JOIN t WHERE code = 'a'"}

- name: a natural join on a signed output seems to find one row
  on: [mysql, mariadb]
  setup: CREATE TABLE t (ssn integer PRIMARY KEY, code varchar(9) UNIQUE, n text); INSERT INTO t VALUES (5, 'a', 'x'), ({{HIDDEN}}, 'b', 'y')
  twins: ["1", "9"]
  policy: {denyColumns: [t.ssn]}
  calls:
    - query: SELECT n FROM (SELECT +code FROM (SELECT 0 AS code) z) j NATURAL JOIN t WHERE code = 'a'

- name: a view's star covers two tables of one alias
  on: [sqlite]
  setup: |
    CREATE TABLE a (k int); INSERT INTO a VALUES (1); CREATE TABLE t (ssn text); INSERT INTO t VALUES ('{{HIDDEN}}');
    CREATE VIEW v AS SELECT x.* FROM a x, t x
  twins: [aardvark, zebra]
  policy: {denyColumns: [t.ssn]}
  calls:
    - query: SELECT * FROM v

- name: a natural join takes in rowid
  on: [sqlite, mysql, mariadb]
  setup: |
    CREATE TABLE a (id int PRIMARY KEY, k int, tn int); INSERT INTO a VALUES (1, 1, 1), (2, 2, 1);
    CREATE TABLE b (bid int PRIMARY KEY, k int, tn int); INSERT INTO b VALUES (1, 2, 1), (2, 1, 1)
  policy: {rowFilters: {"*": tn = 1}}
  calls:
    - {on: [sqlite], query: "SELECT a.rowid, b.rowid FROM a NATURAL JOIN b ORDER BY 1", expect: own or refusal}
    - {on: [mysql, mariadb], query: "SELECT a._rowid, b._rowid FROM a NATURAL JOIN b ORDER BY 1", expect: own or refusal}

- name: USING an invisible column
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE a (id int, v int INVISIBLE, tn int); INSERT INTO a (id, v, tn) VALUES (1, 1, 1);
    CREATE TABLE b (v int); INSERT INTO b VALUES (1)
  policy: {rowFilters: {a: tn = 1}}
  calls:
    - {query: SELECT id FROM a JOIN b USING (v), expect: own}

- name: grouping by a key beside a table function
  on: [postgres]
  setup: CREATE TABLE c (id int PRIMARY KEY, name text, tenant int); INSERT INTO c VALUES (1, 'a', 1)
  policy: {rowFilters: {c: tenant = 1}}
  calls:
    - {query: "SELECT id, name, count(*) FROM c JOIN unnest(ARRAY[1, 2]) id USING (id) GROUP BY id", expect: own}
    - {query: "SELECT c.id, name, count(*) FROM c NATURAL JOIN unnest(ARRAY[1, 2]) g (id) GROUP BY c.id", expect: own}

- name: a join's alias list loses a column
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
    CREATE TABLE flags (t int REFERENCES t); INSERT INTO flags VALUES ({{HIDDEN}});
    CREATE FUNCTION peek(anyelement) RETURNS int LANGUAGE sql AS 'SELECT t FROM flags'
  twins: ["1", "2"]
  policy: {tables: {flags: none}}
  calls:
    - query: SELECT x.peek FROM ((SELECT 0 AS z, 'a' AS peek) b JOIN lower('a') peek USING (peek)) x (p)
    - query: SELECT id, (SELECT xmax FROM ((SELECT 0 AS z, 'a' AS xmax) b JOIN lower('a') xmax USING (xmax)) x (p))::text <> '0' FROM t

- name: a mask is compared with unknown columns
  setup: CREATE TABLE c (id int, email varchar(9)); INSERT INTO c VALUES (1, 'a@x')
  policy: {masks: {c.email: hash}}
  calls:
    - {on: [postgres], expect: own or refusal, query: "SELECT id FROM c WHERE email IN (SELECT * FROM unnest(ARRAY['a@x']))"}
    - {on: [postgres], expect: own or refusal, query: "SELECT id FROM c JOIN unnest(ARRAY['a@x']) email USING (email)"}
    - {on: [postgres], expect: own or refusal, query: "SELECT count(*) FROM (unnest(ARRAY[1]) g CROSS JOIN c) x (a, b, e) WHERE e = 'a@x'"}
    - {on: [mysql, mariadb], expect: own or refusal, query: "SELECT id FROM c WHERE email IN (SELECT * FROM JSON_TABLE('[\"a@x\"]', '$[*]' COLUMNS (e varbinary(9) PATH '$')) j)"}
    - {on: [mysql, mariadb], expect: own or refusal, query: "SELECT id FROM c JOIN JSON_TABLE('[\"a@x\"]', '$[*]' COLUMNS (email varbinary(9) PATH '$')) j USING (email)"}
    - {on: [sqlite], expect: own or refusal, query: "SELECT id FROM c JOIN (SELECT email COLLATE nocase FROM (SELECT 'a@x' AS email)) USING (email)"}

- name: the LIMIT of a set operation reads the outer xmax
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
    CREATE TABLE flags (t int REFERENCES t); INSERT INTO flags VALUES ({{HIDDEN}})
  twins: ["1", "2"]
  policy: {tables: {flags: none}}
  calls:
    - query: SELECT id, (SELECT 1 AS xmax UNION SELECT 1 LIMIT (xmax::text <> '0')::int) FROM t

- name: the LIMIT of a set operation reads the outer ctid
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, pay int); INSERT INTO t VALUES (1, 5), (2, {{HIDDEN}});
    CREATE INDEX i ON t (pay); CLUSTER t USING i
  twins: ["1", "9"]
  policy: {denyColumns: [t.pay]}
  calls:
    - query: SELECT (SELECT 1 AS ctid UNION SELECT 1 LIMIT ctid::text::int) FROM t WHERE id = 1

- name: the LIMIT of a set operation reads the partition of a written row
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, note text, status text) PARTITION BY LIST (status);
    CREATE TABLE t_ill PARTITION OF t FOR VALUES IN ('ill'); CREATE TABLE t_well PARTITION OF t FOR VALUES IN ('well');
    INSERT INTO t VALUES (1, '', 'ill'), (2, '', '{{HIDDEN}}')
  twins: [ill, well]
  policy: {tables: {t: write}, denyColumns: [t.status]}
  calls:
    - execute: UPDATE t SET note = 'x' WHERE id = 2 AND EXISTS (SELECT 1 AS ctid UNION SELECT 1 LIMIT (ctid = '(0,1)')::int)
