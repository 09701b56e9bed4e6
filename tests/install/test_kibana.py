"""Against a stand-in for the saved objects API, after the sources of Kibana and OpenSearch Dashboards."""

import json
from email import message_from_bytes

import pytest

from hixdr.install.kibana import OBJECTS
from tests.install.machines import backups, put, said
from tests.servers import serving

SHIPPED = {f"{each['type']}/{each['id']}" for each in map(json.loads, OBJECTS.read_text().splitlines())}


class Dashboard:
    def __init__(self):
        self.objects = {"search/mine": {"type": "search", "id": "mine", "attributes": {}}}
        self.refuses, self.login = None, None

    def __call__(self, request):
        path = request.path.removeprefix("/s/soc/api/saved_objects/")
        if not {"kbn-xsrf", "osd-xsrf"} <= request.headers.keys():
            return 400, {}
        if request.headers.get("Authorization") != self.login:
            return 401, {}
        if request.method == "DELETE":
            return (200, {}) if self.objects.pop(path, None) else (404, {})
        if path == "_export":
            wanted = (each for each in self.objects.values() if each["type"] in request.json["type"])
            return 200, "\n".join(map(json.dumps, wanted)).encode()
        return self._import(request) if path == "_import?overwrite=true" else (404, {})

    def _import(self, request):
        form = message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body)
        (part,) = form.get_payload()
        assert (part.get_param("name", header="content-disposition"), part.get_filename()[-7:]) == ("file", ".ndjson")
        errors = []
        for each in map(json.loads, part.get_payload().splitlines()):
            if each["id"] == self.refuses:
                errors.append({"type": each["type"], "id": each["id"], "error": {"type": "unknown"}})
            else:
                # As a migration does.
                each["attributes"].setdefault("migrated", True)
                self.objects[f"{each['type']}/{each['id']}"] = each
        return 200, {"success": not errors, "errors": errors}


@pytest.fixture
def dashboard(hixdr, root):
    with serving(stand_in := Dashboard()) as server:
        server.RequestHandlerClass = type(
            "Handler", (handler := server.RequestHandlerClass,), {"do_DELETE": handler.respond}
        )
        stand_in.run = lambda verb, *flags: hixdr(
            verb, "kibana", "--root", root, "--url", f"{server.url}/s/soc", *flags
        )
        yield stand_in


def test_the_objects_are_imported_once_and_removed_again(dashboard, root):
    assert "create dashboard/hixdr-overview" in said(dashboard.run("install", "--dry-run"))
    assert list(dashboard.objects) == ["search/mine"]

    done, again = dashboard.run("install"), dashboard.run("install")

    assert done.status == 0, done.err
    assert dashboard.objects.keys() == SHIPPED | {"search/mine"}
    assert "Nothing needs to change" in again.out
    dashboard.run("uninstall")
    assert list(dashboard.objects) == ["search/mine"]
    assert len((backups(root)[0] / "objects.ndjson").read_text().splitlines()) == len(SHIPPED)


def test_an_edited_object_is_neither_overwritten_nor_removed_and_keeps_its_data_view(dashboard):
    dashboard.run("install")
    dashboard.objects["search/hixdr-open"]["attributes"]["title"] = "Mine"

    runs = dashboard.run("install"), dashboard.run("uninstall")

    assert dashboard.objects["search/hixdr-open"]["attributes"]["title"] == "Mine"
    assert dashboard.objects.keys() == {"search/mine", "search/hixdr-open", "index-pattern/hixdr"}
    assert all("search/hixdr-open has your edits" in said(run) for run in runs)


def test_an_import_that_fails_with_status_200_is_rolled_back(dashboard):
    dashboard.objects["search/hixdr-open"] = {"type": "search", "id": "hixdr-open", "attributes": {"migrated": 1}}
    before, dashboard.refuses = json.dumps(dashboard.objects), "hixdr-overview"

    done = dashboard.run("install")

    assert done.status == 2
    assert "dashboard/hixdr-overview: unknown" in said(done)
    assert json.dumps(dashboard.objects) == before


def test_the_login_comes_from_a_file_or_the_environment(dashboard, tmp_path, monkeypatch):
    dashboard.login = "Basic YW5hOnNlY3JldA=="
    assert "Check the login" in said(dashboard.run("install"))
    assert dashboard.run("install", "--login", "ana", "--password-file", put(tmp_path / "p", "secret\r\n")).status == 0
    monkeypatch.setenv("HIXDR_KIBANA_PASSWORD", "secret")
    assert dashboard.run("uninstall", "--login", "ana").status == 0


def test_another_kind_of_server_is_named_as_such(hixdr, root):
    with serving(lambda _: (200, b"<html>")) as server:
        assert "does not answer like a dashboard" in said(
            hixdr("install", "kibana", "--root", root, "--url", server.url)
        )


def test_without_an_address_it_names_the_file_to_import(hixdr, root):
    assert str(OBJECTS) in hixdr("install", "kibana", "--root", root).out
