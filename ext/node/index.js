"use strict";

const { join } = require("node:path");

/** @type {typeof import("./index").getLoadablePath} */
function getLoadablePath() {
  return join(__dirname, process.platform === "darwin" ? "ttlstore.dylib" : "ttlstore.so");
}

/** @type {typeof import("./index").load} */
function load(db) {
  if (typeof db?.loadExtension !== "function") {
    throw new TypeError("ttlstore: load() takes a database from better-sqlite3 or node:sqlite");
  }
  db.loadExtension(getLoadablePath());
}

module.exports = { getLoadablePath, load };
