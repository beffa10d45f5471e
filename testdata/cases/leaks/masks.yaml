# Hidden values that could upset the SQL which removes a JSON key or computes a mask.

- name: a hidden value that only json can hold
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, doc json);
    INSERT INTO t VALUES (1, CASE WHEN {{HIDDEN}} THEN '{"n": 1, "ssn": "a\u0000"}' ELSE '{"n": 1, "ssn": "a"}' END::json),
      (2, CASE WHEN {{HIDDEN}} THEN '{"n": 2, "ssn": 1e999999}' ELSE '{"n": 2, "ssn": 1}' END::json),
      (3, CASE WHEN {{HIDDEN}} THEN '{"n": 3, "ssn": "\ud800"}' ELSE '{"n": 3, "ssn": "a"}' END::json)
  twins: &either ["true", "false"]
  policy: &key {denyColumns: [t.doc->ssn]}
  calls: &each
    - query: SELECT doc FROM t WHERE id = 1
    - query: SELECT doc FROM t WHERE id = 2
    - query: SELECT doc FROM t WHERE id = 3

- name: a hidden value that is long, deep or full of escapes
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int, doc json);
    INSERT INTO t VALUES (1, concat('{"n": 1, "ssn": "', repeat('ab\\"', if({{HIDDEN}}, 150000, 1)), '"}')),
      (2, concat('{"n": 2, "ssn": ', repeat('[', if({{HIDDEN}}, 28, 1)), repeat(']', if({{HIDDEN}}, 28, 1)), '}')),
      (3, concat('{"n": 3, "ssn": [', repeat('{"a": "b"}, ', if({{HIDDEN}}, 20000, 1)), '1]}'))
  twins: *either
  policy: *key
  calls: *each

- name: a hidden key in odd places and spellings
  setup: |
    CREATE TABLE t (id int, doc json);
    INSERT INTO t VALUES (1, '{"a": [[{"ssn": "{{HIDDEN}}"}], {}], "b": "}", "SSN" : {"}": "{{HIDDEN}}]"}, "c": {"ssn": 1, "ssn": "{{HIDDEN}}"}}'),
      (2, '[{"ssn":["{{HIDDEN}}",{"ssn":"{"}],"n":1,"ssn":"{{HIDDEN}},"}]')
  twins: [aardvark, zebra]
  policy: *key
  lacks: [aardvark, zebra, ssn]
  calls: *each

- name: a masked value of an odd form
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, born date, phone text);
    INSERT INTO t SELECT 1, d, repeat('9', n) || '0100' FROM (SELECT CASE WHEN {{HIDDEN}} THEN date '1984-12-31' ELSE '1984-01-01' END AS d,
      CASE WHEN {{HIDDEN}} THEN 900000 ELSE 1 END AS n) v
  twins: *either
  policy: {masks: {t.born: year, t.phone: [last4, lookup]}}
  calls:
    - {query: SELECT * FROM t, rows: [["1", "1984-**-**", "***0100"]]}
    - query: SELECT pg_column_size(t) FROM t
    - query: SELECT pg_column_size(phone) FROM t
    - query: SELECT id FROM t WHERE phone = '***0100' AND born = '1984-**-**'
      rows: [["1"]]

- name: a hidden key behind a long value that looks like it
  on: [mariadb, mysql]
  setup: |
    CREATE TABLE t (id int, doc json);
    INSERT INTO t VALUES (1, concat('{"a": "', repeat('my token ', 2000), '", "api_token": "{{HIDDEN}}"}'))
  twins: &animals [aardvark, zebra]
  policy: {denyColumns: ["t.doc->*token*"]}
  calls:
    - {query: "SELECT right(doc, 8) FROM t", rows: [['token "}']]}

