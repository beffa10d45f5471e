CREATE TABLE customers (id integer PRIMARY KEY, name varchar(40) NOT NULL, country char(2), city varchar(20), segment varchar(20), signup date, referrer_id int, active boolean, phone varchar(20));
CREATE TABLE categories (id integer PRIMARY KEY, name varchar(40), parent_id int);
CREATE TABLE products (id integer PRIMARY KEY, name varchar(40), category_id int, price decimal(8, 2), stock int, attrs {json});
CREATE TABLE employees (id integer PRIMARY KEY, name varchar(40), manager_id int, dept varchar(20), salary int, hired date);
CREATE TABLE orders (id integer PRIMARY KEY, customer_id int, employee_id int, status varchar(20), placed_at {timestamp}, total decimal(8, 2));
CREATE TABLE order_items (order_id int, product_id int, qty int, unit_price decimal(8, 2), PRIMARY KEY (order_id, product_id));
CREATE TABLE events (id integer PRIMARY KEY, customer_id int, kind varchar(20), at {timestamp});
CREATE INDEX orders_by_customer ON orders (customer_id);
