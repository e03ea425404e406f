import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import session from "express-session";
import { TtlSessionStore } from "sqlite-ttlstore/session";
import { expect, onTestFinished, test } from "vitest";
import { START_MS, newPath, open, setClock } from "./support.mjs";

/** Returns a function that requests a path, with the cookie of the first response. */
async function serve(store, browser = {}) {
  const options = { store, secret: "only for tests", resave: false, saveUninitialized: false };
  const middleware = session({ ...options, cookie: { maxAge: 60_000 } });
  const server = createServer((request, response) =>
    middleware(request, response, (error) => {
      if (error) return response.end(`${error}`);
      if (request.url === "/leave") return request.session.destroy(() => response.end());
      if (request.url === "/visit") request.session.visits = (request.session.visits ?? 0) + 1;
      response.end(`${request.session.visits}`);
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return async (path) => {
    const url = `http://127.0.0.1:${server.address().port}${path}`;
    const response = await fetch(url, { headers: browser });
    browser.cookie ??= response.headers.get("set-cookie").split(";")[0];
    return response.text();
  };
}

/** Returns a store on a clock that stands at the start, with methods that give promises. */
function newStore(options) {
  const db = open();
  setClock(db, 0);
  const store = new TtlSessionStore(db, options);
  return [db, (method, ...values) => promisify(store[method]).apply(store, values)];
}

const expiringAt = (ms) => ({ cookie: { expires: new Date(START_MS + ms) } });

test("two servers share a session until it is destroyed", async () => {
  const [path, browser] = [newPath(), {}];
  const first = await serve(new TtlSessionStore(path), browser);
  const second = await serve(new TtlSessionStore(path), browser);
  expect([await first("/visit"), await second("/visit"), await first("/")]).toEqual(["1", "2", "2"]);
  await second("/leave");
  expect(await first("/")).toBe("undefined");
});

test("a session ends with its cookie, or after the ttl if that has no expiry", async () => {
  const [db, call] = newStore({ ttl: "10s" });
  await call("set", "dated", expiringAt(5000));
  await call("set", "undated", { cookie: { expires: null }, user: 7 });
  await call("set", "past", expiringAt(-1));
  for (const [ms, live] of [[4999, 2], [5000, 1], [9999, 1], [10_000, 0]]) {
    setClock(db, ms);
    expect([await call("length"), (await call("all")).length]).toEqual([live, live]);
  }
  expect(await call("get", "undated")).toBeNull();
});

test("touch moves the deadline, but writes no data and revives nothing", async () => {
  const [db, call] = newStore();
  await call("set", "id", { ...expiringAt(5000), user: "it's é" });
  await call("touch", "id", { ...expiringAt(9000), user: "outdated" });
  await call("touch", "ended", expiringAt(9000));
  setClock(db, 8999);
  const cookie = { expires: new Date(START_MS + 9000).toISOString() };
  expect(await call("all")).toEqual([{ cookie, user: "it's é" }]);
  await call("touch", "id", { cookie: {} });
  setClock(db, 8998 + 86_400_000);
  expect(await call("length")).toBe(1);
  await call("clear");
  expect(await call("length")).toBe(0);
});

test("bad input reaches the callback, and the session stays", async () => {
  const [, call] = newStore();
  await call("set", "id", { user: 7 });
  await expect(call("set", "id", expiringAt(NaN))).rejects.toThrow(/^ttlstore: .*not a date/);
  await expect(call("touch", "id", expiringAt(NaN))).rejects.toThrow(/^ttlstore: .*not a date/);
  await expect(call("set", "id", { user: 7n })).rejects.toThrow(/BigInt/);
  expect(await call("get", "id")).toEqual({ user: 7 });
  expect(() => newStore({ ttl: NaN })).toThrow(/^ttlstore: ttl must be/);
});
