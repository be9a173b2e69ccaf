"""Every setting, declared once with its default and its help."""

from pathlib import Path

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """Read from the environment: `home` is `RELMINE_HOME`, and Neo4j's settings keep their usual names."""

    model_config = SettingsConfigDict(
        env_prefix="RELMINE_", env_ignore_empty=True, validate_by_name=True, hide_input_in_errors=True
    )

    home: Path = Field(
        default_factory=lambda: user_data_path("relmine"), description="The folder that holds all state."
    )
    cache_dir: Path = Field(
        default_factory=lambda: user_cache_path("relmine"),
        description="The folder for Neo4j's jars and downloads, shared by every home.",
    )
    maven_mirror: str | None = Field(None, description="A Maven repository to fetch Neo4j's jars from.")
    api_key: SecretStr | None = Field(None, description="The key that REST clients send as a bearer token.")
    database_url: SecretStr | None = Field(
        None, description="A PostgreSQL URL for jobs, schedules and uploads. By default, SQLite in the home."
    )
    data_dir: Path | None = Field(None, description="The only folder whose files a REST request may name.")
    dask_scheduler: str | None = Field(None, description="A Dask scheduler for folds and permutations.")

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
