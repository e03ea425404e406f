// usage: host.cjs better-sqlite3|node:sqlite STATEMENT...  Prints rows as the sqlite3 shell does.

const ttlstore = require("sqlite-ttlstore");

const [name, ...statements] = process.argv.slice(2);
const driver = require(name);
const Database = driver.DatabaseSync ?? driver;
const db = new Database(":memory:", { allowExtension: true });
ttlstore.load(db);

for (const sql of statements) {
  const statement = db.prepare(sql);
  if (statement.reader === false) statement.run();
  else for (const row of statement.all()) console.log(Object.values(row).join("|"));
}
db.close();
