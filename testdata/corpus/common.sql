-- Looking around
SELECT * FROM customers
SELECT * FROM orders ORDER BY id DESC LIMIT 10
SELECT count(*) FROM orders
SELECT count(*), count(city), count(DISTINCT country) FROM customers
SELECT DISTINCT status FROM orders ORDER BY status
SELECT DISTINCT * FROM order_items WHERE qty > 3
SELECT c.* FROM customers c WHERE c.city IS NULL
SELECT o.*, c.name FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id < 9
SELECT * FROM orders o, customers c WHERE c.id = o.customer_id AND o.id = 3
SELECT * FROM products NATURAL JOIN (SELECT product_id AS id, sum(qty) AS sold FROM order_items GROUP BY product_id) s
SELECT * FROM orders JOIN (SELECT order_id AS id, count(*) AS n FROM order_items GROUP BY 1) i USING (id)
SELECT name, phone FROM customers WHERE id = 2
SELECT min(placed_at), max(placed_at) FROM orders
SELECT 1
SELECT 1 + 1 AS two, 'a' AS letter, NULL AS nothing_here
select NAME, Country from customers where ID = 1;
-- Filters
SELECT id FROM orders WHERE status IN ('paid', 'shipped') AND total BETWEEN 50 AND 200
SELECT id FROM orders WHERE status NOT IN ('paid') AND NOT (total < 100 OR total > 300)
SELECT name FROM customers WHERE name LIKE 'A%' OR lower(name) LIKE '%son'
SELECT name FROM products WHERE name LIKE '%!_%' ESCAPE '!'
SELECT name FROM customers WHERE name = 'Sean O''Neil'
SELECT id FROM orders WHERE placed_at >= '2024-03-01' AND placed_at < '2024-04-01'
SELECT id FROM customers WHERE active AND referrer_id IS NOT NULL
SELECT id FROM customers WHERE active IS NOT TRUE
SELECT id FROM customers WHERE (country, segment) = ('DE', 'retail')
SELECT id FROM orders WHERE (customer_id, id) > (12, 40) ORDER BY customer_id, id LIMIT 5
SELECT id FROM products WHERE price * stock > 500 AND stock % 2 = 0
SELECT id FROM orders WHERE 1 = 1 AND (NULL IS NULL OR status = 'paid') AND id != 4 AND id <> 5
SELECT id FROM products WHERE -stock < -10 AND +price >= .5e1
SELECT id FROM orders ORDER BY total DESC, id LIMIT 5 OFFSET 10
SELECT name FROM employees ORDER BY CASE dept WHEN 'sales' THEN 0 ELSE 1 END, length(name), id
-- Aggregates
SELECT status, count(*) AS n, sum(total) AS revenue, avg(total) FROM orders GROUP BY status ORDER BY revenue DESC
SELECT customer_id, sum(total) FROM orders GROUP BY 1 HAVING sum(total) > 500 ORDER BY 2 DESC, 1
SELECT country, segment, count(*) FROM customers GROUP BY country, segment HAVING count(*) > 1
SELECT sum(CASE WHEN status = 'paid' THEN 1 ELSE 0 END) AS paid, count(CASE WHEN status = 'refunded' THEN 1 END) AS refunded FROM orders
SELECT round(100.0 * sum(CASE WHEN status = 'refunded' THEN 1 ELSE 0 END) / nullif(count(*), 0), 1) AS refund_rate FROM orders
SELECT CASE WHEN total < 100 THEN 'small' WHEN total < 250 THEN 'medium' ELSE 'large' END AS bucket, count(*) FROM orders GROUP BY bucket
SELECT floor(price / 25) * 25 AS band, count(*) FROM products GROUP BY floor(price / 25) * 25 ORDER BY 1
SELECT coalesce(city, 'unknown') AS place, count(*) FROM customers GROUP BY coalesce(city, 'unknown')
SELECT dept, max(salary) - min(salary) AS spread FROM employees GROUP BY dept
SELECT count(*) FROM orders HAVING count(*) > 0
SELECT avg(n) FROM (SELECT customer_id, count(*) AS n FROM orders GROUP BY customer_id) per_customer
SELECT sum(DISTINCT qty), count(DISTINCT product_id) FROM order_items
SELECT name, count(*) FROM customers GROUP BY name HAVING count(*) >= 1 ORDER BY count(*) DESC, min(id)
SELECT c.id, c.name, c.country, count(o.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id ORDER BY c.id
SELECT p.*, sum(i.qty) AS sold FROM products p JOIN order_items i ON i.product_id = p.id GROUP BY p.id
SELECT c.id, c.phone, max(o.total) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id
-- Joins
SELECT c.name, o.total FROM customers c INNER JOIN orders o ON c.id = o.customer_id WHERE o.total > 350
SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.status = 'refunded' WHERE o.id IS NULL
SELECT o.id, e.name FROM employees e RIGHT JOIN orders o ON o.employee_id = e.id WHERE o.id < 20
SELECT e.name, m.name AS manager FROM employees e LEFT JOIN employees m ON m.id = e.manager_id
SELECT c.name, r.name, r.phone FROM customers c LEFT JOIN customers r ON r.id = c.referrer_id
SELECT k.name, sum(i.qty * i.unit_price) AS revenue FROM order_items i JOIN products p ON p.id = i.product_id JOIN categories k ON k.id = p.category_id JOIN orders o ON o.id = i.order_id WHERE o.status <> 'refunded' GROUP BY k.name ORDER BY revenue DESC
SELECT a.product_id, b.product_id, count(*) FROM order_items a JOIN order_items b ON a.order_id = b.order_id AND a.product_id < b.product_id GROUP BY a.product_id, b.product_id
SELECT s.status, c.country FROM (SELECT DISTINCT status FROM orders) s CROSS JOIN (SELECT DISTINCT country FROM customers) c
SELECT c.name, i.qty FROM customers c LEFT JOIN (orders o JOIN order_items i ON i.order_id = o.id AND i.qty = 5) ON o.customer_id = c.id
SELECT o.id, e.kind FROM orders o JOIN events e USING (customer_id) WHERE o.id = 1
SELECT a.id, b.id FROM products a JOIN products b ON b.price BETWEEN a.price - 3 AND a.price + 3 AND a.id <> b.id
SELECT country, status, count(*) FROM customers JOIN orders ON customers.id = customer_id GROUP BY country, status
SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id OR c.referrer_id = o.customer_id WHERE c.id = 5
-- Subqueries
SELECT name FROM products WHERE price > (SELECT avg(price) FROM products)
SELECT name FROM employees e WHERE salary > (SELECT avg(salary) FROM employees WHERE dept = e.dept)
SELECT name, (SELECT count(*) FROM orders WHERE customer_id = customers.id) FROM customers
SELECT name, (SELECT status FROM orders o WHERE o.customer_id = c.id ORDER BY o.id DESC LIMIT 1) AS latest FROM customers c
SELECT name FROM customers WHERE id IN (SELECT customer_id FROM orders WHERE id IN (SELECT order_id FROM order_items WHERE product_id = 3))
SELECT name FROM products WHERE id NOT IN (SELECT product_id FROM order_items WHERE qty = 5)
SELECT name FROM customers c WHERE NOT EXISTS (SELECT * FROM events e WHERE e.customer_id = c.id AND e.kind = 'login')
SELECT id FROM orders WHERE (customer_id, total) IN (SELECT customer_id, max(total) FROM orders GROUP BY customer_id)
SELECT (SELECT count(*) FROM orders) AS orders, (SELECT count(*) FROM customers) AS customers
SELECT status FROM orders GROUP BY status HAVING sum(total) > (SELECT sum(total) / 5 FROM orders)
SELECT id FROM customers c ORDER BY (SELECT coalesce(sum(total), 0) FROM orders WHERE customer_id = c.id) DESC, id LIMIT 3
SELECT * FROM (SELECT * FROM (SELECT * FROM customers) a WHERE country = 'US') b
SELECT id, CASE WHEN EXISTS (SELECT 1 FROM orders o WHERE o.employee_id = e.id) THEN 'sells' ELSE 'no' END FROM employees e
SELECT name FROM customers c WHERE NOT EXISTS (SELECT 1 FROM categories k WHERE k.id = 2 AND NOT EXISTS (SELECT 1 FROM orders o JOIN order_items i ON i.order_id = o.id JOIN products p ON p.id = i.product_id WHERE o.customer_id = c.id AND p.category_id = k.id))
-- CTEs
WITH spend AS (SELECT customer_id, sum(total) AS total FROM orders GROUP BY customer_id) SELECT c.name, s.total FROM spend s JOIN customers c ON c.id = s.customer_id ORDER BY s.total DESC, c.id LIMIT 5
WITH paid AS (SELECT * FROM orders WHERE status = 'paid'), big AS (SELECT * FROM paid WHERE total > 100) SELECT count(*), (SELECT count(*) FROM paid) FROM big
WITH t (who, n) AS (SELECT customer_id, count(*) FROM orders GROUP BY 1) SELECT who FROM t WHERE n = (SELECT max(n) FROM t)
WITH source AS (SELECT * FROM customers), renamed AS (SELECT id AS customer_id, name, phone FROM source), final AS (SELECT * FROM renamed) SELECT * FROM final
WITH RECURSIVE chain AS (SELECT id, name, 0 AS depth FROM employees WHERE manager_id IS NULL UNION ALL SELECT e.id, e.name, depth + 1 FROM employees e JOIN chain ON e.manager_id = chain.id) SELECT * FROM chain
WITH RECURSIVE up (id, parent_id) AS (SELECT id, parent_id FROM categories WHERE id = 6 UNION SELECT k.id, k.parent_id FROM categories k, up WHERE k.id = up.parent_id) SELECT id FROM up
WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 12) SELECT i, count(o.id) FROM n LEFT JOIN orders o ON o.employee_id = i GROUP BY i
WITH firsts AS (SELECT customer_id, min(placed_at) AS first_at FROM orders GROUP BY customer_id) SELECT count(*) FROM orders o JOIN firsts f ON f.customer_id = o.customer_id AND o.placed_at > f.first_at
WITH steps AS (SELECT customer_id, max(CASE WHEN kind = 'view' THEN 1 ELSE 0 END) AS viewed, max(CASE WHEN kind = 'buy' THEN 1 ELSE 0 END) AS bought FROM events GROUP BY 1) SELECT sum(viewed), sum(viewed * bought) FROM steps
WITH events AS (SELECT id, 'order' AS kind FROM orders) SELECT kind, count(*) FROM events GROUP BY kind
SELECT * FROM (WITH x AS (SELECT id FROM products WHERE stock = 0) SELECT count(*) AS n FROM x) y
-- Sets
SELECT name FROM customers UNION SELECT name FROM employees ORDER BY 1
SELECT 'orders' AS source, count(*) AS n FROM orders UNION ALL SELECT 'events', count(*) FROM events UNION ALL SELECT 'products', count(*) FROM products
SELECT customer_id FROM orders INTERSECT SELECT customer_id FROM events WHERE kind = 'buy'
SELECT id FROM customers EXCEPT SELECT customer_id FROM orders WHERE status = 'paid'
SELECT * FROM orders WHERE id = 1 UNION SELECT * FROM orders WHERE id < 3
SELECT id, phone FROM customers WHERE id = 1 UNION ALL SELECT id, phone FROM customers WHERE id = 2
SELECT who, count(*) FROM (SELECT customer_id AS who FROM orders UNION ALL SELECT customer_id FROM events) u GROUP BY who
-- Windows
SELECT id, sum(total) OVER (ORDER BY id) AS running FROM orders
SELECT * FROM (SELECT o.*, row_number() OVER (PARTITION BY customer_id ORDER BY total DESC, id) AS rn FROM orders o) ranked WHERE rn = 1
SELECT name, rank() OVER (PARTITION BY dept ORDER BY salary DESC), dense_rank() OVER (ORDER BY dept) FROM employees
SELECT id, total - lag(total) OVER (PARTITION BY customer_id ORDER BY id) AS delta, lead(id, 2, 0) OVER (ORDER BY id) AS later FROM orders -- only: postgres15 postgres-new mysql sqlite
SELECT id, avg(total) OVER (ORDER BY id ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS moving FROM orders
SELECT id, ntile(4) OVER w AS quartile, percent_rank() OVER w AS pr, cume_dist() OVER w AS cd FROM orders WINDOW w AS (ORDER BY total, id)
SELECT status, count(*) * 100.0 / sum(count(*)) OVER () AS share FROM orders GROUP BY status
SELECT DISTINCT customer_id, first_value(status) OVER (PARTITION BY customer_id ORDER BY id) AS first_status FROM orders
SELECT id, last_value(id) OVER (PARTITION BY dept ORDER BY id RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS newest, nth_value(name, 2) OVER (ORDER BY id) AS second_name FROM employees
SELECT id, name, count(*) OVER () AS full_count FROM customers ORDER BY id LIMIT 5
SELECT avg(total) FROM (SELECT total, row_number() OVER (ORDER BY total, id) AS i, count(*) OVER () AS n FROM orders) t WHERE 2 * i BETWEEN n AND n + 2
SELECT status, count(*) FROM (SELECT status, row_number() OVER (ORDER BY id) - row_number() OVER (PARTITION BY status ORDER BY id) AS island FROM orders) t GROUP BY status, island
-- Functions
SELECT upper(name), length(country), substr(name, 1, 3), replace(name, ' ', '_'), trim(city), ltrim(name), rtrim(name) FROM customers
SELECT abs(stock - 20), round(price), ceil(price), sign(stock - 10), power(stock, 2), sqrt(stock), mod(stock, 3) FROM products
SELECT exp(ln(price)), log10(price), pi(), degrees(atan2(stock, 1)) FROM products
SELECT concat(name, ' (', country, ')'), concat_ws('/', country, city) FROM customers
SELECT CAST(price AS decimal(10, 1)), CAST(id AS char(4)) FROM products
SELECT count(*) FROM orders WHERE placed_at < CURRENT_TIMESTAMP AND placed_at < CURRENT_DATE
SELECT stock & 3, stock | 8, stock << 1 FROM products
SELECT id AS secret, name AS tenant FROM products ORDER BY secret
-- Parameters, as ORMs send them
SELECT customers.id AS customers_id, customers.name AS customers_name FROM customers WHERE customers.id = ? -- params: [3]
SELECT count(*) AS count_1 FROM (SELECT orders.id AS orders_id FROM orders WHERE orders.status = ?) AS anon_1 -- params: ["paid"]
SELECT orders.id FROM orders WHERE orders.customer_id IN (?, ?, ?) ORDER BY orders.id LIMIT ? OFFSET ? -- params: [1, 2, 3, 4, 1]
SELECT anon_1.id, orders_1.total FROM (SELECT customers.id AS id FROM customers ORDER BY customers.id LIMIT ?) AS anon_1 LEFT OUTER JOIN orders AS orders_1 ON anon_1.id = orders_1.customer_id -- params: [2]
SELECT c1_0.id,c1_0.name,o1_0.id from customers c1_0 left join orders o1_0 on c1_0.id=o1_0.customer_id where c1_0.name like ? and c1_0.active=? -- params: ["A%", true]
SELECT EXISTS (SELECT 1 FROM orders WHERE orders.customer_id = ? AND orders.total > ?) AS anon_1 -- params: [2, 10.5]
SELECT 1 AS one FROM customers WHERE customers.country = ? LIMIT 1 -- params: ["FR"]
SELECT id FROM orders WHERE placed_at BETWEEN ? AND ? -- params: ["2024-02-01 00:00:00", "2024-03-01 00:00:00"]
SELECT (SELECT count(*) FROM orders WHERE status = ?) AS n, name FROM customers WHERE id = ? AND name <> '?' -- params: ["new", 1] -- only: mariadb mysql sqlite
/* {"app": "dbt", "node_id": "model.shop.orders"} */ SELECT status, count(*) FROM orders GROUP BY 1 /*controller='orders',action='index'*/
SELECT * FROM (SELECT id, total FROM orders) AS virtual_table WHERE (((((total > 10))) AND ((id < 9)))) LIMIT 1000
SELECT * FROM orders WHERE 1 = 0
SELECT * FROM products LIMIT 0
