"""Keeps Alembic's autogenerate away from stores, whose tables it would otherwise drop."""

from __future__ import annotations

import re
from typing import Any, Callable

__all__ = ["ignore_stores"]

USING_TTLSTORE = re.compile(r"""\bUSING\s*["'`\[]?ttlstore\b""", re.IGNORECASE)


def ignore_stores(connection: Any) -> Callable[..., bool]:
    """Return an `include_object` for `context.configure`, given its SQLAlchemy connection."""

    # The catalogue is read only while Alembic compares. A query before that would begin a
    # transaction, and Alembic would then leave the commit of its migrations to the caller.
    def include_object(
        item: Any, name: str | None, kind: str, reflected: bool, compare_to: Any
    ) -> bool:
        return kind != "table" or item.name.lower() not in _store_tables(connection, item.schema)

    return include_object


def _store_tables(connection: Any, schema: str | None) -> set[str]:
    quoted = connection.dialect.identifier_preparer.quote_identifier(schema or "main")
    virtual_tables = connection.exec_driver_sql(
        f"SELECT name, sql FROM {quoted}.sqlite_master WHERE type = 'table' AND rootpage = 0"
    )
    stores = {name.lower() for name, sql in virtual_tables if USING_TTLSTORE.search(sql)}
    return stores | {f"{store}_data" for store in stores} | {"ttlstore_data"}
