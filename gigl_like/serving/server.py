"""The HTTP routes of `gigl-like serve`. This module needs the `serve` extra."""

import hmac
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

from gigl_like.config.errors import InputError, RunError
from gigl_like.serving.explain import Explanation
from gigl_like.serving.guard import refusal
from gigl_like.serving.predictor import Prediction, Predictor
from gigl_like.serving.recommending import Recommendation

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


class TopKNew(_New, _List):
    pass


class Explain(_Body):
    id: Id
    node_type: str | None = None
    time: Id | None = Field(None, description="For a node with a label table: the time of the row to explain.")
    dst: Id | None = None
    relation: str | None = None
    limit: Count = 10


def make_app(predictor: Predictor, token: str) -> FastAPI:
    app, bearer = FastAPI(title="gigl-like", version="1"), HTTPBearer(auto_error=False)

    async def authorise(given: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]) -> None:
        if not hmac.compare_digest((given.credentials if given else "").encode(), token.encode()):
            raise HTTPException(401, "Authorization must be: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})

    routes = APIRouter(prefix="/v1", dependencies=[Depends(authorise)] if token else [])

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @routes.get("/classes")
    async def classes() -> list[list[Any]]:
        """For each label column, the values in the order of `probabilities`."""
        return predictor.classes

    @routes.post("/predict")
    def predict(body: Predict) -> list[Prediction]:
        """Nodes that are in the tables."""
        return predictor.predict(**dict(body))

    @routes.post("/predict-new")
    def predict_new(body: PredictNew) -> Prediction:
        """A node as if the tables held it."""
        return predictor.predict_new(**dict(body))

    @routes.post("/top-k")
    def top_k(body: TopK) -> list[Recommendation]:
        """A source's best destinations."""
        return predictor.top_k(**dict(body))

    @routes.post("/top-k-new")
    def top_k_new(body: TopKNew) -> list[Recommendation]:
        """Those of a source that is not in the tables."""
        return predictor.top_k_new(**dict(body))

    @routes.post("/explain")
    def explain(body: Explain) -> Explanation:
        """The nodes and columns that did most for a prediction."""
        return predictor.explain(**dict(body))

    @app.exception_handler(InputError)
    @app.exception_handler(RunError)  # Inputs so extreme that the model gives NaN or an infinity.
    async def refuse(request: Request, error: Exception) -> JSONResponse:
        return refusal(422, str(error))

    @app.exception_handler(RequestValidationError)
    async def refuse_shape(request: Request, error: RequestValidationError) -> JSONResponse:
        problems = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:10])
        return refusal(422, " ".join(problems))

    app.include_router(routes)
    return app
