-- Dates
SELECT strftime('%Y-%m', placed_at) AS month, sum(total) FROM orders GROUP BY month ORDER BY month
SELECT date(placed_at, 'start of month', '+1 month', '-1 day'), time(placed_at), datetime(placed_at, '+2 hours') FROM orders
SELECT CAST(julianday('2025-01-01') - julianday(hired) AS INTEGER) AS days, unixepoch(hired), timediff('2025-01-01', hired) FROM employees
SELECT date(at, 'weekday 0', '-6 days') AS week, count(*) FROM events WHERE at < datetime('now') GROUP BY week
WITH RECURSIVE days (d) AS (VALUES ('2024-01-01') UNION ALL SELECT date(d, '+1 day') FROM days LIMIT 10) SELECT d, count(id) FROM days LEFT JOIN orders ON date(placed_at) = d GROUP BY d
-- Aggregates
SELECT country, group_concat(name, '; ' ORDER BY name), string_agg(id, '-' ORDER BY id) FROM customers GROUP BY country
SELECT total(total), count(*) FILTER (WHERE status = 'paid'), sum(status = 'new') FROM orders
SELECT dept, name, max(salary) FROM employees GROUP BY dept
SELECT customer_id, sum(total) AS spent FROM orders GROUP BY customer_id HAVING spent > 400
SELECT id, price * stock AS worth FROM products WHERE worth > 500
SELECT id, count(*) OVER (ORDER BY status GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE CURRENT ROW) FROM orders
SELECT id, sum(total) FILTER (WHERE status = 'paid') OVER (ORDER BY id) FROM orders
-- Shapes
SELECT rowid, name FROM categories WHERE rowid < 4
SELECT max(o._rowid_) FROM orders o
SELECT [name], `country`, "city" FROM [customers] WHERE [id] == 1
SELECT main.customers.name FROM main.customers
SELECT id FROM orders ORDER BY id LIMIT 5, 3
SELECT id FROM orders ORDER BY id LIMIT -1 OFFSET 90
SELECT id FROM orders INDEXED BY orders_by_customer WHERE customer_id = 2
SELECT id FROM orders NOT INDEXED WHERE customer_id = 2
SELECT c.id, e.id FROM customers c FULL JOIN employees e ON e.id = c.id + 20
SELECT k.name, p.name FROM categories k, products p ON p.category_id = k.id
SELECT column2, count(*) FROM (VALUES ('paid', 1), ('new', 2)) JOIN orders ON status = column1 GROUP BY 1
SELECT count(*) FROM (SELECT * FROM customers WHERE country = 'DE')
WITH wanted AS (SELECT 1 UNION SELECT 2) SELECT name FROM customers WHERE id IN wanted
WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT name FROM n JOIN categories ON id = i
WITH big AS MATERIALIZED (SELECT * FROM orders WHERE total > 300) SELECT id FROM big
SELECT id FROM customers WHERE city IS NOT 'Paris' AND referrer_id NOT NULL AND id NOT IN () AND city IS DISTINCT FROM 'Kyoto'
SELECT id, city FROM customers ORDER BY city COLLATE NOCASE DESC NULLS FIRST, id
SELECT name 'Customer Name' FROM customers WHERE name GLOB '[A-C]*'
-- Text and numbers
SELECT name || ' (' || country || ')', ifnull(city, '-'), iif(active, 'yes', 'no'), instr(name, ' '), substr(name, -3) FROM customers
SELECT printf('%05d %.1f', id, price), format('%s!', name), quote(name), hex(name), unicode(name), char(65 + id) FROM products
SELECT typeof(price), max(stock, 10), min(price, 50), stock / 3, CAST(stock AS REAL) / 3, 0x10, 1_000 FROM products
SELECT count(*) FROM (SELECT id FROM orders ORDER BY random() LIMIT 5)
SELECT id FROM orders WHERE likely(total > 0) AND like('p%', status)
-- JSON
SELECT json_extract(attrs, '$.color'), attrs ->> '$.size.w', attrs -> 'size' ->> 'w', json_array_length(attrs, '$.tags') FROM products
SELECT t.value, count(*) FROM products, json_each(products.attrs, '$.tags') AS t GROUP BY t.value
SELECT fullkey, atom FROM products p, json_tree(p.attrs) WHERE p.id = 1 AND atom IS NOT NULL
SELECT id FROM products WHERE EXISTS (SELECT 1 FROM json_each(attrs, '$.tags') WHERE value = 'new')
SELECT json_group_array(json_object('id', id, 'name', name) ORDER BY id), json_group_object(name, id ORDER BY id) FROM categories
SELECT json_set(attrs, '$.size.w', 0), json_remove(attrs, '$.tags'), json_valid(attrs), json(jsonb(attrs)) FROM products
-- Django, Rails, Drizzle, Datasette
SELECT "customers"."id", COUNT("orders"."id") AS "n" FROM "customers" LEFT OUTER JOIN "orders" ON ("customers"."id" = "orders"."customer_id") WHERE "customers"."name" LIKE ? ESCAPE '\' GROUP BY "customers"."id" ORDER BY 2 DESC, 1 LIMIT 21 -- params: ["%a%"]
SELECT "orders".* FROM "orders" WHERE "orders"."status" = ? ORDER BY "orders"."id" DESC LIMIT ? -- params: ["paid", 1]
select "id", (select coalesce(json_group_array(json_array("id", "status")), json_array()) as "data" from (select * from "orders" "c_orders" where "c_orders"."customer_id" = "c"."id" order by "id" limit 2) "c_orders") as "orders" from "customers" "c"
select country as value, count(*) as count from (select * from customers) where country is not null group by country order by count desc, value limit 31
SELECT id FROM orders WHERE customer_id = ?2 AND (status = ?1 OR ?1 = 'any') -- params: ["any", 2]
SELECT name FROM customers WHERE id IN (SELECT value FROM json_each(?)) -- params: ["[1, 2]"]
