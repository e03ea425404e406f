// Keyv supplies the batch methods and `has` from the few here. Keyv 5 hands its namespace to the
// adapter. Keyv 6 keeps it from an adapter of this shape, and starts each key with it instead.
"use strict";

const { EventEmitter } = require("node:events");
const { inspect } = require("node:util");
const { Store } = require("./store");

/** @typedef {import("./keyv").KeyvTtlStore} Declared */

// The iterator reads in pages, since an open statement would block the writes in its loop.
const PAGE_ROWS = 100;

// Blobs sort after all text.
const AFTER_ALL_TEXT = new Uint8Array(1);

/**
 * Returns the bounds of the keys that start with a prefix, which is empty or ends in a colon.
 * @param {string} prefix
 * @returns {[string, string | Uint8Array]}
 */
function range(prefix) {
  return [prefix, prefix ? `${prefix.slice(0, -1)};` : AFTER_ALL_TEXT];
}

/** @implements {Declared} */
class KeyvTtlStore extends EventEmitter {
  // Keyv 5 offers an iterator only for the dialects that it knows.
  opts = { dialect: "sqlite" };
  /** @type {string | undefined} */
  namespace;
  #store;

  /**
   * @param {string | import("./index").Connection} source
   * @param {import("./index").StoreOptions} options
   */
  constructor(source, options = {}) {
    super();
    this.#store = new Store(source, options, "keyv");
  }

  // Encoded, so that clearing the namespace "a" spares the namespace "a:b".
  get #prefix() {
    return this.namespace ? `${encodeURIComponent(this.namespace)}:` : "";
  }

  /** @type {Declared["get"]} */
  async get(key) {
    return this.#store.get(this.#prefix + key);
  }

  /** @type {Declared["set"]} */
  async set(key, value, ttl) {
    if (typeof value !== "string" && !(value instanceof Uint8Array)) {
      throw new TypeError("ttlstore: a value must be text or bytes; leave Keyv's serializer on");
    }
    const ms = ttl ?? 0;
    if (typeof ms !== "number" || Number.isNaN(ms)) {
      throw new TypeError(`ttlstore: ttl must be a number of milliseconds, not ${inspect(ttl)}`);
    }
    const lifetime = ms === 0 || ms === Infinity ? {} : { ttl: Math.ceil(ms) / 1000 };
    if (ms < 0) this.#store.delete(this.#prefix + key);
    else this.#store.set(this.#prefix + key, value, lifetime);
    return true;
  }

  /** @type {Declared["delete"]} */
  async delete(key) {
    return this.#store.delete(this.#prefix + key);
  }

  async clear() {
    const sql = `DELETE FROM ${this.#store.table} WHERE key >= ? AND key < ?`;
    this.#store.prepare(sql).run(...range(this.#prefix));
  }

  /** @type {Declared["iterator"]} */
  async *iterator(namespace) {
    const prefix = this.#prefix;
    const page = this.#store.prepare(
      `SELECT key, value FROM ${this.#store.table} WHERE key >= ? AND key < ?
       ORDER BY key LIMIT ${PAGE_ROWS}`,
    );
    let [from, to] = range(prefix || (namespace ? `${namespace}:` : ""));
    for (let rows; (rows = page.all(from, to)).length > 0; ) {
      for (const { key, value } of rows) yield [key.slice(prefix.length), value];
      from = `${rows[rows.length - 1].key}\0`;
    }
  }

  async disconnect() {
    this.#store.close();
  }
}

module.exports = { KeyvTtlStore };