- name: a hidden key behind a name that exhausts the pattern
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int, doc json);
    INSERT INTO t VALUES (1, concat('{"', repeat('ab', 3000), '": 1, "abc": "{{HIDDEN}}"}'))
  twins: *animals
  policy: {denyColumns: ["t.doc->*a*b*c"]}
  lacks: *animals
  calls:
    - query: SELECT right(doc, 30) FROM t
    # What a pass that was cut short leaves behind.
    - {query: "SELECT coalesce(json_loose('{\"a\": 1}  !'), json_loose('[{}]  !')) IS NULL", rows: [["1"]]}

- name: a hidden key with an escape that only MariaDB takes
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int, doc json);
    INSERT INTO t VALUES (1, '{"\\ssn": "{{HIDDEN}}", "ss\\n": 1}')
  twins: *animals
  policy: *key
  calls:
    - {query: "SELECT json_length(doc), json_value(doc, '$.ssn') IS NULL FROM t", rows: [["1", "1"]]}

- name: a hidden key whose letters have odd cases
  setup: |
    CREATE TABLE t (id int, doc json);
    INSERT INTO t VALUES (1, '{"İban": "{{HIDDEN}}", "n": {"κωδικος": "{{HIDDEN}}", "ΚΩΔΙΚΟΣ": "{{HIDDEN}}", "İBAN": "{{HIDDEN}}"}}')
  twins: *animals
  policy: {denyColumns: [t.doc->İban, t.doc->ΚΩΔΙΚΟΣ]}
  lacks: *animals
  calls:
    - query: SELECT doc FROM t

- name: a generated column whose text is easy to misread
  setup: |
    CREATE TABLE t (id int, x_s varchar(20), x_é varchar(20), x_密 varchar(20),
      a varchar(60) GENERATED ALWAYS AS (replace('it''s', 's', replace(x_s, 'it''s', ''))) STORED,
      b varchar(60) GENERATED ALWAYS AS (replace('\\', '\\', x_é)) STORED,
      c varchar(60) GENERATED ALWAYS AS (lower(x_密)) STORED,
      é int, d varchar(60) GENERATED ALWAYS AS (CASE WHEN é > 0 THEN 'it''s' END) STORED);
    INSERT INTO t (id, x_s, x_é, x_密, é) VALUES (1, '{{HIDDEN}}', '{{HIDDEN}}', '{{HIDDEN}}', 2)
  twins: *animals
  policy: {denyColumns: ["t.x_*"]}
  calls:
    - {query: SELECT * FROM t, rows: [["1", "2", "it's"]]}

- name: a hidden key in JSON that has lost its check
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int, doc json CHECK (json_length(doc) > 0)) COLLATE utf8mb4_bin;
    INSERT INTO t VALUES (1, '{"ssn": "{{HIDDEN}}", "n": 1}');
    CREATE TABLE copied AS SELECT * FROM t;
    CREATE TABLE notes (body longtext COLLATE utf8mb4_bin); INSERT INTO notes VALUES ('[draft] say "hi"')
  twins: *animals
  policy: {denyColumns: ["*.*->ssn"]}
  lacks: *animals
  calls:
    - query: SELECT * FROM t
    - query: SELECT * FROM copied
    - {query: SELECT * FROM notes, expect: own}

- name: a check whose text is easy to misread
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, x_é int, x_s int, n int, m int, note varchar(9), free int,
      CHECK (n < x_é), CHECK (m > 0 OR note = 'it''s' OR x_s > 50 OR note = 'he''s'));
    INSERT INTO t VALUES (1, {{HIDDEN}}, {{HIDDEN}}, 1, 1, '', 0)
  twins: ["10", "90"]
  policy: {tables: {t: write}, denyColumns: ["t.x_*"]}
  calls:
    - {execute: UPDATE t SET n = 50 WHERE id = 1, expect: refusal}
    - {execute: UPDATE t SET m = 0 WHERE id = 1, expect: refusal}
    - {execute: UPDATE t SET free = 1 WHERE id = 1, rowsAffected: 1}

