"""The pages. They only read: their buttons call the API."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import HTMLResponse

from hixdr.console import drawings, queue, standing
from hixdr.console.guards import State, Viewer, logged_in
from hixdr.evidence import custody
from hixdr.incidents.wording import duration
from hixdr.outputs import html
from hixdr.outputs.advice import next_steps
from hixdr.outputs.page import environment
from hixdr.outputs.pivots import pivots
from hixdr.respond.people import PAUSED
from hixdr.rulesets.coverage import technique_name
from hixdr.service.why import account_of
from hixdr.store import accounts, hosts, incidents, ledger, marks, questions, verdicts, versions
from hixdr.store.database import operator

entrance = APIRouter(include_in_schema=False)
pages = APIRouter(include_in_schema=False, dependencies=[Depends(logged_in)])

_LISTED = 100
_LINES_SHOWN = 10
_VIEWS: dict[str, tuple[ledger.Status, ...]] = {
    "all": (),
    "waiting": ("pending",),
    "in force": (*ledger.STANDING, "lifting"),
    "shadow": ("shadow",),
    "refused": ("refused", "unsupported", "failed"),
}

_TEMPLATES = environment("hixdr.console")
_TEMPLATES.globals.update(
    custody=custody,
    drawings=drawings,
    ledger=ledger,
    duration=duration,
    technique_name=technique_name,
    per_page=queue.PER_PAGE,
    link=lambda path, **values: f"{path}?{urlencode({name: value for name, value in values.items() if value})}",
    time_of=lambda seconds: datetime.fromtimestamp(seconds, UTC),
)
Page = Annotated[int, Query(ge=1, le=100_000)]


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)


class _Frame:
    """Puts a page inside the bar that all of them share."""

    def __init__(self, store: State, session: Viewer) -> None:
        self._values: dict[str, Any] = {
            "session": session,
            "may_change": session.account.role == "approver",
            "waiting": standing.waiting(store),
            "now": datetime.now(UTC),
        }

    def __call__(self, template: str, **values: Any) -> HTMLResponse:
        return render(template, **self._values, **values)


Frame = Annotated[_Frame, Depends()]


@entrance.get("/welcome")
def welcome(store: State) -> Response:
    return render("login.html", first=not accounts.listed(store), name=operator(), returns=False)


@entrance.get("/console.css")
def style() -> Response:
    sheets = (_TEMPLATES.get_template(name).render() for name in ("report.css", "console.css"))
    return Response("\n".join(sheets), media_type="text/css")


@pages.get("/")
def queue_page(frame: Frame, store: State, wanted: Annotated[queue.Filter, Query()]) -> Response:
    host = hosts.find(store, wanted.q) if wanted.q else None
    return frame("queue.html", wanted=wanted, found=queue.search(store, wanted), kinds=queue.kinds(store), host=host)


@pages.get("/incidents/{id}")
def incident_page(frame: Frame, store: State, id: str) -> Response:
    stored = incidents.load(store, id)
    incident, id = stored.incident, stored.incident.id
    originals = incidents.originals(store, id)
    return frame(
        "story.html",
        stored=stored,
        incident=incident,
        gist=queue.gist(store, id),
        findings=html.shown_findings(incident),
        evidence=html.kept_evidence(originals, _LINES_SHOWN),
        graph=drawings.graph(incident),
        steps=next_steps(incident),
        pivots=pivots(incident, originals),
        actions=ledger.of_incident(store, id)[::-1][:_LISTED],
        verdict=verdicts.on(store, id),
        marks=marks.listed(store, id),
        history=custody.of_case(store, id, routine=False)[::-1][:_LISTED],
    )


@pages.get("/hosts")
def hosts_page(frame: Frame, store: State, q: Annotated[str, Query(max_length=300)] = "", page: Page = 1) -> Response:
    return frame("hosts.html", q=q, page=page, hosts=queue.machines(store, q, page))


@pages.get("/host")
def host_page(frame: Frame, store: State, name: Annotated[str, Query(max_length=2000)]) -> Response:
    return frame("host.html", account=account_of(store, name))


@pages.get("/actions")
def actions_page(
    frame: Frame, store: State, view: Literal["all", "waiting", "in force", "shadow", "refused"] = "all", page: Page = 1
) -> Response:
    counts = dict(store.db.execute("SELECT status, count(*) FROM actions GROUP BY status").fetchall())
    views = {name: sum(counts.get(status, 0) for status in own or counts) for name, own in _VIEWS.items()}
    statuses = _VIEWS[view] or tuple(counts)
    # What waits for a person comes first.
    order = "ORDER BY status != 'pending', id DESC"
    ids = f"SELECT id FROM actions WHERE status IN ({', '.join('?' * len(statuses))})"
    where = f"id IN ({ids} {order} LIMIT ? OFFSET ?) {order}"
    actions = ledger.select(store, where, [*statuses, queue.PER_PAGE, (page - 1) * queue.PER_PAGE])
    mode, paused = standing.mode(store), store.fact(PAUSED, False)
    return frame("actions.html", actions=actions, view=view, views=views, page=page, mode=mode, paused=paused)


@pages.get("/marks")
def marks_page(frame: Frame, store: State, page: Page = 1) -> Response:
    return frame("marks.html", marks=marks.listed(store), page=page)


@pages.get("/questions")
def questions_page(frame: Frame, store: State) -> Response:
    return frame("questions.html", questions=questions.listed(store))


@pages.get("/health")
def health_page(frame: Frame, store: State) -> Response:
    found = standing.standing(store)
    candidates = (version.number for version in found.versions if version.status == "shadow")
    differences = {number: versions.differences(store, number) for number in candidates}
    return frame("health.html", standing=found, differences=differences)
