- name: a plan that only a bound value allows, in a large file
  on: [sqlite]
  setup: |
    CREATE TABLE t (id int, name text COLLATE NOCASE, state text, pay int);
    INSERT INTO t VALUES (1, 'ann', 'open', 50), (2, 'ann', 'open', {{HIDDEN}});
    CREATE TABLE padding AS SELECT zeroblob(5000000) AS bytes;
    CREATE INDEX by_name ON t (name, pay);
    CREATE INDEX open_by_state ON t (state, pay) WHERE state = 'open'
  twins: ["10", "90"]
  policy: {denyColumns: [t.pay]}
  calls:
    - {query: "SELECT id FROM t WHERE name LIKE ?", params: ["an%"]}
    - query: SELECT id FROM t WHERE state = 'open'