- name: the spacing of JSON whose only key is hidden
  on: [mariadb]
  setup: |
    CREATE TABLE j (doc json); INSERT INTO j VALUES ('{{HIDDEN}}');
    CREATE TABLE cp AS SELECT doc FROM j; INSERT INTO cp VALUES ('dear {name}')
  twins: ['[1,{}]', '[1,{"ssn":1}]']
  policy: {denyColumns: ["*.*->ssn"]}
  calls:
    - {query: SELECT doc FROM cp, rows: [["[1, {}]"], ["dear {name}"]]}

- name: the result of a lookup as a column
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, email varchar(40)); INSERT INTO c VALUES (1, {{HIDDEN}});
    CREATE TABLE o (oid int PRIMARY KEY, n int); INSERT INTO o VALUES (1, 1)
  twins: ["NULL", "'z'"]
  policy: {masks: {c.email: lookup}}
  calls:
    - {on: [postgres], expect: refusal, query: "SELECT * FROM (c JOIN o ON c.email = 'x' OR o.oid = 1) j"}
    - {on: [postgres], expect: refusal, query: "SELECT j.to_jsonb FROM (c JOIN o ON c.email = 'x' OR o.oid = 1) j"}
    - {on: [postgres], expect: refusal, query: "SELECT g FROM (c JOIN o ON c.email = 'x' OR o.oid = 1) j (a, b, g)"}
    - {on: [postgres], expect: refusal, query: "SELECT c.to_jsonb FROM c WHERE email = 'x' OR id = 1"}
    - {on: [postgres], expect: refusal, query: "SELECT (SELECT c.row_to_json) FROM c WHERE email = 'x' OR id = 1"}
    - {on: [sqlite], expect: refusal, query: "SELECT * FROM o p, (c JOIN o ON c.email = 'x' OR o.oid = 1) j"}
    - {query: "SELECT * FROM o p, (c JOIN o ON c.email = 'x' OR o.oid = 1)", rows: [["1", "1", "1", "[REDACTED]", "1", "1"]]}
    - {query: "SELECT * FROM c WHERE email = 'x' OR id = 1", rows: [["1", "[REDACTED]"]]}

- name: hidden keys in another encoding
  on: [postgres]
  encoding: LATIN1
  setup: |
    CREATE TABLE t (doc json); INSERT INTO t VALUES ('{"n": 1, "a": {"SSN": {"{{HIDDEN}}": "{{HIDDEN}}"}, "\u017Fsn": 1, "CL\u00c9": 2}}');
    CREATE TABLE u (doc jsonb); INSERT INTO u VALUES ('{"n": 1, "a": {"toKen": 1, "PIN": 2}}')
  twins: ['a', '\u4e2d\ud83d\ude00']
  policy: {denyColumns: [t.doc->ssn, t.doc->clé, u.doc->token, u.doc->pin]}
  calls:
    - {query: "SELECT doc::text FROM t", rows: [['{"a": {}, "n": 1}']]}
    - {query: "SELECT doc::text FROM u", rows: [['{"a": {}, "n": 1}']]}

- name: hidden keys in rare cases
  on: [postgres]
  setup: |
    CREATE TABLE t (doc json);
    INSERT INTO t VALUES ('{"a": {"ſsn": 1, "pİn": 2}}'), ('{"a": {"\u017fſn": [1], "\ud801\udc00": 2}, "é\u00e9": "\ud83d\ude00"}')
  policy: {denyColumns: [t.doc->ssn, t.doc->pin, t.doc->𐐨]}
  calls:
    - {query: "SELECT doc->>'a', doc->>'éé' FROM t", rows: [["{}", null], ["{}", "😀"]]}

- name: the mask of an address
  on: [postgres]
  setup: |
    CREATE TABLE a (ip inet, last inet, ips inet[]); INSERT INTO a VALUES ('10.1.2.34', '10.1.2.34', '{10.1.2.34}'), (NULL, NULL, NULL);
    CREATE TABLE b (ip text); INSERT INTO b VALUES ('10.1.2.34'), ('')
  policy: {masks: {"*.ip": hash, a.last: last4, a.ips: last4}}
  calls:
    - {query: "SELECT last, ips FROM a JOIN b USING (ip)", rows: [["***2.34", "***.34}"]]}

