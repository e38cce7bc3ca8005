import { drizzle } from "drizzle-orm/postgres-js";
import { expect } from "vitest";
import { test } from "./fixture.js";
import { members } from "./schema.js";

test("a mail is taken once", async ({ sql }) => {
  const db = drizzle(sql);
  const join = () => db.insert(members).values({ mail: "a@example.com" }).onConflictDoNothing({ target: members.mail });
  await join();
  await join();
  expect(await db.select().from(members)).toMatchObject([{ mail: "a@example.com" }]);
});
