-- Dates
SELECT DATE_FORMAT(placed_at, '%Y-%m') AS month, SUM(total) FROM orders GROUP BY month ORDER BY month
SELECT YEAR(placed_at), QUARTER(placed_at), COUNT(*) FROM orders GROUP BY YEAR(placed_at), QUARTER(placed_at)
SELECT YEARWEEK(placed_at, 1), DAYNAME(placed_at), MONTHNAME(placed_at), WEEKDAY(placed_at), HOUR(placed_at) FROM orders
SELECT id FROM orders WHERE placed_at >= DATE_SUB('2024-06-30', INTERVAL 30 DAY) AND placed_at < NOW() - INTERVAL 1 HOUR
SELECT DATEDIFF('2025-01-01', hired), TIMESTAMPDIFF(MONTH, hired, '2025-01-01'), TIMESTAMPADD(DAY, 1, hired), LAST_DAY(hired) FROM employees
SELECT DATE(placed_at) - INTERVAL (DAYOFWEEK(placed_at) - 1) DAY AS week, COUNT(*) FROM orders GROUP BY week
SELECT EXTRACT(YEAR_MONTH FROM signup), signup + INTERVAL '1-2' YEAR_MONTH, ADDDATE(signup, 7), TO_DAYS(signup) FROM customers
SELECT CONVERT_TZ(at, '+00:00', '+02:00'), TIME(at), TIME_TO_SEC(at), SEC_TO_TIME(id * 60) FROM events WHERE id < 5
SELECT STR_TO_DATE('31/01/2024', '%d/%m/%Y'), MAKEDATE(2024, id) FROM categories
SELECT COUNT(*) FROM orders WHERE placed_at < CURDATE() AND UNIX_TIMESTAMP(placed_at) > 0 AND placed_at < UTC_TIMESTAMP()
-- Aggregates
SELECT country, GROUP_CONCAT(DISTINCT name ORDER BY name SEPARATOR '; ') FROM customers GROUP BY country
SELECT country, segment, COUNT(*) FROM customers GROUP BY country, segment WITH ROLLUP
SELECT IF(GROUPING(status), 'all', status) AS s, SUM(total) FROM orders GROUP BY status WITH ROLLUP -- only: mysql
SELECT SUM(status = 'paid'), AVG(total > 100), STD(total), VARIANCE(total), BIT_OR(id) FROM orders
SELECT COUNT(DISTINCT customer_id, status) FROM orders
SELECT customer_id, SUM(total) AS spent FROM orders GROUP BY customer_id HAVING spent > 400 ORDER BY spent DESC, customer_id
SELECT id, price * stock AS worth FROM products HAVING worth > 500
SELECT id, ANY_VALUE(name) FROM categories GROUP BY id -- only: mysql
SELECT DISTINCT status, MEDIAN(total) OVER (PARTITION BY status) AS m FROM orders -- only: mariadb
-- Shapes
SELECT id FROM orders ORDER BY id LIMIT 5, 3
SELECT name FROM customers ORDER BY FIELD(country, 'US', 'DE') DESC, city IS NULL, id
SELECT STRAIGHT_JOIN c.name, o.id FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.id < 4
SELECT c.name FROM orders o STRAIGHT_JOIN customers c ON o.customer_id = c.id WHERE o.id = 4
SELECT SQL_NO_CACHE DISTINCTROW status FROM orders
SELECT id FROM orders USE INDEX (PRIMARY) WHERE id < 4
SELECT o.id FROM orders AS o IGNORE INDEX (orders_by_customer) WHERE customer_id = 2
SELECT 1 FROM DUAL WHERE EXISTS (SELECT 1 FROM orders)
SELECT k.name, p.name FROM categories k JOIN products p WHERE p.category_id = k.id
SELECT c.id, e.id FROM customers c LEFT JOIN (orders o, employees e) ON (o.customer_id = c.id AND e.id = o.employee_id AND o.id < 5)
(SELECT id FROM orders ORDER BY id LIMIT 2) UNION DISTINCT (SELECT id FROM products ORDER BY id DESC LIMIT 2) ORDER BY id
SELECT name FROM products WHERE price >= ALL (SELECT price FROM products) OR id = ANY (SELECT parent_id FROM categories)
SELECT c.name, o.id FROM customers c, LATERAL (SELECT id FROM orders WHERE customer_id = c.id ORDER BY id LIMIT 1) o -- only: mysql
SELECT * FROM (VALUES ROW('paid', 1), ROW('new', 2)) v (status, weight) JOIN orders USING (status) -- only: mysql
TABLE categories -- only: mysql
WITH orders AS (SELECT * FROM orders WHERE status = 'paid') SELECT COUNT(*) FROM orders
WITH RECURSIVE t AS (SELECT id, CAST(name AS CHAR(200)) AS path FROM categories WHERE parent_id IS NULL UNION ALL SELECT k.id, CONCAT(path, ' > ', k.name) FROM categories k JOIN t ON k.parent_id = t.id) SELECT * FROM t
SELECT id FROM customers WHERE NOT city <=> NULL XOR id DIV 2 = 3 && id MOD 2 = 0
SELECT name AS 'Customer Name', country "Country" FROM customers WHERE segment = "retail" # as a report shows them
-- Text and numbers
SELECT IFNULL(city, '-'), IF(active, 'yes', 'no'), ISNULL(referrer_id), ELT(1 + id % 2, 'even', 'odd') FROM customers
SELECT SUBSTRING_INDEX(name, ' ', -1), LOCATE('a', name), INSTR(name, 'a'), LEFT(name, 2), RIGHT(name, 2), LPAD(id, 5, '0'), CHAR_LENGTH(name) FROM customers
SELECT name FROM customers WHERE name REGEXP '^[A-C]' OR name NOT RLIKE 'a' OR FIND_IN_SET(country, 'FR,JP')
SELECT REGEXP_REPLACE(name, '[aeiou]', ''), REGEXP_SUBSTR(name, '\\w+$'), INSERT(name, 2, 2, '**'), REPEAT('*', id % 3) FROM customers
SELECT TRIM(LEADING 'A' FROM name), SUBSTRING(name FROM 2 FOR 3), POSITION('a' IN name), SOUNDEX(name), STRCMP(name, 'M') FROM customers
SELECT name FROM customers WHERE BINARY country = 'DE' AND name COLLATE utf8mb4_bin > _utf8mb4'B' AND segment <> N'x'
SELECT CAST(price AS SIGNED), CONVERT(stock, CHAR), CONVERT(name USING utf8mb4), FORMAT(price * 100, 2), TRUNCATE(price, 1), GREATEST(stock, 9) FROM products
SELECT HEX(name), SHA2(name, 256), CRC32(name), TO_BASE64(name), CONV(id, 10, 2), 0x41 + 0, b'11' + 0 FROM categories
SELECT name FROM products WHERE MATCH (name) AGAINST ('+lamp' IN BOOLEAN MODE)
-- JSON
SELECT JSON_UNQUOTE(JSON_EXTRACT(attrs, '$.color')), JSON_LENGTH(attrs, '$.tags'), JSON_VALUE(attrs, '$.size.w') FROM products
SELECT attrs->>'$.color' AS color, attrs->'$.size' AS size FROM products WHERE 'new' MEMBER OF (attrs->'$.tags') -- only: mysql
SELECT id FROM products WHERE JSON_CONTAINS(attrs, '"new"', '$.tags') AND JSON_VALID(attrs)
SELECT JSON_OBJECT('id', id, 'tags', JSON_ARRAY(name, 1)), JSON_KEYS(attrs, '$.size') FROM products
SELECT status, JSON_LENGTH(JSON_ARRAYAGG(id)) FROM orders GROUP BY status
SELECT p.id, t.tag FROM products p, JSON_TABLE(p.attrs, '$.tags[*]' COLUMNS (tag varchar(20) PATH '$')) AS t
-- Laravel, Sequelize, TypeORM, Django, Metabase, Tableau
select `customers`.*, (select count(*) from `orders` where `customers`.`id` = `orders`.`customer_id`) as `orders_count` from `customers` where exists (select * from `events` where `customers`.`id` = `events`.`customer_id` and `kind` = ?) order by `id` asc limit 15 offset 0 -- params: ["buy"]
select count(*) as aggregate from `orders` where date(`placed_at`) > ? and `employee_id` is not null -- params: ["2024-03-01"]
SELECT `Customer`.*, `Orders`.`id` AS `Orders.id` FROM (SELECT `Customer`.`id`, `Customer`.`name` FROM `customers` AS `Customer` ORDER BY `Customer`.`id` LIMIT 0, 3) AS `Customer` LEFT OUTER JOIN `orders` AS `Orders` ON `Customer`.`id` = `Orders`.`customer_id`;
SELECT DISTINCT `distinctAlias`.`c_id` AS `ids_c_id` FROM (SELECT `c`.`id` AS `c_id`, `c`.`phone` AS `c_phone`, `o`.`id` AS `o_id` FROM `customers` `c` LEFT JOIN `orders` `o` ON `o`.`customer_id`=`c`.`id`) `distinctAlias` ORDER BY `c_id` ASC LIMIT 10
SELECT `orders`.`status`, COUNT(`orders`.`id`) AS `n` FROM `orders` WHERE `orders`.`status` LIKE BINARY ? GROUP BY `orders`.`status` ORDER BY NULL -- params: ["p%"] -- unordered
SELECT STR_TO_DATE(CONCAT(DATE_FORMAT(`orders`.`placed_at`, '%Y-%m'), '-01'), '%Y-%m-%d') AS `placed_at`, COUNT(*) AS `count` FROM `orders` GROUP BY STR_TO_DATE(CONCAT(DATE_FORMAT(`orders`.`placed_at`, '%Y-%m'), '-01'), '%Y-%m-%d') ORDER BY 1 ASC
SELECT ADDDATE(DATE_FORMAT(`orders`.`placed_at`, '%Y-01-01 00:00:00'), INTERVAL 0 SECOND) AS `tyr_placed_at_ok`, SUM(1) AS `cnt` FROM `orders` GROUP BY 1
SELECT count(*) FROM orders WHERE abs(total) > 0 AND placed_at > DATE_SUB(NOW(), INTERVAL 900 YEAR) AND placed_at < CURRENT_DATE + INTERVAL 1 DAY AND placed_at >= TIMESTAMP '2024-02-01 10:00:00'
