# A connection outlives a call, and keeps what the database's own code or a filter left in it.

- name: a path that reads a variable of the session
  on: [mysql, mariadb]
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, path varchar(20)); INSERT INTO t VALUES (1, '$@ssn');
    CREATE VIEW v AS SELECT extractvalue('<a/>', '$@ssn') AS v; CREATE TABLE hidden (n int)
  policy: {tables: {hidden: none}}
  calls:
    - {query: "SELECT extractvalue('<a/>', '$@ssn')", holds: variable}
    - {query: "SELECT extractvalue('<a/>', '/a[.=' '$@ssn]')", holds: variable}
    - {query: "SELECT extractvalue('<a/>', x'244073736e')", holds: variable}
    - {query: "SELECT updatexml('<a/>', concat('/a[', char(36), '@ssn]'), 'b')", holds: variable}
    - {query: SELECT v FROM v, expect: refusal}
    - {query: "SELECT extractvalue('<a>1</a>', '/a')", rows: [["1"]]}

- name: the number of a full-text cursor
  on: [sqlite]
  setup: |
    CREATE VIRTUAL TABLE help USING fts5(body); INSERT INTO help VALUES ('hello'); CREATE TABLE hidden (n int)
  policy: {tables: {hidden: none}}
  calls:
    - {query: SELECT help FROM help, holds: counter}
    - {query: "SELECT body FROM help WHERE +help > 1", holds: counter}
    - {query: "SELECT body FROM (SELECT 1 AS help) LEFT JOIN help USING (help)", expect: refusal}
    - {query: "SELECT body FROM help WHERE help MATCH 'hello' ORDER BY bm25(help)", rows: [[hello]]}
    - {query: "SELECT body AS help FROM help WHERE help = 'hello'", rows: [[hello]]}
