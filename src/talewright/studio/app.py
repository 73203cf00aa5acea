"""The web application: the routes, the page's files, and how errors are told."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi.telemetry import TelemetryConfig

from talewright.errors import StoryError
from talewright.runtime.parser import load_parser
from talewright.studio.guard import Guard
from talewright.studio.open_book import Conflict
from talewright.studio.routes import books, classes, pictures, reading, starting
from talewright.studio.workroom import Workroom

_PACKAGE = Path(__file__).parents[1]


def make_app(workroom: Workroom, port: int) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with workroom.running():
            yield

    load_parser()  # Now, so that the first edit does not wait for it.
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text.
    # FastAPI's own documentation loads scripts from the internet, and its telemetry obeys the environment.
    silent: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    app = FastAPI(lifespan=lifespan, openapi_url=None, telemetry=silent)
    app.state.workroom = workroom
    app.add_middleware(Guard, port=port)
    for routes in (books, starting, classes, pictures, reading):
        app.include_router(routes.router, prefix="/api")
    app.mount("/fonts", StaticFiles(directory=_PACKAGE / "publishing" / "fonts"))
    app.mount("/", StaticFiles(directory=_PACKAGE / "studio" / "static", html=True))

    @app.exception_handler(StoryError)
    async def refuse(_: Request, error: StoryError) -> JSONResponse:
        return JSONResponse({"message": str(error)}, 409 if isinstance(error, Conflict) else 400)

    @app.exception_handler(RequestValidationError)
    async def refuse_form(_: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        return JSONResponse({"message": f"The {fault['loc'][-1]} cannot be used. {fault['msg']}."}, 400)

    return app
