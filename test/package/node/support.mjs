// What the Node.js tests share. DRIVER names the only driver that their project has.

import { mkdtempSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { load } from "sqlite-ttlstore";

const driver = createRequire(import.meta.url)(process.env.DRIVER);

export const START_MS = 1_900_000_000_000;

export function newPath() {
  return join(mkdtempSync("test-"), "test.db");
}

export function open(path = ":memory:") {
  return new (driver.DatabaseSync ?? driver)(path, { allowExtension: true });
}

export function select(db, sql) {
  return Object.values(db.prepare(sql).all()[0])[0];
}

export function setClock(db, msAfterStart) {
  load(db);
  select(db, `SELECT ttl_test_clock(${(START_MS + msAfterStart) / 1000})`);
}