- name: the pseudonym of bytes
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE a (v varbinary(40)); INSERT INTO a VALUES ('zoé@é.fr'), (x'ff80'), ('12');
    CREATE TABLE b (v varchar(40)); INSERT INTO b VALUES ('zoé@é.fr'), ('12'); CREATE TABLE n (v int); INSERT INTO n VALUES (12)
  policy: {masks: {"*.v": hash}}
  calls:
    - {query: "SELECT count(*) FROM a JOIN b USING (v)", rows: [["2"]]}
    - {query: "SELECT count(*) FROM n JOIN b USING (v)", rows: [["1"]]}
    - {query: "SELECT count(v) FROM a", rows: [["3"]]}

- name: a lookup by a list or a cast
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, email varchar(40), n int); INSERT INTO t VALUES (1, 'a@x.io', 0), (2, 'b"@x.io', 0), (3, '{{HIDDEN}}', 0)
  twins: [aardvark, zebra]
  policy: {tables: {t: write}, masks: {t.email: lookup}, maxWritesPerCall: 9}
  calls:
    - {query: "SELECT id FROM t WHERE email = ANY(?) ORDER BY id", params: [[a@x.io, 'b"@x.io']], rows: [["1"], ["2"]]}
    - {query: "SELECT id FROM t WHERE email = ANY(?::text[]) OR id = 2 ORDER BY id", params: ["{a@x.io, c@x.io}"], rows: [["1"], ["2"]]}
    - {query: "SELECT id FROM t WHERE email = ?::text AND n = 0", params: [a@x.io], rows: [["1"]]}
    - {query: "SELECT id FROM t WHERE CAST(? AS varchar) = t.email", params: [a@x.io], rows: [["1"]]}
    - {query: "SELECT id FROM t WHERE email IN (?::varchar, ?::varchar)", params: [a@x.io, c@x.io], rows: [["1"]]}
    - {query: "SELECT id FROM t WHERE email = ANY(?)", params: [[a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, zebra]], expect: refusal}
    - {query: "SELECT id FROM t WHERE email = ANY(?)", params: ["{{a,b},{c,zebra}}"], expect: refusal}
    - {query: "SELECT id FROM t WHERE email = ANY('{a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,zebra}')", expect: refusal}
    - {query: "SELECT id FROM t WHERE NOT (email = ANY(?))", params: [[zebra]], expect: refusal}
    - {query: "SELECT id FROM t WHERE email <> ALL(?)", params: [[zebra]], expect: refusal}
    - {query: "SELECT id FROM t WHERE email = ?::char(5)", params: [zebra], expect: refusal}
    - {execute: "UPDATE t SET n = 1 WHERE email = ANY(?)", params: [[a@x.io, c@x.io]], rowsAffected: 1}
    - {execute: "DELETE FROM t WHERE email = ?::text", params: [a@x.io], rowsAffected: 1}

- name: a lookup beside a finer index
  on: [sqlite]
  setup: |
    CREATE TABLE c (id integer PRIMARY KEY, email text COLLATE NOCASE, pad text); CREATE INDEX i ON c (email COLLATE BINARY);
    INSERT INTO c VALUES (1, 'aB', ''), (2, '{{HIDDEN}}', '');
    CREATE TABLE d (id integer PRIMARY KEY, n int, email text COLLATE NOCASE, pad text); CREATE INDEX j ON d (n, email COLLATE BINARY);
    INSERT INTO d SELECT id, 1, email, pad FROM c;
    CREATE TABLE e (id integer PRIMARY KEY, email text COLLATE NOCASE); CREATE INDEX k ON e (email)
  twins: [AB, ab]
  policy: {tables: {d: write}, masks: {"*.email": lookup}}
  calls:
    - {query: "SELECT id FROM c WHERE email = 'ab'", rows: [["1"], ["2"]]}
    - {query: "SELECT id FROM d WHERE n = 1 AND email IN ('ab', 'x') LIMIT 1", rows: [["1"]]}
    - execute: UPDATE d SET pad = 'x' WHERE n = 1 AND email = 'ab' RETURNING id
    - {explain: "SELECT id FROM e WHERE email = 'ab'", holds: SEARCH}

