CREATE EXTENSION citext;
CREATE TYPE person AS (name text, age int);
ALTER TABLE people ADD who person, ADD doc jsonb, ADD tags int[], ADD amount numeric, ADD nick citext;
UPDATE people SET who = ('ana', 1), doc = '{"n": 1}', tags = '{1}', amount = 1, nick = 'Ana' WHERE tenant_id = 1;
UPDATE people SET who = ('{{WORD}}', 1), doc = '{"n": "{{WORD}}"}', tags = ARRAY[{{DIGIT}}], amount = 1e{{DIGIT}}60, nick = '{{WORD}}' WHERE tenant_id = 2;
CREATE INDEX ON people (lower(login));
CREATE INDEX ON people USING gin (doc);

CREATE TABLE shifts (id int, hours int, rate int) PARTITION BY RANGE ((hours + rate));
CREATE TABLE shifts_all PARTITION OF shifts FOR VALUES FROM (0) TO (100);
CREATE INDEX ON shifts (hours, rate);
INSERT INTO shifts VALUES (1, 8, {{DIGIT}}), (2, 8, 3 - {{DIGIT}});
