"""Brings an older database up to schema.sql.

MySQL commits each change of a table by itself, so every step here can be run again, and the version moves last.
Until then the database is a valid one of its old version, whenever the process is killed.
"""

from corpusmith.corpus_io.database.base import SCHEMA_VERSION, Database, columns_of, schema
from corpusmith.corpus_io.state import removal

# What each version needs beyond its new tables and columns. These run in the transaction that sets the version.
_DATA_CHANGES = {3: removal.finish_removals_of_schema_2}


async def schema_version(database: Database) -> int:
    [(version,)] = await database.run("SELECT SchemaVersion FROM CrawlSession")
    return int(version)


async def migrate(database: Database) -> None:
    """The caller is the database's only writer."""
    if (version := await schema_version(database)) == SCHEMA_VERSION:
        return
    for table, create_table in schema().items():
        present = await database.columns(table)
        for column, definition in columns_of(create_table).items():
            if present and column not in present:
                await database.run(f"ALTER TABLE {table} ADD COLUMN {column} {definition}")
    await database.create_tables()
    await database.begin(writing=True)
    for later in range(version + 1, SCHEMA_VERSION + 1):
        if change := _DATA_CHANGES.get(later):
            await change(database)
    await database.run("UPDATE CrawlSession SET SchemaVersion = ?", [SCHEMA_VERSION])
    await database.run("COMMIT")
