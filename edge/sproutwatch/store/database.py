"""The one database of a rig, or of a folder that `analyze` wrote."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from sproutwatch.errors import SproutwatchError
from sproutwatch.store.schema import migrations

DATABASE_NAME = "sproutwatch.db"


class Store:
    """Safe to share between threads, and to open from several processes.

    It keeps SQLite's rollback journal rather than a write-ahead log: commands write while the
    daemon does, and with several writers the log had a corruption race before SQLite 3.51.3.
    """

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder, self.path = folder, folder / DATABASE_NAME
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        elif not self.path.is_file():
            raise SproutwatchError(f"{folder} holds no Sproutwatch data ({DATABASE_NAME})")
        self._lock = threading.RLock()
        try:
            connection = sqlite3.connect(
                self.path, 60, isolation_level=None, check_same_thread=False
            )
            self._db = Database(connection)
            # EXTRA also syncs the folder, without which a power cut can undo the last commit.
            self._db.execute("PRAGMA synchronous = EXTRA")
            self._migrate()
        except sqlite3.DatabaseError as error:
            raise SproutwatchError(f"{self.path} cannot be opened: {error}") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner transaction is part of the outer one."""
        with self._lock:
            connection = self._db.conn
            if connection.in_transaction:
                yield
                return
            # Taking the write lock first makes a second writer wait instead of fail.
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                connection.execute("COMMIT")
            except BaseException:
                connection.rollback()
                raise

    def rows(self, sql: str, *values: Any) -> list[tuple]:
        with self._lock:
            return self._db.conn.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def execute(self, sql: str, *values: Any) -> int:
        """Change the database, and return the id of the row inserted, if one was."""
        with self.transaction():
            return self._db.conn.execute(sql, values).lastrowid or 0

    def insert(self, table: str, rows: Sequence[Sequence[Any]], replace: bool = False) -> None:
        """Insert whole rows, with their values in the order of the table's columns."""
        if rows:
            verb, marks = "REPLACE" if replace else "INSERT", ",".join("?" * len(rows[0]))
            with self.transaction():
                self._db.conn.executemany(f"{verb} INTO {table} VALUES ({marks})", rows)

    def setting(self, key: str, default: Any = None) -> Any:
        text = self.value("SELECT value FROM settings WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def set_setting(self, key: str, value: Any) -> None:
        self.insert("settings", [(key, json.dumps(value))], replace=True)

    def copy_to(self, path: Path) -> None:
        """A consistent copy, even while the daemon writes."""
        with self._lock:
            self._db.conn.execute("VACUUM INTO ?", [str(path)])

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _migrate(self) -> None:
        if migrations.pending(self._db):
            with self.transaction():
                migrations.apply(self._db)
        known = {migration.name for migration in migrations.pending(Database(memory=True))}
        if any(applied.name not in known for applied in migrations.applied(self._db)):
            raise SproutwatchError(
                f"{self.path} was written by a newer Sproutwatch; upgrade this one"
            )
