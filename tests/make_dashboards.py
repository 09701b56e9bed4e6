"""Write plugins/kibana/hixdr.ndjson, whose format (JSON within JSON) is not one to edit by hand.

One file serves Kibana 8 and OpenSearch Dashboards: it has only the classic types, stamped with the last versions that
both know. Queries are in Lucene's syntax, which the index itself understands, so the tests can run them.
"""

import json
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "plugins" / "kibana"
VIEW = "hixdr"
VERSIONS = {"index-pattern": "7.6.0", "search": "7.9.3", "visualization": "7.10.0", "dashboard": "7.9.3"}
FIELD_TYPES = {"keyword": "string", "text": "string", "long": "number", "float": "number"}
INDEX_REFERENCE = "kibanaSavedObjectMeta.searchSourceJSON.index"

OPEN = "event.dataset:hixdr.incident AND hixdr.status:(open OR acknowledged)"
STANDING = "event.dataset:hixdr.incident AND hixdr.status:(open OR acknowledged OR closed)"
ACTIONS = "event.dataset:hixdr.action"
INCIDENT = ["hixdr.severity", "hixdr.host", "host.name", "message", "hixdr.incident"]
ACTION = ["event.action", "hixdr.response.target", "hixdr.response.status", "hixdr.changed_by", "hixdr.incident"]
WORST_FIRST = [["event.severity", "desc"], ["hixdr.priority", "desc"]]
NEWEST_FIRST = [["@timestamp", "desc"]]


def saved(kind, id, title, attributes, references=()):
    return {
        "type": kind,
        "id": id,
        "migrationVersion": {kind: VERSIONS[kind]},
        "attributes": {"title": title, **attributes},
        "references": list(references),
    }


def search_source(query, **more):
    source = {"query": {"query": query, "language": "lucene"}, "filter": [], **more}
    return {"kibanaSavedObjectMeta": {"searchSourceJSON": json.dumps(source)}}


def on_view(kind, id, title, query, attributes):
    attributes = attributes | search_source(query, indexRefName=INDEX_REFERENCE)
    reference = {"name": INDEX_REFERENCE, "type": "index-pattern", "id": VIEW}
    return saved(kind, f"hixdr-{id}", f"hixdr: {title}", attributes, [reference])


def data_view():
    """With its fields, so that it works before the first incident."""
    mapped = json.loads((FOLDER / "index-template.json").read_text())["template"]["mappings"]["properties"]
    fields = [
        {
            "name": name,
            "type": FIELD_TYPES.get(field["type"], field["type"]),
            "esTypes": [field["type"]],
            "count": 0,
            "scripted": False,
            "searchable": True,
            "aggregatable": field["type"] != "text",
            "readFromDocValues": field["type"] != "text",
        }
        for name, field in mapped.items()
        if field["type"] != "object"
    ]
    return saved("index-pattern", VIEW, "hixdr-*", {"timeFieldName": "@timestamp", "fields": json.dumps(fields)})


def search(id, title, description, query, columns, sort):
    return on_view("search", id, title, query, {"description": description, "columns": columns, "sort": sort})


def chart(id, title, query, kind, params, *buckets):
    parts = [{"type": "count", "schema": "metric", "params": {}}, *buckets]
    aggs = [{"id": str(number), "enabled": True, **part} for number, part in enumerate(parts, 1)]
    state = {"title": f"hixdr: {title}", "type": kind, "params": params, "aggs": aggs}
    attributes = {"description": "", "version": 1, "uiStateJSON": "{}", "visState": json.dumps(state)}
    return on_view("visualization", id, title, query, attributes)


def terms(field, schema="bucket"):
    return {"type": "terms", "schema": schema, "params": {"field": field, "size": 10, "order": "desc", "orderBy": "1"}}


def table(id, title, query, field):
    params = {"perPage": 10, "showPartialRows": False, "showMetricsAtAllLevels": False, "showTotal": False}
    return chart(id, title, query, "table", params | {"totalFunc": "sum", "percentageCol": ""}, terms(field))


def timeline():
    by_time = {"field": "@timestamp", "interval": "auto", "min_doc_count": 1}
    buckets = [{"type": "date_histogram", "schema": "segment", "params": by_time}, terms("hixdr.severity", "group")]
    axis = {"show": True, "style": {}, "scale": {"type": "linear"}, "labels": {"show": True}, "title": {}}
    series = {"show": True, "type": "histogram", "mode": "stacked", "data": {"id": "1", "label": "Incidents"}}
    params = {
        "type": "histogram",
        "categoryAxes": [{"id": "CategoryAxis-1", "type": "category", "position": "bottom", **axis}],
        "valueAxes": [{"id": "ValueAxis-1", "name": "LeftAxis-1", "type": "value", "position": "left", **axis}],
        "seriesParams": [{**series, "valueAxis": "ValueAxis-1"}],
        "addTooltip": True,
        "addLegend": True,
        "legendPosition": "right",
    }
    return chart("timeline", "incidents by last activity", STANDING, "histogram", params, *buckets)


