import { sql } from "drizzle-orm";
import { check, pgTable, text, uuid } from "drizzle-orm/pg-core";

export const members = pgTable(
  "members",
  { id: uuid().primaryKey().defaultRandom(), mail: text().notNull().unique(), sponsor: uuid().references(() => members.id) },
  (table) => [check("has_domain", sql`${table.mail} LIKE '%@%'`)],
);
