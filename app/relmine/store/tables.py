"""The tables of the store. Times are seconds since the epoch, and JSON is kept as text."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

# Raise it, and migrate in `database.py`, whenever a table or the JSON in one changes its meaning.
FORMAT_VERSION = 1

metadata = MetaData()

formats = Table("relmine_format", metadata, Column("version", Integer, primary_key=True, autoincrement=False))

blobs = Table(
    "relmine_blobs",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("info", Text, nullable=False),
    # Last, so that SQLite reads the other columns without walking through it.
    Column("data", LargeBinary, nullable=False),
)

jobs = Table(
    "relmine_jobs",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("schedule", Text, index=True),
    Column("idempotency_key", Text, unique=True),
    Column("request_sha256", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double, index=True),
    Column("worker", Text),
    # A worker may write to the job only while `attempts` is what its own claim made it.
    Column("attempts", Integer, nullable=False, default=0),
    Column("interruptions", Integer, nullable=False, default=0),
    Column("cancel_requested", Boolean, nullable=False, default=False),
    Column("size", BigInteger, nullable=False),
    Column("progress", Text, nullable=False),
    Column("error", Text),
    Column("files", Text, nullable=False, default="[]"),
    Column("brief_request", Text, nullable=False),
    # These can be large. They come last, so that SQLite reads the others without walking through them.
    Column("request", Text, nullable=False),
    Column("load", Text),
    Column("changes", Text),
    Column("result", Text),
    sqlite_autoincrement=True,
)

job_files = Table(
    "relmine_job_files",
    metadata,
    Column("job", Text, ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

schedules = Table(
    "relmine_schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("paused", Boolean, nullable=False),
    Column("next_run", Double, nullable=False),
    Column("last_job", Text),
    Column("last_success", Double),
    Column("definition", Text, nullable=False),
    # The structures of the last run that succeeded. Kept here, they outlive the removal of its job.
    Column("baseline", Text),
)

workers = Table(
    "relmine_workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
)


def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
