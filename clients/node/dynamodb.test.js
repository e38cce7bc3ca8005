// Tests of the AWS SDK for JavaScript against the endpoint that DYNAMODB_URL names.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { ConditionalCheckFailedException, DynamoDB, paginateQuery, waitUntilTableExists } from "@aws-sdk/client-dynamodb";

assert.ok(process.env.DYNAMODB_URL, "DYNAMODB_URL is not set");
const client = new DynamoDB({
  endpoint: process.env.DYNAMODB_URL,
  region: "eu-west-1",
  credentials: { accessKeyId: "any", secretAccessKey: "any" },
  maxAttempts: 1,
});
after(() => client.destroy());

const TableName = "Thread";
const IndexName = "LastPostIndex";
const keys = (sort) => [{ AttributeName: "ForumName", KeyType: "HASH" }, { AttributeName: sort, KeyType: "RANGE" }];
const thread = (forum, subject, day) => ({
  ForumName: { S: forum },
  Subject: { S: subject },
  LastPostDateTime: { S: `${day}T00:00:00.000Z` },
  Replies: { N: "12" },
  Tags: { SS: [subject] },
});

before(async () => {
  await client.createTable({
    TableName,
    AttributeDefinitions: ["ForumName", "Subject", "LastPostDateTime"].map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
    KeySchema: keys("Subject"),
    LocalSecondaryIndexes: [
      { IndexName, KeySchema: keys("LastPostDateTime"), Projection: { ProjectionType: "INCLUDE", NonKeyAttributes: ["Replies"] } },
    ],
    ProvisionedThroughput: { ReadCapacityUnits: 5, WriteCapacityUnits: 5 },
  });
  await waitUntilTableExists({ client, maxWaitTime: 60 }, { TableName });
  for (const Item of [
    thread("EC2", "aaa", "2015-10-01"),
    thread("EC2", "bbb", "2015-09-01"),
    thread("EC2", "ccc", "2015-01-01"),
    thread("S3", "aaa", "2015-09-09"),
    thread("S3", "bbb", "2015-11-11"),
  ]) {
    await client.putItem({ TableName, Item });
  }
});

test("a query of the index fetches Tags, and pays for it", async () => {
  const { Items, ConsumedCapacity } = await client.query({
    TableName,
    IndexName,
    ConsistentRead: false,
    ProjectionExpression: "Subject, LastPostDateTime, Replies, Tags",
    KeyConditionExpression: "ForumName = :v_forum and LastPostDateTime between :v_start and :v_end",
    ExpressionAttributeValues: {
      ":v_forum": { S: "EC2" },
      ":v_start": { S: "2015-08-31T00:00:00.000Z" },
      ":v_end": { S: "2015-11-31T00:00:00.000Z" },
    },
    ReturnConsumedCapacity: "INDEXES",
  });
  const want = [thread("EC2", "bbb", "2015-09-01"), thread("EC2", "aaa", "2015-10-01")];
  assert.deepEqual(Items, want.map(({ ForumName, ...rest }) => rest));
  assert.deepEqual(ConsumedCapacity, {
    TableName,
    CapacityUnits: 1.5,
    Table: { CapacityUnits: 1 },
    LocalSecondaryIndexes: { LastPostIndex: { CapacityUnits: 0.5 } },
  });
});

test("a paginator lists a forum newest first, from the index alone", async () => {
  const listed = [];
  const query = {
    TableName,
    IndexName,
    KeyConditionExpression: "ForumName = :forum",
    ExpressionAttributeValues: { ":forum": { S: "S3" } },
    ScanIndexForward: false,
  };
  for await (const page of paginateQuery({ client, pageSize: 1 }, query)) {
    listed.push(...page.Items);
  }
  const want = [thread("S3", "bbb", "2015-11-11"), thread("S3", "aaa", "2015-09-09")];
  assert.deepEqual(listed, want.map(({ Tags, ...rest }) => rest));
});

test("errors have their types", async () => {
  const Item = thread("S3", "aaa", "2015-09-09");
  await assert.rejects(client.putItem({ TableName, Item, ConditionExpression: "attribute_not_exists(Subject)" }), ConditionalCheckFailedException);
  await assert.rejects(client.putItem({ TableName, Item: { ...Item, LastPostDateTime: { N: "1" } } }), {
    name: "ValidationException",
    message: /Type mismatch for Index Key LastPostDateTime/,
  });
  await assert.rejects(
    client.transactWriteItems({ TransactItems: [{ Put: { TableName, Item, ConditionExpression: "attribute_not_exists(Subject)" } }] }),
    { message: /^Transaction cancelled/, CancellationReasons: [{ Code: "ConditionalCheckFailed", Message: "The conditional request failed" }] },
  );
});
