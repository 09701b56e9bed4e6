"""What every request must pass: the right name, the right origin, a login, and for a change the approver's role."""

import re
from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from hixdr.console.sessions import Session, is_same
from hixdr.store.database import Store

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
        " form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_BEARER = HTTPBearer(auto_error=False, description="The token that POST /api/session returns.")


async def doorman(request: Request, go_on: Callable[[Request], Awaitable[Response]]) -> Response:
    # Any port will do, as a tunnel changes it. A foreign name that resolves to loopback is DNS rebinding.
    host = request.headers.get("host", "").lower()
    own = (None, f"http://{host}", f"https://{host}")
    response: Response
    if re.sub(r":\d+\Z", "", host) not in (*_LOOPBACK, *request.app.state.settings.names):
        response = JSONResponse({"detail": "The console does not go by that name. List it in console.names."}, 421)
    elif request.method != "GET" and request.headers.get("origin") not in own:
        response = JSONResponse({"detail": "The request came from another site's page."}, 403)
    else:
        response = await go_on(request)
    response.headers.update(_HEADERS)
    return response


def cookie_name(request: Request) -> str:
    # Browsers share a host's cookies among its ports, and two consoles must not log each other out.
    return f"hixdr-{request.url.port or 0}"


def _store(request: Request) -> Iterator[Store]:
    with Store(request.app.state.folder) as store:
        yield store


State = Annotated[Store, Depends(_store)]


def logged_in(
    request: Request, store: State, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Session:
    token = bearer.credentials if bearer else request.cookies.get(cookie_name(request), "")
    session: Session | None = request.app.state.sessions.find(store, token)
    if not session:
        raise HTTPException(401, "Log in first.", {"WWW-Authenticate": "Bearer"})
    if request.method != "GET" and not bearer and not is_same(request.headers.get("x-csrf-token", ""), session.csrf):
        raise HTTPException(403, "The request did not come from this session's page. Load the page again.")
    return session


Viewer = Annotated[Session, Depends(logged_in)]


def approver(session: Viewer) -> str:
    if session.account.role != "approver":
        raise HTTPException(403, f"{session.account.name} is a viewer, and can change nothing.")
    return session.account.name


Who = Annotated[str, Depends(approver)]
