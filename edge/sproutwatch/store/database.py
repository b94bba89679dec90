"""The one database of a rig, or of a folder that `analyze` wrote."""

import json
import sqlite3
import threading
from collections.abc import Hashable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter
from sqlite_utils import Database

from sproutwatch.errors import SproutwatchError
from sproutwatch.store.schema import migrations

DATABASE_NAME = "sproutwatch.db"
# A copy holds the read lock, which keeps writers waiting, for only this many pages at a time.
_COPY_PAGES = 256
_Record = TypeVar("_Record")

sqlite3.register_converter("JSON", json.loads)


class Store:
    """An open data folder, safe to share between threads and to open from several processes.

    It keeps SQLite's rollback journal rather than a write-ahead log: commands write while the
    daemon does, and with several writers the log had a corruption race before SQLite 3.51.3.
    """

    def __init__(self, folder: Path, create: bool = False, name: str = DATABASE_NAME) -> None:
        self.folder, self.path = folder, folder / name
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        elif not self.path.is_file():
            raise SproutwatchError(f"{folder} holds no Sproutwatch data ({DATABASE_NAME})")
        self._lock = threading.RLock()
        try:
            connection = sqlite3.connect(
                self.path,
                timeout=60,
                isolation_level=None,
                check_same_thread=False,
                detect_types=sqlite3.PARSE_DECLTYPES,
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

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            cursor = self._db.conn.execute(sql, values)
            cursor.row_factory = sqlite3.Row
            return cursor.fetchall()

    def records(self, kind: type[_Record], sql: str, *values: Any) -> list[_Record]:
        """The rows as instances of `kind`, whose fields are named like the columns."""
        validate = _adapter(cast(Hashable, kind)).validate_python
        return [validate(dict(row)) for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def execute(self, sql: str, *values: Any) -> int:
        """Change the database, and return the id of the row inserted, if one was."""
        with self.transaction():
            return self._db.conn.execute(sql, values).lastrowid or 0

    def insert(self, table: str, row: Mapping[str, Any], replace: bool = False) -> int:
        """Insert a row by column name, and return its id. Lists and dicts are stored as JSON."""
        verb, marks = "REPLACE" if replace else "INSERT", ", ".join("?" * len(row))
        values = [json.dumps(v) if isinstance(v, list | tuple | dict) else v for v in row.values()]
        return self.execute(f"{verb} INTO {table} ({', '.join(row)}) VALUES ({marks})", *values)

    def copy_to(self, path: Path) -> None:
        """Make a consistent copy, even while the daemon writes. The caller syncs the file."""
        with self._lock, closing(sqlite3.connect(path)) as copy:
            copy.execute("PRAGMA synchronous = OFF")
            self._db.conn.backup(copy, pages=_COPY_PAGES)

    def damage(self) -> str | None:
        """What SQLite finds wrong with the file, if anything."""
        verdict = self.value("PRAGMA quick_check")
        return None if verdict == "ok" else verdict

    def outside_version(self) -> int:
        """A number that changes whenever another connection commits."""
        return self.value("PRAGMA data_version")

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


@cache
def _adapter(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind)
