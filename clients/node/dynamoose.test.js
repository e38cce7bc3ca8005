// Tests of dynamoose against the endpoint that DYNAMODB_URL names.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import dynamoose from "dynamoose";

assert.ok(process.env.DYNAMODB_URL, "DYNAMODB_URL is not set");
const client = new dynamoose.aws.ddb.DynamoDB({
  endpoint: process.env.DYNAMODB_URL,
  region: "eu-west-1",
  credentials: { accessKeyId: "any", secretAccessKey: "any" },
  maxAttempts: 1,
});
dynamoose.aws.ddb.set(client);
after(() => client.destroy());

// deploy starts one release of an application, which brings the table into line with its schema.
async function deploy(release, owner) {
  const model = dynamoose.model(`Task${release}`, { id: String, owner });
  const table = new dynamoose.Table("Tasks", [model], {
    initialize: false,
    update: true,
    throughput: "ON_DEMAND",
    expires: { ttl: 3_600_000, attribute: "expiresAt" },
    tags: { release },
    waitForActive: { enabled: true, check: { timeout: 60_000, frequency: 20 } },
  });
  await table.initialize();
  return model;
}

test("makes a table, and adds an index to it online", async () => {
  const first = await deploy("1", String);
  await first.batchPut([{ id: "a", owner: "ops" }, { id: "b", owner: "web" }, { id: "c" }]);

  const second = await deploy("2", { type: String, index: { name: "ByOwner", type: "global" } });
  const found = await second.query("owner").eq("ops").using("ByOwner").exec();
  assert.deepEqual(found.map((task) => task.id), ["a"]);

  const { Table } = await client.describeTable({ TableName: "Tasks" });
  assert.equal(Table.GlobalSecondaryIndexes[0].ItemCount, 2);
  const { Tags } = await client.listTagsOfResource({ ResourceArn: Table.TableArn });
  assert.deepEqual(Tags, [{ Key: "release", Value: "2" }]);
  const { TimeToLiveDescription } = await client.describeTimeToLive({ TableName: "Tasks" });
  assert.deepEqual(TimeToLiveDescription, { TimeToLiveStatus: "ENABLED", AttributeName: "expiresAt" });
});
