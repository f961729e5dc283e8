"""The JSON bodies of requests. Each holds the arguments of a method of `Predictor`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, StrictStr

MAX_IDS = 1000
Id = StrictInt | StrictStr
Ids = Annotated[list[Id], Field(fail_fast=True)]
Count = Annotated[int, Field(ge=1, le=MAX_IDS, strict=True)]
Rows = Annotated[list[dict[str, Any]], Field(fail_fast=True)]  # An error for each row would outweigh the body.


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Predict(_Body):
    ids: list[Id] = Field(max_length=MAX_IDS, fail_fast=True)
    node_type: str | None = None


class _New(_Body):
    row: dict[str, Any] = Field(description="The node's columns, with its id.")
    edges: dict[str, Rows] = Field({}, description="Rows of the edge tables, by relation.")


class PredictNew(_New):
    node_type: str | None = None


class _List(_Body):
    k: Count = 10
    relation: str | None = None
    candidates: Ids | None = Field(None, description="The only destinations to list.")
    exclude: Ids | None = Field(None, description="Destinations not to list.")
    repeats: Literal["allow", "exclude"] | None = None


class TopK(_List):
    id: Id


class Complete(_List):
    src: Id | None = Field(None, description="The head, if its tails are asked for.")
    dst: Id | None = Field(None, description="The tail, if its heads are asked for.")


class TopKNew(_New, _List):
    pass


class Explain(_Body):
    id: Id
    node_type: str | None = None
    time: Id | None = Field(None, description="For a node with a label table: the time of the row to explain.")
    dst: Id | None = None
    relation: str | None = None
    limit: Count = 10


class PredictGraphs(_Body):
    rows: list[dict[str, Any]] = Field(max_length=MAX_IDS, fail_fast=True, description="Rows of the task's table.")
    explain: StrictBool = Field(False, description="Whether each result has an explanation.")
    limit: Count = Field(10, description="The most entries in each part of an explanation.")


class PredictEdges(PredictGraphs):
    relation: str | None = None


class Append(_Body):
    nodes: dict[str, Rows] | None = Field(None, description="Rows of the node tables, by type.")
    edges: dict[str, Rows] | None = Field(None, description="Rows of the edge tables, by relation.")
    key: StrictStr | None = Field(None, description="An append with the key of an earlier one adds nothing.")
