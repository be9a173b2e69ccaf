"""Every setting, declared once with its default and its help."""

from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from relmine.errors import InputError

_JAVA_SIZE = r"^\d+[mgMG]$"

# No shell expands the `~` in a file of variables, such as systemd's or Docker's.
Folder = Annotated[Path, AfterValidator(Path.expanduser)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    """Read from the environment: `home` is `RELMINE_HOME`, and Neo4j's settings keep their usual names."""

    model_config = SettingsConfigDict(
        env_prefix="RELMINE_", env_ignore_empty=True, validate_by_name=True, hide_input_in_errors=True
    )

    home: Folder = Field(
        default_factory=lambda: user_data_path("relmine"), description="The folder that holds all state."
    )
    cache_dir: Folder = Field(
        default_factory=lambda: user_cache_path("relmine"),
        description="The folder for Neo4j's jars and downloads, shared by every home.",
    )
    maven_mirror: str | None = Field(None, description="A Maven repository to fetch Neo4j's jars from.")
    download_mirror: str | None = Field(
        None, description="A base URL that serves a mapping's files by name, in place of their own URLs."
    )
    neo4j_heap: str = Field("1g", pattern=_JAVA_SIZE, description="The heap of the managed Neo4j.")
    neo4j_page_cache: str = Field("512m", pattern=_JAVA_SIZE, description="Its page cache.")
    api_key: SecretStr | None = Field(None, description="The key that REST clients send as a bearer token.")
    database_url: SecretStr | None = Field(
        None, description="A PostgreSQL URL for jobs, schedules and uploads. By default, SQLite in the home."
    )
    data_dir: Folder | None = Field(None, description="The only folder whose files a REST request may name.")
    dask_scheduler: str | None = Field(None, description="A Dask scheduler for folds and permutations.")

    allowed_hosts: str = Field("", description="Host names that the service answers to, with commas between.")
    log_level: LogLevel = Field("info", description="The least grave messages that the service logs.")
    concurrent_jobs: int = Field(1, ge=1, le=64, description="How many jobs each worker runs at once.")
    max_queued_jobs: int = Field(1000, ge=1, description="How many jobs may wait. One more is refused.")
    max_schedules: int = Field(1000, ge=1, description="How many schedules there may be.")
    retention_days: float = Field(
        30, ge=0, le=36_500, description="How long a job is kept after it has ended. 0 keeps it for ever."
    )
    job_memory_mb: int | None = Field(
        None, ge=1, description="The memory at which a job is stopped. By default, 80% of the machine's."
    )
    job_seconds: float = Field(86_400, gt=0, description="The running time at which a job is stopped.")
    request_seconds: float = Field(
        120, gt=0, description="The time allowed for an upload's check, a prediction or a page."
    )
    retry_seconds: float = Field(
        120, ge=0, description="How long a job keeps trying again after a failure that may pass."
    )
    worker_timeout_seconds: float = Field(
        30, ge=2, description="The silence after which a worker's jobs are taken over."
    )
    max_body_mb: float = Field(8, gt=0, description="The largest JSON body.")
    max_upload_mb: float = Field(256, gt=0, le=900, description="The largest uploaded file.")
    max_unpacked_mb: float = Field(
        512, gt=0, le=900, description="The most that a compressed upload may unpack to."
    )

    neo4j_uri: str | None = Field(
        None, validation_alias="NEO4J_URI", description="A Neo4j server to use in place of the managed one."
    )
    neo4j_username: str = Field("neo4j", validation_alias="NEO4J_USERNAME", description="Its user.")
    neo4j_password: SecretStr | None = Field(
        None, validation_alias="NEO4J_PASSWORD", description="That user's password."
    )
    neo4j_database: str | None = Field(
        None, validation_alias="NEO4J_DATABASE", description="Its database. By default, the user's own."
    )

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{variable(str(first['loc'][0]))}: {first['msg']}.") from None


def variable(setting: str) -> str:
    """The name of a setting in the environment."""
    return setting.upper() if setting.upper() in _NEO4J_VARIABLES else f"RELMINE_{setting.upper()}"


_NEO4J_VARIABLES = {field.validation_alias for field in Settings.model_fields.values()}
