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