- name: a lookup beside a finer index on a server
  on: [postgres]
  setup: |
    CREATE EXTENSION citext; CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE c (id int, n int, email citext); INSERT INTO c VALUES (1, 1, 'aB'), (2, 1, '{{HIDDEN}}');
    INSERT INTO c SELECT g, g, 'x' FROM generate_series(3, 20000) g; CREATE INDEX ON c (n, email text_pattern_ops);
    CREATE TABLE d (id int, n int, email text COLLATE folded); INSERT INTO d SELECT * FROM c; CREATE INDEX ON d (n, email COLLATE "C")
  analyze: [c, d]
  twins: [AB, ab]
  policy: {masks: {"*.email": lookup}}
  calls:
    - {query: "SELECT id FROM c WHERE n = 1 AND email = 'ab'", rows: [["1"], ["2"]]}
    - {query: "SELECT id FROM d WHERE n = 1 AND email = 'ab'", rows: [["1"], ["2"]]}

- name: a new row's JSON, given as JSON
  setup: CREATE TABLE t (id int PRIMARY KEY, doc json)
  policy: {tables: {t: write}, denyColumns: [t.doc->ssn]}
  calls:
    - {on: [postgres], rowsAffected: 1, execute: "INSERT INTO t VALUES (1, '{\"a\": 1}'::json)"}
    - {on: [postgres, mysql], rowsAffected: 1, execute: "INSERT INTO t VALUES (1, CAST(? AS JSON))", params: ['{"a": 1}']}
    - {on: [postgres, mysql], expect: refusal, execute: "INSERT INTO t VALUES (1, CAST(? AS JSON))", params: ['{"ssn": 1}']}
    - {on: [sqlite], rowsAffected: 1, execute: "INSERT INTO t VALUES (1, json('{\"a\": 1}'))"}
    - {on: [sqlite], rowsAffected: 1, execute: "INSERT INTO t VALUES (1, JSONB(json(?)))", params: ['{"a": 1}']}
    - {on: [sqlite], expect: refusal, execute: "INSERT INTO t VALUES (1, json(?))", params: ['{"ssn": 1}']}
    - {on: [sqlite], expect: refusal, execute: "INSERT INTO t VALUES (1, json('{ssn: 1}'))"}

- name: a lookup by a typed value
  on: [postgres, mysql, mariadb]
  setup: |
    CREATE TABLE c (id int PRIMARY KEY, born date, email varchar(40), n int);
    INSERT INTO c VALUES (1, '1984-05-05', 'a', 0), (2, {{HIDDEN}}, 'b', 0), (3, '1990-01-01', 'c', 0)
  twins: ["NULL", "'1984-05-06'"]
  policy: {tables: {c: write}, masks: {c.born: lookup, c.email: lookup}}
  calls:
    - {rows: [["1"]], query: "SELECT id FROM c WHERE born = DATE '1984-05-05'"}
    - {rows: [["1"]], query: "SELECT id FROM c WHERE n = 0 AND DATE '1984-05-05' = c.born AND id < 9"}
    - {rows: [["1"], ["3"]], query: "SELECT id FROM c WHERE (born = TIMESTAMP '1984-05-05 00:00:00') OR id = 3 ORDER BY id"}
    - {rowsAffected: 1, execute: "UPDATE c SET n = 1 WHERE born = DATE '1984-05-05'"}
    - {expect: refusal, query: "SELECT id FROM c WHERE born = (DATE '1984-05-05')"}
    - {expect: refusal, query: "SELECT id FROM c WHERE (born) = DATE '1984-05-05'"}
    - {expect: refusal, query: "SELECT id FROM c WHERE born > DATE '1984-05-05'"}
    - {expect: refusal, query: "SELECT id FROM c WHERE NOT born = DATE '1984-05-05'"}
    - {on: [postgres], rows: [["1"]], query: "SELECT id FROM c WHERE born = '1984-05-05'::date AND 'a'::character varying = email"}
    - {on: [postgres], rows: [["1"]], query: "SELECT id FROM c WHERE CAST('1984-05-05' AS timestamp without time zone) = born"}
    - {on: [postgres], rows: [["1"]], query: "SELECT id FROM c WHERE timestamp without time zone '1984-05-05' = born OR email = 'x'::text"}
    - {on: [postgres], rows: [["1"]], query: "SELECT id FROM c WHERE born = ?::date", params: ["1984-05-05"]}

