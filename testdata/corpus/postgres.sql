-- Dates
SELECT date_trunc('month', placed_at) AS month, sum(total) FROM orders GROUP BY 1 ORDER BY 1
SELECT date_trunc('week', placed_at)::date, count(*) FROM orders GROUP BY date_trunc('week', placed_at)
SELECT extract(year FROM signup), extract(dow FROM signup), date_part('quarter', signup) FROM customers
SELECT to_char(placed_at, 'YYYY-"Q"Q'), to_char(sum(total), 'FM999,990.00') FROM orders GROUP BY 1
SELECT id FROM orders WHERE placed_at > timestamp '2024-06-30' - interval '30 days' AND placed_at < now()
SELECT id, age(date '2025-01-01', hired), date '2025-01-01' - hired AS days FROM employees
SELECT placed_at AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Paris' FROM orders WHERE id < 4
SELECT extract(epoch FROM max(at) - min(at)) / 3600 AS hours FROM events GROUP BY customer_id
SELECT d::date, count(o.id) FROM generate_series(date '2024-01-01', date '2024-01-10', '1 day') d LEFT JOIN orders o ON o.placed_at::date = d::date GROUP BY d ORDER BY d
SELECT date_bin('15 days', placed_at, '2024-01-01'), count(*) FROM orders GROUP BY 1
SELECT id FROM orders WHERE (placed_at, interval '2 days') OVERLAPS (date '2024-02-01', date '2024-02-10')
SELECT make_date(2024, id, 1), make_interval(days => id), to_date('2024-02', 'YYYY-MM') FROM categories
SELECT id FROM orders WHERE tsrange('2024-01-01', '2024-02-01') @> placed_at
WITH cohort AS (SELECT customer_id, date_trunc('month', min(placed_at)) AS m FROM orders GROUP BY 1) SELECT m, extract(month FROM age(date_trunc('month', placed_at), m)) AS n, count(DISTINCT customer_id) FROM orders JOIN cohort USING (customer_id) GROUP BY 1, 2
-- Aggregates
SELECT count(*) FILTER (WHERE status = 'paid'), sum(total) FILTER (WHERE total > 100) FROM orders
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total), mode() WITHIN GROUP (ORDER BY customer_id) FROM orders
SELECT percentile_disc(ARRAY[0.25, 0.75]) WITHIN GROUP (ORDER BY salary) FROM employees
SELECT country, string_agg(name, ', ' ORDER BY name), array_agg(DISTINCT id ORDER BY id) FROM customers GROUP BY country
SELECT stddev(total), var_pop(total), corr(total, id), regr_slope(total, id), bool_or(total > 300), every(total > 0) FROM orders
SELECT country, segment, count(*), grouping(country, segment) FROM customers GROUP BY ROLLUP (country, segment)
SELECT status, employee_id, sum(total) FROM orders GROUP BY CUBE (status, employee_id)
SELECT country, segment, count(*) FROM customers GROUP BY GROUPING SETS ((country), (segment), ())
SELECT width_bucket(total, 0, 400, 8) AS bucket, count(*) FROM orders GROUP BY bucket
SELECT c.*, count(o.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id ORDER BY c.name, c.id
SELECT o.id, o.status, (SELECT name FROM customers WHERE id = o.customer_id), sum(i.qty) FROM orders o JOIN order_items i ON i.order_id = o.id GROUP BY o.id HAVING o.total > 100
SELECT i.unit_price, count(*) FROM order_items i GROUP BY i.order_id, i.product_id
SELECT id, sum(total) OVER (ORDER BY placed_at RANGE BETWEEN interval '7 days' PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM orders
-- Shapes
SELECT DISTINCT ON (customer_id) * FROM orders ORDER BY customer_id, placed_at DESC, id
SELECT c.name, o.id FROM customers c LEFT JOIN LATERAL (SELECT id FROM orders WHERE customer_id = c.id ORDER BY total DESC, id LIMIT 2) o ON true
SELECT c.id, e.id FROM customers c FULL OUTER JOIN employees e ON e.id = c.id + 20
SELECT * FROM (VALUES ('paid', 1), ('new', 2)) v (status, weight) JOIN orders USING (status)
SELECT id FROM orders ORDER BY status FETCH FIRST 2 ROWS WITH TIES -- unordered
SELECT id, city FROM customers ORDER BY city DESC NULLS LAST, id OFFSET 2 ROWS FETCH NEXT 9 ROWS ONLY
TABLE categories
(SELECT id FROM orders ORDER BY id LIMIT 2) UNION ALL (SELECT id FROM orders ORDER BY id DESC LIMIT 2)
SELECT status FROM orders EXCEPT ALL SELECT status FROM orders WHERE id > 5
SELECT name FROM products WHERE price >= ALL (SELECT price FROM products) OR id = SOME (SELECT parent_id FROM categories)
WITH orders AS MATERIALIZED (SELECT * FROM orders WHERE status = 'paid') SELECT count(*) FROM orders
WITH RECURSIVE t AS (SELECT id, ARRAY[id] AS path FROM categories WHERE parent_id IS NULL UNION ALL SELECT k.id, path || k.id FROM categories k JOIN t ON k.parent_id = t.id WHERE k.id <> ALL (path)) SELECT * FROM t ORDER BY path
WITH RECURSIVE t AS (SELECT id FROM employees WHERE id = 1 UNION ALL SELECT e.id FROM employees e JOIN t ON e.manager_id = t.id) SEARCH DEPTH FIRST BY id SET ord CYCLE id SET looped USING trail SELECT id, looped FROM t ORDER BY ord
SELECT count(*) FROM ONLY orders
SELECT a, b FROM categories k (a, b)
SELECT j.name FROM (customers JOIN (SELECT customer_id AS id FROM orders WHERE id = 1) o USING (id)) AS j
SELECT id FROM customers WHERE city IS DISTINCT FROM 'Paris' AND id BETWEEN SYMMETRIC 9 AND 2 AND referrer_id NOTNULL
SELECT (city IS NULL) IS TRUE, (id, name) IS NOT NULL FROM customers
-- Text
SELECT name FROM customers WHERE name ILIKE '%AN%' OR name ~* '^b' OR name SIMILAR TO '%(son|ez)'
SELECT split_part(name, ' ', 2), initcap(segment), left(name, 2), lpad(id::text, 5, '0'), position('a' IN name), reverse(country) FROM customers
SELECT regexp_replace(name, '[aeiou]', '', 'g'), substring(name FROM '\w+$'), (regexp_match(name, '(\w)(\w)'))[2] FROM customers
SELECT trim(BOTH 'A' FROM name), overlay(name PLACING '**' FROM 2 FOR 2), substring(name FROM 2 FOR 3), translate(name, 'ae', 'AE') FROM customers
SELECT format('%s <%s>', name, country), name || E'\t' || id, quote_literal(name), md5(name), encode(sha256(name::bytea), 'hex') FROM customers
SELECT name FROM customers ORDER BY name COLLATE "C" USING >, id
SELECT name, ts_rank(to_tsvector('english', name), q) FROM products, plainto_tsquery('english', 'lamps') q WHERE to_tsvector('english', name) @@ q
SELECT word, count(*) FROM products, regexp_split_to_table(name, '\s+') word GROUP BY word
SELECT greatest(stock, 10), least(price, 50), trunc(price, 1), price::int, stock::float8 / 3, pg_typeof(price)::text FROM products
-- Arrays and JSON
SELECT id FROM orders WHERE status = ANY (ARRAY['paid', 'new']) AND customer_id = ANY ('{1,2,3}'::int[])
SELECT ARRAY(SELECT id FROM orders WHERE customer_id = c.id ORDER BY id) FROM customers c
SELECT u.part, u.n FROM customers, unnest(string_to_array(name, ' ')) WITH ORDINALITY AS u (part, n) WHERE id < 3
SELECT (array_agg(id ORDER BY id))[1:2], cardinality(array_agg(id)), array_to_string(array_agg(id ORDER BY id), '-') FROM orders GROUP BY status
SELECT attrs->>'color', (attrs->'size'->>'w')::int, attrs #> '{tags,0}', attrs['color'] FROM products
SELECT id FROM products WHERE attrs @> '{"color": "red"}' AND attrs ? 'size' AND attrs ?| ARRAY['tags'] AND attrs @? '$.size.w ? (@ > 1)'
SELECT tag, count(*) FROM products CROSS JOIN LATERAL jsonb_array_elements_text(attrs->'tags') AS tag GROUP BY tag
SELECT key, jsonb_typeof(value) FROM products p, jsonb_each(p.attrs) WHERE p.id = 1
SELECT r.* FROM products, jsonb_to_record(attrs) AS r (color text, size jsonb)
SELECT jsonb_object_agg(name, price), jsonb_agg(jsonb_build_object('id', id) ORDER BY id) FROM products
SELECT jsonb_path_query_first(attrs, '$.tags[*]'), jsonb_set(attrs, '{size,w}', '0') - 'tags' FROM products
SELECT to_jsonb(k), row_to_json(k) FROM categories k
SELECT json_agg(t) FROM (SELECT id, status FROM orders ORDER BY id LIMIT 3) t
SELECT json_value(attrs, '$.size.w' RETURNING int), json_object('id': id), attrs IS JSON OBJECT FROM products -- only: postgres-new
SELECT t.* FROM products, json_table(attrs, '$.tags[*]' COLUMNS (n FOR ORDINALITY, tag text PATH '$')) t -- only: postgres-new
SELECT xmlelement(name item, xmlattributes(id AS id), name)::text FROM categories
-- Django, Rails, Prisma, Drizzle, Entity Framework, PostgREST
SELECT "customers"."id", "customers"."name", COUNT("orders"."id") AS "n" FROM "customers" LEFT OUTER JOIN "orders" ON ("customers"."id" = "orders"."customer_id") WHERE UPPER("customers"."name"::text) LIKE UPPER($1) GROUP BY "customers"."id" ORDER BY 3 DESC, 1 ASC LIMIT 21 -- params: ["%a%"]
SELECT "customers"."id" FROM "customers" WHERE EXISTS(SELECT 1 AS "a" FROM "orders" U0 WHERE (U0."customer_id" = ("customers"."id") AND U0."total" > 300) LIMIT 1)
SELECT "orders".* FROM "orders" INNER JOIN "customers" ON "customers"."id" = "orders"."customer_id" WHERE "customers"."country" = $1 ORDER BY "orders"."id" ASC LIMIT $2 -- params: ["DE", 5]
SELECT "public"."customers"."id", "public"."customers"."name" FROM "public"."customers" WHERE ("public"."customers"."id" IN ($1,$2) AND 1=1) ORDER BY "public"."customers"."id" ASC OFFSET $3 -- params: [1, 2, 0]
SELECT "t1"."id", "c_orders"."__prisma_data__" AS "orders" FROM "public"."customers" AS "t1" LEFT JOIN LATERAL (SELECT COALESCE(JSONB_AGG("__prisma_data__"), '[]') AS "__prisma_data__" FROM (SELECT JSONB_BUILD_OBJECT('id', "t2"."id") AS "__prisma_data__" FROM (SELECT "t3".* FROM "public"."orders" AS "t3" WHERE "t1"."id" = "t3"."customer_id" ORDER BY "t3"."id") AS "t2") AS "t4") AS "c_orders" ON true
select "k"."name", "k_p"."data" from "categories" "k" left join lateral (select coalesce(json_agg(json_build_array("p"."id", "p"."name") order by "p"."id"), '[]'::json) as "data" from "products" "p" where "p"."category_id" = "k"."id") "k_p" on true
SELECT c.id, (SELECT count(*)::int FROM orders AS o WHERE c.id = o.customer_id) AS "Count" FROM customers AS c WHERE strpos(c.name, $1) > 0 OR $1 = '' -- params: ["an"]
WITH pgrst_source AS (SELECT "public"."categories".* FROM "public"."categories" ORDER BY id) SELECT pg_catalog.count(_postgrest_t) AS page_total, coalesce(json_agg(_postgrest_t), '[]') AS body FROM (SELECT * FROM pgrst_source) _postgrest_t
SELECT id FROM orders WHERE id = ANY ($1::int[]) AND ($2::text IS NULL OR status = $2) -- params: ["{1,2,3}", null]
-- Metabase, Tableau, Power BI, Looker, Grafana
SELECT CAST(DATE_TRUNC('month', "public"."orders"."placed_at") AS date) AS "placed_at", "customers__via__customer_id"."country" AS "country", COUNT(*) AS "count" FROM "public"."orders" LEFT JOIN "public"."customers" AS "customers__via__customer_id" ON "public"."orders"."customer_id" = "customers__via__customer_id"."id" GROUP BY CAST(DATE_TRUNC('month', "public"."orders"."placed_at") AS date), "customers__via__customer_id"."country" ORDER BY 1 ASC, 2 ASC
SELECT CAST("orders"."status" AS TEXT) AS "status", SUM("orders"."total") AS "sum:total:ok", CAST(TRUNC(EXTRACT(YEAR FROM "orders"."placed_at")) AS INTEGER) AS "yr:placed_at:ok" FROM "public"."orders" "orders" GROUP BY 1, 3 HAVING (COUNT(1) > 0)
select "_"."status", "_"."a0" from (select "rows"."status" as "status", sum(cast("rows"."total" as decimal)) as "a0" from (select "_"."status", "_"."total" from (select "$Table"."status", "$Table"."total" from "public"."orders" "$Table") "_" where not "_"."total" is null) "rows" group by "status") "_" limit 1000001
SELECT (TO_CHAR(DATE_TRUNC('month', orders.placed_at), 'YYYY-MM')) AS "orders.placed_month", COALESCE(SUM(orders.total), 0) AS "orders.revenue" FROM public.orders AS orders WHERE (((orders.placed_at) >= ((SELECT (DATE_TRUNC('day', TIMESTAMP '2024-05-01') + (-89 || ' day')::INTERVAL))) AND (orders.placed_at) < ((SELECT ((DATE_TRUNC('day', TIMESTAMP '2024-05-01') + (-89 || ' day')::INTERVAL) + (90 || ' day')::INTERVAL))))) GROUP BY (DATE_TRUNC('month', orders.placed_at)) ORDER BY 1 DESC FETCH NEXT 500 ROWS ONLY
SELECT SUM(DISTINCT ('x' || MD5(c.id::varchar))::bit(64)::bigint::DECIMAL(65,0)) FROM customers c JOIN orders o ON o.customer_id = c.id
SELECT floor(extract(epoch from at)/86400)*86400 AS "time", count(*) AS value FROM events WHERE at BETWEEN '2024-01-01T00:00:00Z' AND '2024-02-01T00:00:00Z' GROUP BY 1 ORDER BY 1
SELECT count(*) FROM orders WHERE abs(total) > 0 AND id = ANY ($1) AND customer_id <> ALL ($2) AND status = $3::text -- params: ["{1,3,5,7,8,10}", "{2}", "paid"]
SELECT count(*) FROM orders WHERE abs(total) > 0 AND id = ANY ('{1,3,7}') AND status <> 'it''s'::text
SELECT count(*) FROM orders WHERE abs(total) > 0 AND placed_at < now() - interval '1 day' AND placed_at < current_date AND placed_at >= timestamp '2024-02-01 10:00'
