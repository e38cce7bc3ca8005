// Tests of AWS's connector for node-postgres, which connecting_test.go aims at a
// server under --auth token. The region, credentials and CA are in the environment.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { AuroraDSQLClient, AuroraDSQLPool } from "@aws/aurora-dsql-node-postgres-connector";

const endpoint = { host: "127.0.0.1", port: 5432 };
const admin = new AuroraDSQLPool(endpoint);
after(() => admin.end());

async function whoAmI(options) {
  const client = new AuroraDSQLClient({ ...endpoint, ...options });
  try {
    await client.connect();
    return (await client.query("SELECT current_user")).rows[0].current_user;
  } finally {
    await client.end();
  }
}

test("a role can connect while it has an IAM mapping", async () => {
  const denied = { code: "28000", message: "unable to accept connection, access denied" };
  await admin.query("CREATE ROLE app WITH LOGIN");
  await assert.rejects(whoAmI({ user: "app" }), denied);
  await admin.query("AWS IAM GRANT app TO 'arn:aws:iam::111122223333:role/app'");
  assert.equal(await whoAmI({ user: "app" }), "app");
  await admin.query("AWS IAM REVOKE app FROM 'arn:aws:iam::111122223333:role/app'");
  await assert.rejects(whoAmI({ user: "app" }), denied);
});

test("TLS is mandatory", () => assert.rejects(whoAmI({ ssl: false }), { code: "08P01" }));

test("a token may last a week", async () => assert.equal(await whoAmI({ tokenDurationSecs: 604800 }), "admin"));

test("the connector retries a transaction that conflicts", async () => {
  await admin.query("CREATE TABLE counter (id int PRIMARY KEY, n int)");
  await admin.query("INSERT INTO counter VALUES (1, 0)");
  let attempts = 0;
  await admin.transaction(async (client) => {
    await client.query("UPDATE counter SET n = n + 1");
    if (++attempts === 1) await admin.query("UPDATE counter SET n = n + 10");
  });
  assert.deepEqual([attempts, (await admin.query("SELECT n FROM counter")).rows], [2, [{ n: 11 }]]);
});
