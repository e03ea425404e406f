"""usage: host.py sqlite3|sqlalchemy STATEMENT...  Prints rows as the sqlite3 shell does."""

import sqlite3
import sys

import sqlite_ttlstore


def with_sqlite3():
    conn = sqlite3.connect(":memory:", isolation_level=None)
    sqlite_ttlstore.load(conn)
    return conn.execute


def with_sqlalchemy():
    from sqlalchemy import create_engine, event

    engine = create_engine("sqlite://", isolation_level="AUTOCOMMIT")
    event.listen(engine, "connect", lambda conn, _: sqlite_ttlstore.load(conn))
    conn = engine.connect()

    def execute(statement):
        result = conn.exec_driver_sql(statement)
        return result if result.returns_rows else []

    return execute


execute = {"sqlite3": with_sqlite3, "sqlalchemy": with_sqlalchemy}[sys.argv[1]]()
for statement in sys.argv[2:]:
    for row in execute(statement):
        print("|".join("" if value is None else str(value) for value in row))
