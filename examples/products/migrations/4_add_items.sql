CREATE TABLE items (code text PRIMARY KEY, cents bigint);
