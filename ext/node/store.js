// What the Keyv and session stores share: a wall-clock store in a file or an open database.
"use strict";

const { chmodSync, existsSync, statSync } = require("node:fs");
const { dirname, resolve } = require("node:path");
const { inspect } = require("node:util");
const { load } = require("./index");

/** @typedef {import("./index").Connection} Connection */
/** @typedef {string | number | Uint8Array | null} Value */
/** @typedef {{ ttl?: number | string, expires?: number }} Lifetime In seconds. */
/**
 * @typedef {object} Statement
 * @property {(...values: Value[]) => Record<string, any>[]} all
 * @property {(...values: Value[]) => unknown} run
 */

const BUSY_TIMEOUT_MS = 30_000;

/**
 * Two copies of SQLite in one process undo each other's file locks, so the driver that the
 * application installed comes before the one in Node.js.
 * @param {string} path
 * @returns {Connection}
 */
function openWithDriver(path) {
  if (isInstalled("better-sqlite3")) return new (require("better-sqlite3"))(path);
  if (!isInstalled("node:sqlite")) {
    throw new Error("ttlstore: install better-sqlite3, or use a Node.js that has node:sqlite");
  }
  return new (require("node:sqlite").DatabaseSync)(path, { allowExtension: true });
}

/** @param {string} name */
function isInstalled(name) {
  try {
    return Boolean(require.resolve(name));
  } catch {
    return false;
  }
}

/** @param {string} location */
function openFile(location) {
  if (location === ":memory:") return openWithDriver(location);
  if (location === "" || /^file:|:\/\//.test(location)) {
    throw new TypeError(`ttlstore: give the path of a file, not ${inspect(location)}`);
  }
  const path = resolve(location);
  if (!existsSync(dirname(path))) throw new Error(`ttlstore: the folder of ${path} does not exist`);
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing?.isDirectory()) throw new Error(`ttlstore: ${path} is a folder; name a file in it`);

  const db = openWithDriver(path);
  try {
    if (!existing) chmodSync(path, 0o600); // It may come to hold sessions.
    db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    useWal(db);
    db.exec("PRAGMA synchronous = NORMAL");
    return db;
  } catch (error) {
    db.close();
    throw new Error(`ttlstore: cannot open ${path}: ${error}`, { cause: error });
  }
}

/**
 * SQLite ignores the busy timeout when several processes switch a new file at once.
 * @param {Connection} db
 */
function useWal(db) {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
    try {
      db.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!/locked/.test(`${error}`) || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

/**
 * SQLite binds NaN as NULL, which as a ttl or a limit would mean that there is none.
 * @param {unknown} value
 * @param {string} role
 */
function checked(value, role) {
  if (typeof value === "string" || (typeof value === "number" && !Number.isNaN(value))) return value;
  throw new TypeError(`ttlstore: ${role} must be a number or text, not ${inspect(value)}`);
}

class Store {
  /** @type {Map<string, Statement>} */
  #statements = new Map();
  #db;
  #ownsDb;
  #name;

  /**
   * @param {string | Connection} source
   * @param {import("./index").StoreOptions} options
   * @param {string} defaultName
   */
  constructor(source, { name, ...options }, defaultName) {
    name ??= defaultName;
    if (typeof name !== "string" || name === "") {
      throw new TypeError(`ttlstore: name must be the store's name, not ${inspect(name)}`);
    }
    if (typeof source !== "string" && typeof source?.prepare !== "function") {
      throw new TypeError(
        "ttlstore: the first argument must be the path of a file, or a database from " +
          `better-sqlite3 or node:sqlite, not ${inspect(source, { depth: 0 })}`,
      );
    }
    this.#name = `main.${name}`;
    /** The store's table, quoted for SQL. */
    this.table = `main."${name.replaceAll('"', '""')}"`;
    this.#ownsDb = typeof source === "string";
    this.#db = typeof source === "string" ? openFile(source) : source;
    try {
      this.#create(options);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** @param {Omit<import("./index").StoreOptions, "name">} options */
  #create({ cacheSize, ...options }) {
    load(this.#db);
    this.#db.exec(`CREATE VIRTUAL TABLE IF NOT EXISTS ${this.table} USING ttlstore(clock=wall)`);
    this.get(""); // Fails if the name is an ordinary table's, or the clock is manual.
    if (cacheSize !== undefined) {
      this.prepare("SELECT ttl_cache_size(?)").all(checked(cacheSize, "cacheSize"));
    }
    for (const [option, value] of Object.entries(options)) {
      if (value === undefined) continue;
      if (option === "clock") throw new TypeError("ttlstore: this store is on the wall clock");
      const sqlName = option.replace(/(?<=[a-z])(?=[A-Z])/g, "_");
      this.#call("ttl_config(?, ?, ?)", sqlName, checked(value ?? "none", option));
    }
  }

  /** @param {string} sql */
  prepare(sql) {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = /** @type {Statement} */ (this.#db.prepare(sql));
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  /**
   * Calls a function whose last argument is the store. `all` steps to the end, so that a failed
   * commit is reported.
   * @param {string} call
   * @param {Value[]} values
   */
  #call(call, ...values) {
    return this.prepare(`SELECT ${call} AS result`).all(...values, this.#name)[0].result;
  }

  /** @param {string} key */
  get(key) {
    return this.#call("ttl_get(?, 'now', ?)", key) ?? undefined;
  }

  /**
   * @param {string} key
   * @param {Value} value
   * @param {Lifetime} lifetime
   */
  set(key, value, { ttl, expires }) {
    const sql = `REPLACE INTO ${this.table}(key, value, ttl, expires) VALUES (?, ?, ?, ?)`;
    try {
      this.prepare(sql).run(key, value, ttl ?? null, expires ?? null);
    } catch (error) {
      // A value that is too large to keep must not leave the old one being served.
      if (/cannot fit|too big|too large/.test(`${error}`)) this.delete(key);
      throw error;
    }
  }

  /** @param {string} key */
  delete(key) {
    return Boolean(this.#call("ttl_delete(?, 'now', ?)", key));
  }

  count() {
    return Number(this.#call("ttl_count('now', ?)"));
  }

  clear() {
    this.#call("ttl_reset(?)");
  }

  /** Closes the file, but not a database that the application opened. */
  close() {
    if (this.#ownsDb) this.#db.close();
    this.#ownsDb = false;
  }
}

module.exports = { Store, checked };
