"""Put the console together, and serve it on loopback."""

import os
import secrets
import socket
import sqlite3
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from hixdr.config.console import ConsoleSettings
from hixdr.console import api, guards, pages
from hixdr.console.sessions import Sessions
from hixdr.errors import HixdrError
from hixdr.outputs.text import encodable
from hixdr.store import accounts
from hixdr.store.database import Store

_LARGEST_BODY = 64 << 10
_MOST_CONNECTIONS = 200


def make_app(folder: Path, settings: ConsoleSettings) -> FastAPI:
    app = FastAPI(
        title="hixdr console",
        version=version("hixdr"),
        description="Times are UTC. An error is an object with `detail`, which says what is wrong.",
        # FastAPI's own would be open to all, and its viewers load from the Internet.
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=_LARGEST_BODY,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.folder, app.state.settings, app.state.sessions = folder, settings, Sessions(settings.session)
    app.middleware("http")(guards.doorman)
    for router in (api.entrance, api.reading, api.changing, pages.entrance, pages.pages):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("hixdr.console", "static")]))
    for kind in (HTTPException, RequestValidationError, HixdrError, sqlite3.OperationalError):
        app.add_exception_handler(kind, _refusal)
    return app


def serve(folder: Path, settings: ConsoleSettings) -> None:
    app = make_app(folder, settings)
    with Store(folder) as store:
        is_new = not accounts.listed(store)
    try:
        listener = socket.create_server(("127.0.0.1", settings.port))
    except OSError as error:
        # The error's own text repeats the address as a Python tuple.
        cause = os.strerror(error.errno or 0)
        raise HixdrError(f"Port {settings.port} cannot be used ({cause}). Give another with --port.") from None
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    if is_new:
        # A browser never sends what follows the #, so no log gets it.
        app.state.sessions.invitation = secrets.token_urlsafe(24)
        print(f"Open {address}/welcome#{app.state.sessions.invitation} to make the first account.", flush=True)
    print(f"The console is at {address}/ until you press Ctrl+C.", flush=True)
    config = uvicorn.Config(
        app,
        log_level="warning",
        ws="none",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=_MOST_CONNECTIONS,
    )
    uvicorn.Server(config).run([listener])


def _refusal(request: Request, error: Exception) -> Response:
    status, text, headers = 409, str(error), None
    if isinstance(error, HTTPException):
        status, text, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        # Without the value, which may be a password.
        status, text = 422, " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors()[:5])
    elif isinstance(error, sqlite3.OperationalError):
        status, text = 503, f"The state cannot be used just now ({error})."
    elif request.method == "GET" or text.startswith("There is no"):
        status = 404
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": encodable(text)}, status, headers)
    if status == 401:
        return pages.render("login.html", status, first=False, name="", returns=True)
    return pages.render("refusal.html", status, text=text)