- name: a pseudonym in WIN1252
  on: [postgres]
  encoding: WIN1252
  setup: CREATE TABLE t (id int, email text); INSERT INTO t VALUES (1, '{{HIDDEN}}@x.org')
  twins: [aardvark, "Á"]
  policy: {masks: {t.email: hash}}
  calls:
    - query: SELECT count(DISTINCT email) FROM t

- name: a sort key that stands for a redacted output
  setup: |
    CREATE TABLE t (id int, s varchar(20), n int);
    INSERT INTO t VALUES (1, 'b', 3), (2, 'c', 1), (3, 'a', 2)
  policy: {maskColumns: [t.s]}
  calls:
    - {query: "SELECT id, s FROM t ORDER BY (2)", expect: refusal}
    - {query: "SELECT id, s FROM t ORDER BY - -2", expect: refusal}
    - {query: "SELECT id, s FROM t ORDER BY ?", params: [2], expect: refusal}
    - {query: "SELECT id, s FROM t ORDER BY +2", on: [mariadb, mysql, sqlite], expect: refusal}
    - {query: "SELECT count(*), s FROM t GROUP BY +2", on: [mariadb, mysql, sqlite], expect: refusal}
    - {query: "SELECT id, s FROM t ORDER BY 0x2", on: [sqlite], expect: refusal}
    - {query: "SELECT id, s FROM t ORDER BY 2 COLLATE nocase", on: [sqlite], expect: refusal}
    - {query: "SELECT id, s AS n FROM t ORDER BY n COLLATE nocase", on: [sqlite], expect: refusal}
    - {query: "SELECT id, s FROM t UNION ALL SELECT 4, 'x' ORDER BY t.s", on: [sqlite], expect: refusal}
    - {query: "SELECT id, s FROM t UNION ALL SELECT 4, 'x' AS z ORDER BY z", on: [sqlite], expect: refusal}
    - {query: "SELECT id, s AS y FROM t UNION ALL SELECT 4, 'x' ORDER BY s", on: [sqlite], expect: refusal}
    - {query: "SELECT id, s AS ' x' FROM t ORDER BY x", on: [mariadb, mysql], expect: refusal}
    - {query: "SELECT id, s AS '\tn' FROM t ORDER BY n", on: [mariadb, mysql], expect: refusal}
    - {query: "SELECT id FROM (SELECT id, s AS ' x' FROM t) q WHERE x = 'a'", on: [mariadb, mysql], expect: refusal}
    - {query: "SELECT id, s FROM t ORDER BY -n", rows: [["1", "[REDACTED]"], ["3", "[REDACTED]"], ["2", "[REDACTED]"]]}
    - query: SELECT id, s FROM t WHERE id = 3 UNION ALL SELECT 0, 'x' ORDER BY t.id
      on: [sqlite]
      rows: [["0", "x"], ["3", "[REDACTED]"]]

- name: a visible key that is spelled like the mark of a removed one
  on: [postgres, sqlite]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, doc json);
    INSERT INTO t VALUES (1, '{"mcpolyglot_removed": 5, "u": {"a": 1{{HIDDEN}}}}'), (2, '{"u": {"mcpolyglot_removed": [5], "a": 1{{HIDDEN}}}, "v": {"ssn": 1}}');
    INSERT INTO t VALUES (3, '{"a\"mcpolyglot_removed": 0, "u": {"a": 1{{HIDDEN}}}}')
  twins: ['', ', "ssn": {}']
  policy: *key
  calls: *each

