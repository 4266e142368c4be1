"""Where a model or an estimate that was read from a file came from."""

from pydantic import BaseModel, ConfigDict, Field


class Origin(BaseModel):
    """All but `sha256` is the file's own word, which nothing proves."""

    model_config = ConfigDict(serialize_by_alias=True)

    sha256: str = Field(description="The file's checksum")
    software_version: str = Field(description="The release that wrote the file")
    sent_by: str | None = Field(None, description="The name of the key that exported it")
    identifier: str | None = Field(
        None, alias="id", description="Its id at the sender's. Null if it was saved in Python"
    )
    library: str | None = Field(None, description="What it was in the sender's library, as airframe@3")
    created_at: str = Field(description="When the sender made it")
    discloses: list[str] = Field([], description="How it gives a project away, where the sender allowed that")