def dashboard(rows):
    """Each row is its height and its panels, which share the width."""
    panels, references, top = [], [], 0
    for height, row in rows:
        width = 48 // len(row)
        for column, shown in enumerate(row):
            index, name = str(len(panels) + 1), f"panel_{len(panels)}"
            place = {"x": column * width, "y": top, "w": width, "h": height, "i": index}
            panels.append(
                {
                    "version": "7.9.3",
                    "panelIndex": index,
                    "gridData": place,
                    "embeddableConfig": {},
                    "panelRefName": name,
                }
            )
            references.append({"name": name, "type": shown["type"], "id": shown["id"]})
        top += height
    attributes = {
        "description": "What hixdr has found, and what was done about it.",
        "version": 1,
        "timeRestore": True,
        "timeFrom": "now-30d",
        "timeTo": "now",
        "optionsJSON": json.dumps({"useMargins": True, "hidePanelTitles": False}),
        "panelsJSON": json.dumps(panels),
        **search_source(""),
    }
    return saved("dashboard", "hixdr-overview", "hixdr", attributes, references)


def saved_objects():
    techniques = "threat.technique.id"
    queue = search("open", "open incidents", "What waits for a person, worst first.", OPEN, INCIDENT, WORST_FIRST)
    taken = search(
        "actions",
        "actions taken",
        "What was carried out, whether it is still in force or not.",
        f"{ACTIONS} AND hixdr.response.status:(active OR done OR lifting OR expired OR undone OR withdrawn)",
        ACTION,
        NEWEST_FIRST,
    )
    waiting = search(
        "actions-waiting",
        "actions that need a person",
        "Waiting for approval, failed, or with nothing to carry them out.",
        f"{ACTIONS} AND hixdr.response.status:(pending OR failed OR unsupported)",
        [*ACTION, "event.reason"],
        NEWEST_FIRST,
    )
    uncertain = search(
        "uncertain",
        "uncertain cases",
        "Open, and scored under 0.7 or unlike any known attack. A verdict on these teaches the most.",
        f"{OPEN} AND hixdr.uncertain:true",
        ["hixdr.score", "hixdr.resembles", *INCIDENT[1:]],
        [["hixdr.score", "desc"]],
    )
    others = [
        search(
            "by-host",
            "incidents by host",
            "Add AND related.ip:10.0.0.5 or AND related.hosts:web01 for one machine.",
            STANDING,
            ["hixdr.host", "host.name", "hixdr.severity", "hixdr.status", "message", "hixdr.incident"],
            [["hixdr.host", "asc"], *NEWEST_FIRST],
        ),
        search(
            "by-technique",
            "incidents by technique",
            f"Add AND {techniques}:T1071 for one technique and its subtechniques.",
            f"{STANDING} AND _exists_:{techniques}",
            [techniques, *INCIDENT],
            [[techniques, "asc"], *NEWEST_FIRST],
        ),
        search(
            "beacons",
            "beacons",
            "Incidents in which a host calls one peer again and again.",
            f"{STANDING} AND hixdr.kinds:beacon",
            ["hixdr.peers", "hixdr.domains", *INCIDENT],
            WORST_FIRST,
        ),
        search(
            "refused",
            "refused documents",
            "Stand-ins for what the index would not take. hixdr's own state still has the whole of each.",
            "event.kind:pipeline_error",
            ["event.dataset", "event.id", "error.message"],
            NEWEST_FIRST,
        ),
    ]
    counts = [
        table("severities", "open by severity", OPEN, "hixdr.severity"),
        table("hosts", "open by host", OPEN, "hixdr.host"),
        table("kinds", "open by kind", OPEN, "hixdr.kinds"),
        table("techniques", "open by technique", OPEN, techniques),
    ]
    rows = [(18, [queue]), (14, counts), (10, [timeline()]), (14, [waiting, taken]), (14, [uncertain])]
    return [data_view(), *(shown for _, row in rows for shown in row), *others, dashboard(rows)]


def ndjson():
    return "".join(json.dumps(each) + "\n" for each in saved_objects())


if __name__ == "__main__":
    (FOLDER / "hixdr.ndjson").write_text(ndjson())
