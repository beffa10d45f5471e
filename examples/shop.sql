-- The Postgres database behind every example.
CREATE TABLE countries (code text PRIMARY KEY, name text NOT NULL);
CREATE TABLE customers (
  id integer PRIMARY KEY,
  tenant_id integer NOT NULL,
  name text NOT NULL,
  phone text,
  password_hash text NOT NULL,
  country text REFERENCES countries
);
CREATE TABLE contacts (customer_id integer PRIMARY KEY REFERENCES customers, email text, born date, preferences jsonb);
CREATE TABLE orders (
  id integer PRIMARY KEY,
  tenant_id integer NOT NULL,
  customer_id integer NOT NULL REFERENCES customers,
  status text NOT NULL,
  total numeric(10, 2) NOT NULL
);
CREATE TABLE payroll (employee text PRIMARY KEY, salary integer NOT NULL);

INSERT INTO countries VALUES ('NO', 'Norway'), ('PT', 'Portugal');
INSERT INTO customers VALUES
  (1, 7, 'Ingrid', '555-0101', 'x1', 'NO'),
  (2, 7, 'Duarte', '555-0102', 'x2', 'PT'),
  (3, 8, 'Sunniva', '555-0103', 'x3', 'NO');
INSERT INTO contacts VALUES
  (1, 'ingrid@example.com', '1984-05-17', '{"language": "no", "portal_pin": "4711"}'),
  (2, 'duarte@example.com', '1991-11-02', '{"language": "pt"}');
INSERT INTO orders VALUES
  (1, 7, 1, 'shipped', 120.50),
  (2, 7, 2, 'open', 19.90),
  (3, 8, 3, 'open', 75.00);
INSERT INTO payroll VALUES ('Marit', 61000);
