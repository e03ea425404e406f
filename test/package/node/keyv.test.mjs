import { execFile } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import keyvTestSuite, { keyvIteratorTests } from "@keyv/test-suite";
import Keyv5 from "keyv";
import Keyv6 from "keyv6";
import { KeyvTtlStore } from "sqlite-ttlstore/keyv";
import * as vitest from "vitest";
import { newPath, open, select, setClock } from "./support.mjs";

const { describe, expect, test } = vitest;

describe.each([
  ["a path", newPath()],
  ["an open database", open()],
])("Keyv's own suite, on %s", (_, source) => {
  keyvTestSuite(vitest, Keyv5, () => new KeyvTtlStore(source));
  keyvIteratorTests(vitest, Keyv5, () => new KeyvTtlStore(source));
});

async function entries(keyv) {
  const found = [];
  for await (const entry of keyv.iterator()) found.push(entry);
  return found;
}

describe.each([
  [5, Keyv5],
  [6, Keyv6],
])("Keyv %i", (_, Keyv) => {
  test("a ttl is in milliseconds, and is the store's to enforce", async () => {
    const db = open();
    const keyv = new Keyv(new KeyvTtlStore(db));
    await keyv.set("brief", { a: Buffer.from("b") }, 60_000);
    await keyv.setMany([{ key: "kept", value: null }]);
    expect(await keyv.get("brief")).toEqual({ a: Buffer.from("b") });
    expect(select(db, "SELECT max(ttl) FROM keyv")).toBeCloseTo(60, -1);
    setClock(db, 0);
    expect(await keyv.hasMany(["brief", "kept"])).toEqual([false, true]);
  });

  test("namespaces are apart, whatever their names", async () => {
    const db = open();
    const caches = ["a", "a:b", "A", "a_", "%", "ab"].map(
      (namespace) => new Keyv(new KeyvTtlStore(db), { namespace, useKeyPrefix: false }),
    );
    for (const [i, keyv] of caches.entries()) await keyv.set("k", i);
    expect(await entries(caches[0])).toEqual([["k", 0]]);
    await caches[0].clear();
    const values = await Promise.all(caches.map((keyv) => keyv.get("k")));
    expect(values).toEqual([undefined, 1, 2, 3, 4, 5]);
  });

  test("two namespaces on one adapter do not read each other's values", async () => {
    const store = new KeyvTtlStore(":memory:");
    const [a, b] = ["a", "b"].map((namespace) => new Keyv(store, { namespace }));
    await a.set("k", 1);
    await b.set("k", 2);
    expect([await a.get("k"), await b.get("k")]).toEqual([1, 2]);
  });

  test("the iterator gives each key once while its loop writes", async () => {
    const keyv = new Keyv(new KeyvTtlStore(":memory:"));
    const keys = Array.from({ length: 250 }, (_, i) => `é${i}`);
    for (const key of keys) await keyv.set(key, 1);
    const seen = [];
    for await (const [key] of keyv.iterator()) {
      seen.push(key);
      await keyv.set(key, 2);
    }
    expect(seen).toEqual(keys.sort());
    await keyv.clear();
    expect(await entries(keyv)).toEqual([]);
  });

  test("a value too large is an error, and the old one is not served", async () => {
    const keyv = new Keyv(new KeyvTtlStore(":memory:", { maxBytes: "1KB" }));
    const errors = [];
    keyv.on("error", (error) => errors.push(error.message));
    await keyv.set("k", "old");
    expect(await keyv.set("k", "x".repeat(2000))).toBe(false);
    expect([await keyv.get("k"), errors]).toEqual([undefined, [expect.stringMatching(/fit/)]]);
  });
});

test("an odd ttl has its plain meaning, or is refused with nothing lost", async () => {
  const db = open();
  setClock(db, 0);
  const store = new KeyvTtlStore(db);
  for (const [ttl, seconds] of [[0, null], [Infinity, null], [0.2, 0.001], [1500, 1.5]]) {
    await store.set("k", "old", ttl);
    expect(select(db, "SELECT ttl FROM keyv")).toBe(seconds);
  }
  for (const ttl of [NaN, "1000", new Date()]) {
    await expect(store.set("k", "new", ttl)).rejects.toThrow(/^ttlstore: ttl must be a number/);
  }
  await expect(store.set("k", { a: 1 })).rejects.toThrow(/^ttlstore: a value must be/);
  expect(await store.get("k")).toBe("old");
  await store.set("k", "new", -1);
  expect(await store.get("k")).toBeUndefined();
});

test("an open database keeps its pragmas and transactions, and stays open", async () => {
  const db = open(newPath());
  const pragmas = () =>
    ["journal_mode", "synchronous", "busy_timeout"].map((name) => select(db, `PRAGMA ${name}`));
  const before = pragmas();
  const store = new KeyvTtlStore(db, { name: 'my "cache".x' });
  db.exec("BEGIN IMMEDIATE");
  await store.set("k", "v");
  db.exec("ROLLBACK");
  await store.disconnect();
  expect([await store.get("k"), pragmas()]).toEqual([undefined, before]);
});

test("processes create one private file together", async () => {
  const path = newPath();
  const script = `const { KeyvTtlStore } = require("sqlite-ttlstore/keyv");
    const store = new KeyvTtlStore(process.argv[1], { maxKeys: 1000 });
    for (let i = 0; i < 50; i++) store.set(process.pid + " " + i, "v");`;
  const run = () => promisify(execFile)(process.execPath, ["-e", script, path]);
  await Promise.all([run(), run(), run(), run()]);
  expect(await entries(new KeyvTtlStore(path))).toHaveLength(200);
  expect([path, `${path}-wal`].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("options apply to a store that exists", async () => {
  const db = open();
  new KeyvTtlStore(db, { maxKeys: 1 });
  new KeyvTtlStore(db, { maxKeys: null, max_bytes: "1KB", jitter: undefined });
  const options = JSON.parse(select(db, "SELECT ttl_stats('keyv')")).options;
  expect(options).toMatchObject({ max_keys: null, max_bytes: 1024, history: "none" });
});

test("defaultTtl and cacheSize reach the store", async () => {
  const db = open();
  await new KeyvTtlStore(db, { defaultTtl: "1m", cacheSize: "8MB" }).set("k", "v");
  expect(select(db, "SELECT ttl FROM keyv")).toBe(60);
  expect(select(db, "SELECT ttl_cache_size()")).toBe(8 << 20);
});

test("a bad place or option is explained", () => {
  const notes = newPath();
  writeFileSync(notes, "not a database ".repeat(20));
  for (const [source, options, message] of [
    [undefined, {}, "first argument"],
    [{ path: "a.db" }, {}, "first argument"],
    ["sqlite://a.db", {}, "path of a file"],
    [".", {}, "is a folder"],
    ["absent/a.db", {}, "does not exist"],
    [notes, {}, "not a database"],
    [":memory:", { name: "" }, "name must be"],
    [":memory:", { maxKeys: NaN }, "maxKeys must be"],
    [":memory:", { maxBytes: "lots" }, "max_bytes must be"],
    [":memory:", { maxKyes: 1 }, "unknown option"],
    [":memory:", { clock: "manual" }, "wall clock"],
  ]) {
    expect(() => new KeyvTtlStore(source, options)).toThrow(new RegExp(`^ttlstore: .*${message}`));
  }
  expect(readFileSync(notes, "utf8")).toBe("not a database ".repeat(20));
});
