"""What a tool returns."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

from .errors import PlaycrewError

Model = TypeVar("Model", bound=BaseModel)


class Reply(BaseModel):
    """`reply["id"]` reads from `data`, and `text` is what to show a model."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    text: str
    data: dict[str, Any] = {}
    png: bytes | None = None
    is_error: bool = False

    def __getitem__(self, key: str) -> Any:
        if key not in self.data:
            raise KeyError(f"no `{key}` in this reply: {self.text[:300]}")
        return self.data[key]

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def parse(self, model: type[Model]) -> Model:
        """The data as one of `playcrew.records`, or as a model of your own."""
        return model.model_validate(self.data)

    def error(self) -> PlaycrewError | None:
        return PlaycrewError.from_host(self.data, self.text) if self.is_error else None
