"""The JSON API. The pages make every change through it, so a script can do all that a person can."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from hixdr.console import queue, standing
from hixdr.console.guards import State, Viewer, Who, approver, cookie_name, logged_in
from hixdr.console.sessions import Session
from hixdr.errors import HixdrError
from hixdr.evidence import custody
from hixdr.evidence.export import export
from hixdr.outputs.documents import plain
from hixdr.outputs.stored import stored_document
from hixdr.outputs.why import Account
from hixdr.respond import people
from hixdr.service.why import account_of
from hixdr.store import accounts, incidents, ledger, marks, questions, verdicts, versions
from hixdr.store.database import Store

entrance = APIRouter(prefix="/api", tags=["session"])
reading = APIRouter(prefix="/api", tags=["viewer"], dependencies=[Depends(logged_in)])
changing = APIRouter(prefix="/api", tags=["approver"], dependencies=[Depends(approver)])

Name = Annotated[str, StringConstraints(max_length=64, strip_whitespace=True)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Login(_Body):
    name: Name
    password: Annotated[str, Field(max_length=accounts.LONGEST_PASSWORD)]


class Welcome(Login):
    invitation: Annotated[str, Field(max_length=100)]


class Noted(_Body):
    note: Annotated[str, Field(max_length=verdicts.LONGEST_NOTE)] = ""


class Seen(Noted):
    gist: Annotated[
        str | None,
        Field(description="As it was read. The change is refused if the incident has grown or merged since."),
    ] = None


class Triage(Seen):
    status: Literal["open", "acknowledged", "closed"]


class Said(Noted):
    verdict: Literal["false-positive", "true-positive"]
    name: Annotated[Name, Field(description="What you call this kind of attack.")] = ""


class Verdict(Said, Seen):
    whole: Annotated[bool, Field(description="Of a group of unrelated findings, judge them all.")] = False


class Hold(Noted):
    held: bool


class Export(_Body):
    pseudonymise: bool = False


class Widen(_Body):
    part: marks.Part


class Expire(_Body):
    at: Annotated[Name, Field(description="A date, a time from now such as 30d, or never.")]


@dataclass(frozen=True)
class Token:
    name: str
    role: accounts.Role
    token: str


@entrance.post("/session")
def log_in(body: Login, store: State, request: Request, response: Response) -> Token:
    """Send the token as `Authorization: Bearer TOKEN`."""
    return _admitted(request.app.state.sessions.log_in(store, body.name, body.password), request, response)


@entrance.post("/welcome")
def make_first_account(body: Welcome, store: State, request: Request, response: Response) -> Token:
    """With the invitation that the console prints while it has no account."""
    session = request.app.state.sessions.welcome(store, body.invitation, body.name, body.password)
    return _admitted(session, request, response)


@entrance.delete("/session", status_code=204)
def log_out(session: Viewer, request: Request, response: Response) -> None:
    request.app.state.sessions.end(session)
    response.delete_cookie(cookie_name(request))


@reading.get("/openapi.json", include_in_schema=False)
def description(request: Request) -> Any:
    return request.app.openapi()


@reading.get("/waiting")
def count_what_waits(store: State) -> standing.Waiting:
    return standing.waiting(store)


@reading.get("/incidents")
def list_incidents(store: State, wanted: Annotated[queue.Filter, Query()]) -> queue.Queue:
    return queue.search(store, wanted)


@reading.get("/incidents/{id}")
def read_incident(id: str, store: State) -> dict[str, Any]:
    """The document of `hixdr incidents ID --format json`, with `gist`, `verdict`, `actions`, `lines` and `history`."""
    stored = incidents.load(store, id)
    id = stored.incident.id
    history = custody.of_case(store, id, routine=False)
    more = {
        "gist": queue.gist(store, id),
        "verdict": verdicts.on(store, id),
        "actions": ledger.of_incident(store, id),
        "lines": [line.model_dump() for line in custody.lines_of(store, id)],
        "history": [
            {name: getattr(one, name) for name in ("entry", "at", "who", "what", "details")} for one in history
        ],
    }
    return stored_document(store, stored) | dict(plain(more))


@reading.get("/host")
def read_host(name: str, store: State) -> Account:
    """By address or name: its week of windows with their baseline bands, and its incidents."""
    return account_of(store, name)


@reading.get("/actions")
def list_actions(
    store: State,
    status: Annotated[list[ledger.Status] | None, Query()] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[ledger.Entry]:
    """Newest first."""
    return ledger.listing(store, status or (), limit)


@reading.get("/marks")
def list_marks(store: State) -> list[marks.Mark]:
    return marks.listed(store)


@reading.get("/questions")
def list_questions(store: State) -> list[questions.Question]:
    """Those whose answers would teach most come first."""
    return questions.listed(store)


@reading.get("/health")
def read_health(store: State) -> standing.Standing:
    return standing.standing(store)


@changing.post("/incidents/{id}/status", status_code=204)
def set_status(id: str, body: Triage, store: State, who: Who) -> None:
    with store.transaction():
        _check_unchanged(store, id, body)
        incidents.triage(store, id, body.status, who, body.note)


@changing.post("/incidents/{id}/verdict")
def give_verdict(id: str, body: Verdict, store: State, who: Who) -> verdicts.Given:
    """A false positive is silenced at once."""
    with store.transaction():
        _check_unchanged(store, id, body)
        attack = body.verdict == "true-positive"
        return verdicts.give(store, id, attack, who, body.note, name=body.name or None, whole=body.whole)


@changing.delete("/incidents/{id}/verdict")
def take_verdict_back(id: str, store: State, who: Who) -> verdicts.Verdict:
    return verdicts.take_back(store, id, who)


@changing.post("/incidents/{id}/hold", status_code=204)
def set_hold(id: str, body: Hold, store: State, who: Who) -> None:
    custody.set_hold(store, id, body.held, who, body.note)


@changing.post("/incidents/{id}/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def export_evidence(id: str, body: Export, store: State, who: Who) -> Response:
    made = export(store, id, who, body.pseudonymise)
    name = "pseudonymised" if body.pseudonymise else made.incident
    headers = {"Content-Disposition": f'attachment; filename="hixdr-{name}.zip"'}
    return Response(made.content, headers=headers, media_type="application/zip")


@changing.post("/actions/{id}/approve")
def approve_action(id: int, store: State, who: Who) -> ledger.Entry:
    """The running service checks it again and carries it out."""
    people.approve(store, id, who)
    return people.awaited(store, [id], "intended")[0]


@changing.post("/actions/{id}/reject")
def reject_action(id: int, body: Noted, store: State, who: Who) -> ledger.Entry:
    return people.reject(store, id, who, body.note)


@changing.post("/actions/{id}/undo")
def undo_action(id: int, body: Noted, store: State, who: Who) -> ledger.Entry:
    return people.undo(store, id, who, body.note)


@changing.post("/actions/undo")
def undo_all_actions(body: Noted, store: State, who: Who) -> list[ledger.Entry]:
    """It also pauses automatic actions."""
    return people.undo_all(store, who, body.note)


@changing.post("/actions/resume", status_code=204)
def resume_automatic_actions(store: State, who: Who) -> None:
    people.resume(store, who)


@changing.post("/marks/{number}/widen")
def widen_mark(number: int, body: Widen, store: State, who: Who) -> marks.Mark:
    return marks.widen(store, number, [body.part], who)


@changing.post("/marks/{number}/expire")
def expire_mark(number: int, body: Expire, store: State, who: Who) -> marks.Mark:
    try:
        until = marks.parse_until(body.at)
    except ValueError as error:
        raise HTTPException(422, f"{error}.") from None
    return marks.expire(store, number, until, who)


@changing.delete("/marks/{number}")
def take_mark_back(number: int, store: State, who: Who) -> marks.Mark:
    return verdicts.take_back_mark(store, number, who)


@changing.post("/questions/{id}/answer")
def answer_question(id: str, body: Said, store: State, who: Who) -> verdicts.Given:
    """It teaches, and silences nothing. It is taken back like a verdict on an incident."""
    return questions.answer(store, id, body.verdict == "true-positive", who, body.note, name=body.name or None)


@changing.post("/models/{number}/promote")
def promote_models(number: int, store: State, who: Who) -> versions.Version:
    return versions.promote(store, number, who)


@changing.post("/models/rollback")
def roll_models_back(store: State, who: Who) -> dict[str, int]:
    return {"version": versions.roll_back(store, who)}


def _admitted(session: Session, request: Request, response: Response) -> Token:
    by_proxy = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(cookie_name(request), session.token, httponly=True, samesite="lax", secure=by_proxy)
    return Token(session.account.name, session.account.role, session.token)


def _check_unchanged(store: Store, id: str, body: Seen) -> None:
    if body.gist and body.gist != queue.gist(store, incidents.follow(store, id).incident.id):
        raise HixdrError(f"Incident {id} has changed since you loaded it. Load the page again and read it first.")
