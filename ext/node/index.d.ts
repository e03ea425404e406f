/** A better-sqlite3 Database, or a node:sqlite DatabaseSync opened with `allowExtension`. */
export interface Database {
  loadExtension(path: string): unknown;
}

/** The path of the library, for a driver that loads extensions in its own way. */
export function getLoadablePath(): string;

/** Loads ttlstore into a connection. */
export function load(db: Database): void;
