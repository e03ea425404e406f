/** A better-sqlite3 Database, or a node:sqlite DatabaseSync opened with `allowExtension`. */
export interface Database {
  loadExtension(path: string): unknown;
}

/** The path of the library, for a driver that loads extensions in its own way. */
export function getLoadablePath(): string;

/** Loads ttlstore into a connection. */
export function load(db: Database): void;

/** What the Keyv and session stores use of a better-sqlite3 Database or a DatabaseSync. */
export interface Connection extends Database {
  exec(sql: string): unknown;
  prepare(sql: string): unknown;
  close(): unknown;
}

/** The store that holds the keys, and its options. Those that are left out stay as they are. */
export interface StoreOptions {
  /** The store's name in the database. */
  name?: string;
  /** The most keys to keep; null for no limit. */
  maxKeys?: number | null;
  /** The most bytes of keys and values to keep, as a number or such as "64MB"; null for no limit. */
  maxBytes?: number | string | null;
  /** The ttl of a key that is set without one, such as "1h". */
  defaultTtl?: string | null;
  /** How much of the past SQL can read, such as "7d". */
  history?: string | null;
  /** How far deadlines are brought forward, such as "10%". */
  jitter?: string;
  /** The most memory that the connection keeps for its stores, such as "256MB". */
  cacheSize?: number | string;
}
