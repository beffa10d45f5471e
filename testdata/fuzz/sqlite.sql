ALTER TABLE people ADD doc text;
UPDATE people SET doc = CASE WHEN tenant_id = 1 OR {{DIGIT}} = 2 THEN '{"n": 1}' ELSE '{{WORD}}' END;
CREATE INDEX by_lower ON people (lower(login));

CREATE TABLE shifts (id int, hours int, rate int, CHECK (hours + rate < 100));
CREATE INDEX by_rate ON shifts (hours, rate);
INSERT INTO shifts VALUES (1, 8, {{DIGIT}}), (2, 8, 3 - {{DIGIT}});
