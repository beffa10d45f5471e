BEGIN;

CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  country TEXT NOT NULL,
  email TEXT NOT NULL,
  phone TEXT,
  password_hash TEXT NOT NULL
);
INSERT INTO customers VALUES
  (1, 'Ana Duarte', 'PT', 'ana@example.com', '555-0101', 'x1f0a9'),
  (2, 'Ben Okafor', 'GB', 'ben@example.com', '555-0102', 'x27c41'),
  (3, 'Chie Mori', 'JP', 'chie@example.com', '555-0103', 'x3b8e2'),
  (4, 'Dana Levi', 'US', 'dana@example.com', '555-0104', 'x4d577'),
  (5, 'Emil Sørensen', 'DK', 'emil@example.com', '555-0105', 'x5e03b'),
  (6, 'Farah Haddad', 'US', 'farah@example.com', '555-0106', 'x6a9cd');

CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  price_cents INTEGER NOT NULL,
  cost_cents INTEGER NOT NULL
);
INSERT INTO products VALUES
  (1, 'Kettle', 4900, 2100),
  (2, 'Teapot', 3400, 1200),
  (3, 'Green tea, 100 g', 1150, 380),
  (4, 'Coffee grinder', 8900, 4700),
  (5, 'Mug', 1200, 300);

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers,
  product_id INTEGER NOT NULL REFERENCES products,
  quantity INTEGER NOT NULL CHECK (quantity > 0),
  status TEXT NOT NULL CHECK (status IN ('open', 'shipped', 'cancelled')),
  placed_on TEXT NOT NULL
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
INSERT INTO orders
SELECT i, i * 5 % 6 + 1, i * i % 7 % 5 + 1, i % 3 + 1, iif(i > 34, 'open', 'shipped'), date('2026-01-01', (i * 3) || ' days') FROM n;

CREATE TABLE payroll (employee TEXT PRIMARY KEY, salary_cents INTEGER NOT NULL);
INSERT INTO payroll VALUES ('Gus', 5200000), ('Hana', 6100000);

COMMIT;