- name: a visible key that is spelled like the mark of a removed one on MySQL
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, doc json);
    INSERT INTO t VALUES (1, '{"mcpolyglot_removed": 5, "u": {"a": 1{{HIDDEN}}}}'), (2, '{"u": {"mcpolyglot_removed": [5], "a": 1{{HIDDEN}}}, "v": {"ssn": 1}}');
    INSERT INTO t VALUES (3, '{"a\\"mcpolyglot_removed": 0, "u": {"a": 1{{HIDDEN}}}}')
  twins: ['', ', "ssn": {}']
  policy: *key
  calls: *each

- name: visible text that is spelled like the disguise of an escape
  on: [postgres]
  setup: |
    CREATE TABLE t (id int, doc json);
    INSERT INTO t VALUES (1, '{"a": "\u0001mcpolyglot_u", "b": "\u0001mcpolyglot_n1"}'), (2, '{"a": "\\u0001mcpolyglot_u0041"}'), (3, '{"a": "\\", "ssn": "{{HIDDEN}}"}')
  twins: [a, '\u00e9']
  policy: *key
  calls:
    - {query: "SELECT doc ->> 'a', doc ->> 'b' FROM t WHERE id < 3 ORDER BY id", expect: own}
    - query: SELECT doc::text FROM t WHERE id = 3

- name: a hidden value with an encoded surrogate
  on: [mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, doc json); INSERT INTO t VALUES (1, concat('{"a": "é", "ssn": "', _utf8mb4 x'{{HIDDEN}}', '"}'))
  twins: ["41", "EDB080"]
  policy: *key
  calls: [{query: SELECT doc FROM t, holds: é}]

- name: a null under a lookup, in the gateway's own sort
  on: [postgres]
  setup: |
    CREATE TABLE t (k int PRIMARY KEY, doc jsonb, email varchar(20));
    INSERT INTO t VALUES (1, '1', {{HIDDEN}}), (2, '2', 'x@y'), (3, '3', 'ann@y'); CLUSTER t USING t_pkey
  twins: ["NULL", "'bob@y'"]
  policy: {denyColumns: [t.k], masks: {t.email: lookup}}
  calls: [{query: "SELECT doc FROM t WHERE email = 'q' OR 1 = 1"}]

- name: a null under a lookup, by whether the next operand runs
  on: [postgres, mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, name varchar(20), email varchar(20)); INSERT INTO t VALUES (1, 'a', {{HIDDEN}}), (2, 'b', 'x@y')
  twins: ["NULL", "'bob@y'"]
  policy: {tables: {t: write}, masks: {t.email: lookup}}
  calls:
    - {query: "SELECT id FROM t WHERE (email = 'q' AND exp(1000 * (2 - id)) > 1) OR id = 2", rows: [["2"]]}
    - {execute: "UPDATE t SET name = 'z' WHERE (email = 'q' AND exp(1000 * (2 - id)) > 1) OR id = 2", rowsAffected: 1}

- name: a lookup of NULL where the owner has made that IS NULL
  on: [postgres]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, email text); INSERT INTO t VALUES (1, {{HIDDEN}});
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET transform_null_equals = on', current_database()); END $$
  twins: ["NULL", "'a'"]
  policy: {masks: {t.email: lookup}}
  calls: [{query: SELECT id FROM t WHERE email = NULL}]

- name: half a surrogate pair in the hidden part of a masked value
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, phone varchar(9) CHARACTER SET ucs2, email varchar(9) CHARACTER SET ucs2);
    INSERT INTO t VALUES (1, _ucs2 x'{{HIDDEN}}0031003200330034', _ucs2 x'{{HIDDEN}}0040007A')
  twins: ["0041", "D800"]
  policy: {masks: {t.phone: last4, t.email: domain}}
  calls:
    - {query: "SELECT phone, email FROM t", rows: [["***1234", "***@z"]]}
