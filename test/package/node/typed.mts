// Compiled, and never run: the declarations must fit both drivers and the frameworks.

import Database from "better-sqlite3";
import session from "express-session";
import Keyv5 from "keyv";
import Keyv6 from "keyv6";
import { DatabaseSync } from "node:sqlite";
import { getLoadablePath, load } from "sqlite-ttlstore";
import { KeyvTtlStore } from "sqlite-ttlstore/keyv";
import { TtlSessionStore } from "sqlite-ttlstore/session";

for (const db of [new Database(), new DatabaseSync("")]) {
  load(db);
  new Keyv5(new KeyvTtlStore(db, { maxBytes: "64MB" }));
  new Keyv6(new KeyvTtlStore(db));
  session({ secret: "", store: new TtlSessionStore(db, { ttl: "30m" }) });
}

// @ts-expect-error A path is not a database.
load(getLoadablePath());
// @ts-expect-error There is no such option.
new KeyvTtlStore("cache.db", { maxKyes: 1 });
