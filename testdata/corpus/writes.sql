-- Writes as ORMs and people send them. They run in order.
INSERT INTO orders (id, user_id, qty, memo) VALUES (?, ?, ?, ?), (?, ?, ?, NULL) -- params: [3, 1, 4, "c", 4, 2, 5]
INSERT INTO parts (order_id, n, qty) VALUES (?, ?, ?), (3, 2, 1) -- params: [3, 1, 7]
INSERT INTO parts SELECT id, 9, qty FROM orders WHERE qty > 2
INSERT INTO orders (id, user_id, qty) SELECT id + 10, user_id, qty FROM orders WHERE id < 3
UPDATE orders SET qty = qty + ?, memo = ? WHERE orders.id = ? AND memo = ? -- params: [1, "z", 1, "a"]
UPDATE orders AS o SET qty = (SELECT sum(p.qty) FROM parts p WHERE p.order_id = o.id) WHERE o.id IN (1, 2) -- only: postgres15 postgres-new sqlite mariadb
UPDATE parts SET qty = CASE n WHEN 1 THEN 10 ELSE 20 END WHERE (order_id, n) IN ((1, 1), (1, 2))
UPDATE parts SET order_id = 2, n = 7 WHERE order_id = 1 AND n = 2
UPDATE parts AS p SET qty = qty * 2 WHERE abs(p.qty) > 0 AND n = 1
UPDATE users SET score = (SELECT count(*) FROM orders WHERE user_id = users.id) WHERE id > 0
UPDATE users SET score = score + 1 WHERE EXISTS (SELECT * FROM orders o WHERE o.user_id = users.id AND lower(o.memo) LIKE ?) -- params: ["z%"]
UPDATE users SET score = 0 WHERE EXISTS (SELECT 1 FROM orders o JOIN parts p ON p.order_id = o.id AND o.user_id = users.id AND p.n = 7)
UPDATE ORDERS SET QTY = 8 WHERE(ID=2)AND(QTY>0); -- only: postgres15 postgres-new sqlite
DELETE FROM parts WHERE order_id = ? AND n = ? -- params: [3, 2]
DELETE FROM orders WHERE id NOT IN (SELECT order_id FROM parts) AND id = 11
INSERT INTO users (id, name) VALUES (?, ?) RETURNING * -- params: [3, "Cy"] -- only: postgres15 postgres-new sqlite
INSERT INTO orders (id, qty) VALUES (5, 1) ON CONFLICT DO NOTHING RETURNING id, qty + 1 AS more -- only: postgres15 postgres-new sqlite
INSERT INTO users AS u (id, name, score) VALUES (1, 'An', 2) ON CONFLICT (id) DO UPDATE SET name = excluded.name, score = u.score + excluded.score WHERE u.score >= 0 RETURNING * -- only: postgres15 postgres-new sqlite
INSERT INTO users (id, name) VALUES (1, 'Ann'), (4, 'Di') ON CONFLICT (id) DO UPDATE SET name = EXCLUDED.name RETURNING id, (xmax = 0) AS inserted -- only: postgres15 postgres-new
UPDATE orders AS o SET memo = u.name FROM users u WHERE u.id = o.user_id AND u.score + 1 > 0 -- only: postgres15 postgres-new sqlite
UPDATE orders SET memo = u.name FROM users u WHERE u.id = user_id AND u.id = 1 RETURNING * -- only: postgres15 postgres-new sqlite
UPDATE parts SET qty = o.qty FROM orders o WHERE o.id = order_id AND o.id = 2 RETURNING * -- only: postgres15 postgres-new sqlite
UPDATE orders o SET qty = 3 FROM users u WHERE u.id = o.user_id AND u.id = 2 RETURNING o.*, u.name -- only: postgres15 postgres-new
UPDATE users u SET name = v.new FROM (VALUES ('Bo', 'Bob')) v (old, new) WHERE u.name = v.old -- only: postgres15 postgres-new
UPDATE orders SET (qty, memo) = (SELECT score, name FROM users WHERE users.id = user_id) WHERE id = 1 RETURNING "orders"."id" -- only: postgres15 postgres-new sqlite
UPDATE public.orders SET qty = $1 WHERE (public.orders.id = $2 AND 1=1) RETURNING public.orders.id, public.orders.* -- params: [4, 1] -- only: postgres15 postgres-new
UPDATE orders SET qty = u.qty FROM unnest($1::int[], $2::int[]) AS u (id, qty) WHERE orders.id = u.id -- params: ["{1,900}", "{6,6}"] -- only: postgres15 postgres-new
WITH old AS (SELECT id FROM orders WHERE qty > 0 ORDER BY id DESC LIMIT 1) DELETE FROM orders WHERE id IN (SELECT id FROM old) RETURNING * -- only: postgres15 postgres-new sqlite
WITH x AS (SELECT users.* FROM users) UPDATE users SET score = x.score + 1 FROM x WHERE x.id = users.id -- only: postgres15 postgres-new
DELETE FROM parts p USING orders o WHERE o.id = p.order_id AND o.id = ANY ($1) AND p.n = 9 RETURNING p.n -- params: ["{2,900}"] -- only: postgres15 postgres-new
UPDATE orders SET qty = j.value FROM json_each('[7]') j WHERE orders.rowid = 1 -- only: sqlite
INSERT OR IGNORE INTO orders (id, qty) VALUES (1, 1), (6, 1) -- only: sqlite
INSERT INTO orders SET id = 6, qty = 2 -- only: mariadb mysql
INSERT IGNORE INTO orders (id, qty) VALUES (1, 1), (7, 1) -- only: mariadb mysql
INSERT INTO users (id, name) VALUES (?, ?) ON DUPLICATE KEY UPDATE name = VALUES(name), score = score + 1 -- params: [1, "An"] -- only: mariadb mysql
INSERT INTO users (id, name) VALUES (1, 'Ann') AS new ON DUPLICATE KEY UPDATE name = new.name -- only: mysql
INSERT INTO users (id, name) VALUES (1, 'Anne') AS new (i, n) ON DUPLICATE KEY UPDATE name = n -- only: mysql
INSERT INTO users (id, score) SELECT user_id, qty FROM orders o WHERE o.id = 1 ON DUPLICATE KEY UPDATE score = o.qty -- only: mariadb mysql
INSERT INTO users (id, score) SELECT * FROM (SELECT 2 AS i, 9 AS s) AS fresh ON DUPLICATE KEY UPDATE score = s -- only: mariadb mysql
UPDATE `orders` SET `orders`.`qty` = ? WHERE `orders`.`qty` > ? ORDER BY `id` DESC LIMIT ? -- params: [9, 0, 1] -- only: mariadb mysql
DELETE FROM orders WHERE qty > 0 ORDER BY id DESC LIMIT 1 -- only: mariadb mysql
delete o1_0 from orders o1_0 where o1_0.id in (6, 900) -- only: mariadb mysql
DELETE FROM p USING parts AS p WHERE p.n = 1 -- only: mariadb mysql
