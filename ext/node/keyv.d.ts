import { EventEmitter } from "node:events";
import type { Connection, StoreOptions } from "./index";

/** A storage adapter for Keyv 5 and 6. Its store is named "keyv" unless the options name another. */
export class KeyvTtlStore extends EventEmitter {
  /** `source` is the path of a file, or an open database whose transactions the store joins. */
  constructor(source: string | Connection, options?: StoreOptions);
  opts: { dialect: string };
  namespace?: string | undefined;
  get(key: string): Promise<any>;
  /** `ttl` is in milliseconds. */
  set(key: string, value: unknown, ttl?: number): Promise<boolean>;
  delete(key: string): Promise<boolean>;
  clear(): Promise<void>;
  iterator(namespace?: string): AsyncGenerator<[string, any], void>;
  /** Closes the file. A database that was given stays open. */
  disconnect(): Promise<void>;
}
