CREATE TABLE badges (id int PRIMARY KEY, tenant_id int);
INSERT INTO badges VALUES (10, 1), (1{{DIGIT}}, 2);
CREATE TABLE people (
  id int PRIMARY KEY, tenant_id int, login varchar(20), born date, n int, pay int, badge_id int,
  UNIQUE (tenant_id, login), CHECK (n < pay), FOREIGN KEY (badge_id) REFERENCES badges (id));
CREATE INDEX by_login ON people (login);
INSERT INTO people VALUES
  (1, 1, 'ana', '1990-01-01', 2, 5 + {{DIGIT}}, 10),
  (2, 2, '{{WORD}}', '199{{DIGIT}}-01-01', {{DIGIT}}, 9, NULL),
  (3, 2, '{{WORD}}-3', '199{{DIGIT}}-01-01', {{DIGIT}}, 9, NULL);
