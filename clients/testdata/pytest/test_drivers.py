"""What psycopg and asyncpg do beyond the manual's recipes, and what they are refused."""

import asyncio
import datetime
import decimal
import uuid

import asyncpg
import psycopg
import pytest

ROW = (uuid.uuid4(), decimal.Decimal("12.50"), datetime.datetime(2024, 2, 29, 12, tzinfo=datetime.UTC), b"\0\xff", "Zoë")
TABLE = "CREATE TABLE t (id uuid PRIMARY KEY, price numeric(8, 2), at timestamptz, data bytea, name text)"


def with_asyncpg(body):
    async def run():
        conn = await asyncpg.connect()
        try:
            await conn.execute(TABLE)
            await body(conn)
        finally:
            await conn.close()

    asyncio.run(run())


def test_psycopg_copies_and_pipelines(database):
    with psycopg.connect() as conn:
        conn.execute(TABLE)
        conn.commit()
        with conn.cursor().copy("COPY t FROM STDIN") as copy:
            copy.write_row(ROW)
        with conn.pipeline():
            cursors = [conn.execute("SELECT * FROM t", binary=binary, prepare=True) for binary in (False, True)]
        assert [cursor.fetchall() for cursor in cursors] == [[ROW], [ROW]]


def test_psycopg_cannot_nest_transactions(database):
    with psycopg.connect() as conn:
        conn.execute("SELECT 1")
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="SAVEPOINT"), conn.transaction():
            pass
        conn.close()


def test_asyncpg_cannot_reset_a_connection(database):
    async def body(conn):
        with pytest.raises(asyncpg.PostgresError, match="supported"):
            await conn.reset()

    with_asyncpg(body)


def test_asyncpg_copies_and_reads_in_binary(database):
    async def body(conn):
        await conn.copy_records_to_table("t", records=[ROW])
        async with conn.transaction():
            assert [tuple(row) async for row in conn.cursor("SELECT * FROM t")] == [ROW]

    with_asyncpg(body)


def test_asyncpg_is_told_the_way_round_its_probe_of_jit(database):
    async def body(conn):
        with pytest.raises(asyncpg.FeatureNotSupportedError, match=r"HINT: .*text\[\]"):
            await conn.fetch("SELECT FROM t WHERE id = ANY ($1)", [ROW[0]])

    with_asyncpg(body)


def test_asyncpg_is_told_why_a_new_column_breaks_its_statement(database):
    async def body(conn):
        await conn.fetch("SELECT * FROM t")
        await conn.execute("ALTER TABLE t ADD COLUMN more int")
        with pytest.raises(asyncpg.FeatureNotSupportedError, match="HINT: .*Name the columns"):
            await conn.fetch("SELECT * FROM t")

    with_asyncpg(body)
