-- The release of commit 626e010 wrote the folder data from this file:
--   dsql-local --data-dir data --init make.sql
-- It stored a definition as the user's own text, with some names qualified.
CREATE SCHEMA shop;
CREATE DOMAIN shop.amount AS int CHECK (VALUE >= 0);
CREATE FUNCTION shop.scaled(n bigint, factor int DEFAULT 10) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN n * factor;
CREATE TABLE shop.item (id int PRIMARY KEY, name varchar(20), qty shop.amount DEFAULT 1 CHECK (shop.scaled(qty) < 1000), spare int, sold timestamptz);
CREATE TABLE shop.shelf (id int PRIMARY KEY, aisle int);
CREATE TABLE shop.aisle (aisle int PRIMARY KEY, label text);
INSERT INTO shop.item VALUES (1, 'bolt', 3, 0, '2021-03-04 05:06Z'), (2, 'nut', 5, 0, '2021-03-04 12:00Z'), (3, 'gear', 0, 0, NULL);
INSERT INTO shop.shelf VALUES (1, 7), (2, 8), (4, 7);
INSERT INTO shop.aisle VALUES (7, 'seven'), (8, 'eight');

CREATE VIEW stocked WITH (security_barrier) AS SELECT id, name, qty FROM shop.item WHERE qty > 0 WITH CHECK OPTION;
ALTER VIEW stocked ALTER name SET DEFAULT 'unnamed';
CREATE VIEW above AS SELECT *, shop.scaled(qty), shop.scaled(factor => 2, n => id) AS doubled FROM stocked;
CREATE VIEW by_day AS SELECT sold::date AS day, sum(qty) FROM shop.item WHERE sold < '2022-01-01' GROUP BY day ORDER BY day;
CREATE VIEW placed AS SELECT name, label FROM shop.item NATURAL JOIN shop.shelf JOIN shop.aisle USING (aisle);
CREATE VIEW merged AS SELECT id, rank() OVER (ORDER BY aisle, id) FROM shop.item FULL JOIN shop.shelf USING (id);
CREATE VIEW documents AS SELECT to_jsonb(doc) AS doc, 'shop.shelf'::regclass::text AS source FROM shop.shelf doc;
CREATE VIEW aliased AS SELECT a, e FROM shop.item i (a, b, c, d, e) WHERE b LIKE 'b%';
CREATE RECURSIVE VIEW counted (n) AS VALUES (1) UNION ALL SELECT n + 1 FROM counted WHERE n < 3;
CREATE FUNCTION shop.tenfold(id int) RETURNS bigint LANGUAGE sql RETURN shop.scaled(id);
CREATE PROCEDURE shop.restock(which int, n int) LANGUAGE sql BEGIN ATOMIC
    INSERT INTO shop.item VALUES (which, 'new', n) ON CONFLICT (id) DO UPDATE SET qty = item.qty + excluded.qty;
END;
