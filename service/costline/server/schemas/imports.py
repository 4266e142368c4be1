"""What an import stored."""

from pydantic import BaseModel, Field


class ImportedResource(BaseModel):
    id: str
    name: str
    new: bool = Field(description="False if an earlier import had stored it")


class ImportedVersion(BaseModel):
    name: str = Field(description="The sender's, with a number after it if that is another model's here")
    version: int
    model_id: str
    sent_as: str = Field(description="What it was in the sender's library, as airframe@3")
    new: bool = Field(description="False if the name already held this model")


class Imported(BaseModel):
    models: list[ImportedResource]
    library: list[ImportedVersion]
    estimates: list[ImportedResource]
