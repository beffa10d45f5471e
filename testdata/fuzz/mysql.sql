ALTER TABLE people ADD doc json, ADD amount double;
UPDATE people SET doc = '{"n": 1}', amount = 1 WHERE tenant_id = 1;
UPDATE people SET doc = '{"n": "{{WORD}}"}', amount = {{DIGIT}}e307 WHERE tenant_id = 2;

CREATE TABLE shifts (id int, hours int, rate int, KEY (hours, rate)) PARTITION BY RANGE (hours + rate) (PARTITION p VALUES LESS THAN (100));
INSERT INTO shifts VALUES (1, 8, {{DIGIT}}), (2, 8, 3 - {{DIGIT}});
