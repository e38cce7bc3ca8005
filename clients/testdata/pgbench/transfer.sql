\set payer random(1, 20)
\set payee random(1, 20)
\set amount random(1, 100)
BEGIN;
UPDATE account SET balance = balance - :amount WHERE id = :payer;
UPDATE account SET balance = balance + :amount WHERE id = :payee;
INSERT INTO transfer (payer, payee, amount) VALUES (:payer, :payee, :amount);
COMMIT;
