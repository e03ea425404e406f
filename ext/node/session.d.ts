import { SessionData, Store } from "express-session";
import type { Connection, StoreOptions } from "./index";

export interface SessionOptions extends Omit<StoreOptions, "defaultTtl"> {
  /** How long an idle session lasts if its cookie has no expiry: seconds, or such as "30m". */
  ttl?: number | string;
}

type Callback<Result = void> = (error: any, result?: Result) => void;

/** A store for express-session. Its store is named "sessions" unless the options name another. */
export class TtlSessionStore extends Store {
  /** `source` is the path of a file, or an open database whose transactions the store joins. */
  constructor(source: string | Connection, options?: SessionOptions);
  get(id: string, callback: Callback<SessionData | null>): void;
  set(id: string, session: SessionData, callback?: Callback): void;
  touch(id: string, session: SessionData, callback?: Callback): void;
  destroy(id: string, callback?: Callback): void;
  all(callback: Callback<SessionData[]>): void;
  length(callback: Callback<number>): void;
  clear(callback?: Callback): void;
  /** Closes the file. A database that was given stays open. */
  close(): void;
}
