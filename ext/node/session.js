"use strict";

const session = require("express-session");
const { Store, checked } = require("./store");

/** @typedef {import("./session").TtlSessionStore} Declared */

/**
 * Hands the outcome of `work` to a callback on the next tick. With no callback, an error is thrown.
 * @template Result
 * @param {((error: any, result?: Result) => void) | undefined} callback
 * @param {() => Result} work
 */
function answer(callback, work) {
  try {
    const result = work();
    if (callback) process.nextTick(callback, null, result);
  } catch (error) {
    if (!callback) throw error;
    process.nextTick(callback, error);
  }
}

/** @implements {Declared} */
class TtlSessionStore extends session.Store {
  #store;
  #ttl;

  /**
   * @param {string | import("./index").Connection} source
   * @param {import("./session").SessionOptions} options
   */
  constructor(source, { ttl = "1d", ...options } = {}) {
    super();
    this.#ttl = checked(ttl, "ttl");
    this.#store = new Store(source, options, "sessions");
  }

  /**
   * @param {session.SessionData} data
   * @returns {import("./store").Lifetime}
   */
  #lifetime({ cookie }) {
    if (!cookie?.expires) return { ttl: this.#ttl };
    const expires = new Date(cookie.expires).getTime() / 1000;
    if (Number.isNaN(expires)) throw new TypeError("ttlstore: the cookie's expiry is not a date");
    return { expires };
  }

  /** @type {Declared["get"]} */
  get(id, callback) {
    answer(callback, () => JSON.parse(this.#store.get(id) ?? "null"));
  }

  /** @type {Declared["set"]} */
  set(id, data, callback) {
    answer(callback, () => this.#store.set(id, JSON.stringify(data), this.#lifetime(data)));
  }

  /**
   * Only the cookie is written, since another request may have changed or ended the session.
   * @type {Declared["touch"]}
   */
  touch(id, data, callback) {
    answer(callback, () => {
      const [[column, value]] = Object.entries(this.#lifetime(data));
      const sql = `UPDATE ${this.#store.table}
        SET ${column} = ?, value = json_set(value, '$.cookie', json(?)) WHERE key = ?`;
      this.#store.prepare(sql).run(value, JSON.stringify(data.cookie ?? null), id);
    });
  }

  /** @type {Declared["destroy"]} */
  destroy(id, callback) {
    answer(callback, () => void this.#store.delete(id));
  }

  /** @type {Declared["all"]} */
  all(callback) {
    answer(callback, () => {
      const rows = this.#store.prepare(`SELECT value FROM ${this.#store.table}`).all();
      return rows.map((row) => JSON.parse(row.value));
    });
  }

  /** @type {Declared["length"]} */
  length(callback) {
    answer(callback, () => this.#store.count());
  }

  /** @type {Declared["clear"]} */
  clear(callback) {
    answer(callback, () => this.#store.clear());
  }

  close() {
    this.#store.close();
  }
}

module.exports = { TtlSessionStore };
