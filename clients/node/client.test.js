// Tests of node-postgres against the empty database that DATABASE_URL names.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
after(() => pool.end());

before(() =>
  pool.query(`CREATE TABLE note (
    id bigint GENERATED ALWAYS AS IDENTITY (CACHE 1) PRIMARY KEY,
    title text UNIQUE, stars int, cost numeric(6,2), done boolean, at timestamptz, meta jsonb, raw bytea)`),
);

test("values come back as they were sent", async () => {
  const note = { title: "naïve 'quote'", stars: 4, cost: "1.50", done: true, at: new Date(1e12), meta: { a: [1, null] }, raw: Buffer.from([0, 255]) };
  const result = await pool.query(
    "INSERT INTO note (title, stars, cost, done, at, meta, raw) VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING *",
    Object.values(note),
  );
  assert.deepEqual([result.command, result.rowCount, result.rows], ["INSERT", 1, [{ id: "1", ...note }]]);
});

test("a named statement takes arrays", async () => {
  const query = { name: "doubled", text: "SELECT array_agg(n * 2 ORDER BY n) AS list FROM unnest($1::int[]) n" };
  assert.deepEqual((await pool.query({ ...query, values: [[3, 1]] })).rows, [{ list: [2, 6] }]);
  assert.deepEqual((await pool.query({ ...query, values: [[]] })).rows, [{ list: null }]);
});

test("an error has its fields", async () => {
  await assert.rejects(pool.query("INSERT INTO note (title) VALUES ($1), ($1)", ["twice"]), {
    code: "23505", schema: "public", table: "note", constraint: "note_title_key", detail: "Key (title)=(twice) already exists.",
  });
});

test("the later of two writers fails at COMMIT", async () => {
  const client = await pool.connect();
  try {
    await client.query("BEGIN");
    await client.query("UPDATE note SET stars = 1");
    await pool.query("UPDATE note SET stars = 2");
    await assert.rejects(client.query("COMMIT"), { code: "40001" });
  } finally {
    client.release();
  }
});

test("an index is valid once its job is waited for", async () => {
  const isValid = async () => (await pool.query("SELECT indisvalid FROM pg_index WHERE indexrelid = $1::regclass", ["by_stars"])).rows[0].indisvalid;
  const { rows: [{ job_id }] } = await pool.query("CREATE INDEX ASYNC by_stars ON note (stars)");
  assert.equal(await isValid(), false);
  assert.deepEqual((await pool.query("CALL sys.wait_for_job($1)", [job_id])).rows, [{ succeeded: true }]);
  assert.equal(await isValid(), true);
});
