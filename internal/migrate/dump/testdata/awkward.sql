-- What library.sql lacks, and what makes the order of a dump's statements matter.
CREATE ROLE "Shop Owner" LOGIN CREATEROLE NOINHERIT;
CREATE ROLE clerk LOGIN;
COMMENT ON ROLE clerk IS 'Behind the counter';
GRANT clerk TO "Shop Owner" WITH ADMIN TRUE, INHERIT TRUE;
GRANT "Shop Owner" TO admin;
ALTER ROLE clerk SET search_path = "My Shop", public;
ALTER ROLE clerk SET timezone = 'Asia/Tokyo';
ALTER ROLE admin SET datestyle = 'SQL, DMY';
ALTER ROLE admin SET intervalstyle = sql_standard;
ALTER ROLE admin SET extra_float_digits = -3;
AWS IAM GRANT clerk TO 'arn:aws:iam::123456789012:role/clerk';

CREATE SCHEMA "My Shop";
SET search_path = "My Shop", public;

-- Each name sorts before what it needs.
CREATE FUNCTION z_half(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT n / 2 AS a_keyed';
CREATE FUNCTION z_half(n text) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT z_half(length(n))';
CREATE DOMAIN z_small AS int CONSTRAINT bounded CHECK (z_half(VALUE) < 1000);
CREATE DOMAIN a_tiny AS z_small DEFAULT 1 + 1 CHECK (VALUE < 100);
COMMENT ON CONSTRAINT bounded ON DOMAIN z_small IS E'Two\nlines; it''s a \\';
CREATE SEQUENCE z_down INCREMENT -3 CACHE 65536;
CREATE SEQUENCE z_unused START 7 CACHE 1;
CREATE TABLE a_keyed (
    gone int, n a_tiny, half int GENERATED ALWAYS AS (z_half(n)) STORED, "using" text, down bigint DEFAULT nextval('z_down'),
    span interval, exact double precision, bare numeric, PRIMARY KEY ("using", half)
);
ALTER TABLE a_keyed DROP gone;
ALTER TABLE a_keyed ADD later bigint;
CREATE FUNCTION a_next() RETURNS bigint LANGUAGE sql AS $$
-- +goose Down
SELECT count(*) FROM "My Shop".a_keyed WHERE "using" = '' $$;
ALTER TABLE a_keyed ALTER later SET DEFAULT a_next();
ALTER TABLE a_keyed ADD CONSTRAINT counted CHECK (a_next() >= 0) NOT VALID;
ALTER TABLE ASYNC a_keyed VALIDATE CONSTRAINT counted;
CREATE VIEW z_seen WITH (security_invoker = true) AS SELECT n, "using" FROM a_keyed WHERE n > 0 WITH CASCADED CHECK OPTION;
CREATE VIEW a_seen (number) AS SELECT n FROM z_seen WHERE now() > '2020-01-01 10:00';
ALTER VIEW z_seen ALTER n SET DEFAULT 4;
CREATE FUNCTION a_rows(OUT total bigint, VARIADIC ignored int[]) LANGUAGE sql SECURITY DEFINER AS 'SELECT count(*) FROM a_seen';
CREATE PROCEDURE forget(IN what text) LANGUAGE sql BEGIN ATOMIC DELETE FROM a_keyed WHERE "using" = what; END;
CREATE FUNCTION a_first() RETURNS z_seen LANGUAGE plpgsql AS $$
DECLARE seen a_seen%ROWTYPE; BEGIN RETURN NULL; END $$;
INSERT INTO a_keyed (n, "using", span, exact, bare)
SELECT n % 4 * 2, repeat('k', n / 4 % 2) || CASE WHEN n > 7 THEN (n / 4)::text ELSE '' END, '-1 day +2 hours', n / 7.0::float8, 1.25
FROM generate_series(0, 2999) n;
INSERT INTO a_keyed (n, "using") VALUES (0, E'\\.\r\n\t'), (0, '-- dsql-local dump complete');

-- A foreign key that rests on an index, and a circle of them.
CREATE TABLE b_child (id int PRIMARY KEY, code text);
CREATE TABLE c_parent (id int PRIMARY KEY, code text, favourite int REFERENCES b_child ON DELETE SET NULL (favourite));
CREATE UNIQUE INDEX ASYNC "USING" ON c_parent (code);
INSERT INTO b_child VALUES (1, 'x');
INSERT INTO c_parent VALUES (1, 'x', 1), (2, NULL, 1);
ALTER TABLE b_child ADD FOREIGN KEY (code) REFERENCES c_parent (code) MATCH FULL NOT VALID;
ALTER TABLE ASYNC b_child VALIDATE CONSTRAINT b_child_code_fkey;
COMMENT ON INDEX b_child_pkey IS 'The key';
CREATE STATISTICS figures (ndistinct) ON code, favourite FROM c_parent;
ALTER STATISTICS figures SET STATISTICS 50;
CREATE TABLE reprinted (
    status varchar(9) CHECK (status IN ('new', 'a, [b]') OR status NOT IN ('(ARRAY[''x''])::text[]', NULL)),
    n int CHECK (n BETWEEN 1 AND 5 AND n <> 3) CHECK (n NOT BETWEEN 7 AND 8 OR n = 2)
);
CREATE TABLE no_columns ();
INSERT INTO no_columns SELECT FROM generate_series(1, 2);

GRANT ALL ON c_parent TO clerk;
REVOKE DELETE ON c_parent FROM clerk;
GRANT SELECT ON c_parent TO clerk WITH GRANT OPTION;
GRANT ALL (code) ON b_child TO clerk;
REVOKE UPDATE ON b_child FROM admin;
GRANT EXECUTE ON PROCEDURE forget TO clerk;
GRANT USAGE ON DOMAIN z_small TO clerk;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE "Shop Owner" GRANT USAGE ON SEQUENCES TO clerk;
GRANT USAGE, CREATE ON SCHEMA "My Shop" TO "Shop Owner";
ALTER TABLE c_parent OWNER TO "Shop Owner";
ALTER SEQUENCE z_down OWNER TO "Shop Owner";
ALTER DOMAIN z_small OWNER TO "Shop Owner";
CREATE ROLE typist;
ALTER FUNCTION a_rows OWNER TO typist;
ALTER VIEW a_seen OWNER TO typist;

CREATE VIEW with_values AS SELECT 1 AS n UNION VALUES (2);
CREATE FUNCTION first_given(a anyelement, b anyelement DEFAULT NULL) RETURNS anyelement LANGUAGE sql AS 'SELECT coalesce(a, b)';
CREATE FUNCTION length_of(items anyarray DEFAULT ARRAY[1, 2]) RETURNS int LANGUAGE sql AS 'SELECT cardinality(items)';

-- CREATE TABLE would merge these keys.
CREATE TABLE public.twins (id int PRIMARY KEY, n int UNIQUE);
CREATE UNIQUE INDEX ASYNC same_id ON public.twins (id);
ALTER TABLE public.twins ADD CONSTRAINT same_id UNIQUE USING INDEX same_id;
CREATE UNIQUE INDEX ASYNC same_n ON public.twins (n);
ALTER TABLE public.twins ADD CONSTRAINT same_n UNIQUE USING INDEX same_n;
COMMENT ON CONSTRAINT twins_n_key ON public.twins IS 'the second by its name';
