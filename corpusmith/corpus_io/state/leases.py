"""What the nodes of an earlier run have left, which any writer must respect."""

from corpusmith.core.records import Series
from corpusmith.corpus_io.database.base import Database
from corpusmith.corpus_io.files.writer import FileNumber


async def leased_files(database: Database, condition: str = "1 = 1") -> set[FileNumber]:
    rows = await database.run(f"SELECT Series, Number FROM FileLease WHERE {condition}")
    return {(Series(series), number) for series, number in rows}


async def last_loss(database: Database) -> float:
    """A node that ended cleanly has given up the rest of its lease, and said when each of its hosts is due."""
    [(moment,)] = await database.run("SELECT COALESCE(MAX(LeasedUntil), 0) FROM CrawlNode WHERE IsEnded")
    return float(moment)


async def end_all(database: Database) -> float:
    """Ends the nodes that an earlier run has left. Returns until when they may still be fetching."""
    epochs = [epoch for (epoch,) in await database.run("SELECT Epoch FROM CrawlNode WHERE NOT IsEnded")]
    for epoch in epochs:
        await database.end_connection_of(epoch)
    await database.run_for_all("UPDATE CrawlNode SET IsEnded = 1 WHERE Epoch IN ({})", epochs)
    await database.run("DELETE FROM HostLease")
    return await last_loss(database)
