"""Serve the service's health on loopback: `/health` as JSON, and `/metrics` for Prometheus."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from urllib.parse import urlsplit

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from hixdr.service.health import Health

_LOOPBACK = "127.0.0.1"


class HealthServer(ThreadingTCPServer, Collector):
    allow_reuse_address = daemon_threads = True

    def __init__(self, port: int, health: Health) -> None:
        super().__init__((_LOOPBACK, port), _Handler)
        # Replaced as a whole, and never changed.
        self.health = health
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        Thread(target=self.serve_forever, name="health", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def collect(self) -> Iterator[Metric]:
        health = self.health
        gauges = {
            "healthy": ("1 if there is no problem", is_well(health)),
            "problems": ("Problems that /health lists", len(health.problems)),
            "heartbeat_timestamp_seconds": ("When the loop last reported", health.updated_at),
            "lag_seconds": ("From the newest record's time to its reading", health.lag or 0),
            "behind": ("1 while a backlog is being read", health.behind),
            "waiting_records": ("Read, and not yet released to the engine for good", health.waiting),
        }
        for name, (help, value) in gauges.items():
            yield GaugeMetricFamily(f"hixdr_{name}", help, value)
        last = {name: feed.read_at for name, feed in health.feeds.items()}
        used = {name: feed.records for name, feed in health.feeds.items()}
        for family, name, help, label, values in (
            (CounterMetricFamily, "records", "Records by what became of them", "outcome", health.records),
            (CounterMetricFamily, "feed_records", "Used records by the tool that wrote them", "feed", used),
            (GaugeMetricFamily, "feed_read_timestamp_seconds", "When a tool's last record came", "feed", last),
            (GaugeMetricFamily, "open_incidents", "Incidents that are not dealt with", "severity", health.open),
            (GaugeMetricFamily, "unsent_changes", "Changes that a job has yet to deal with", "job", health.unsent),
        ):
            metric = family(f"hixdr_{name}", help, labels=[label])
            for key, number in values.items():
                metric.add_metric([key], number)
            yield metric


def is_well(health: Health) -> bool:
    return not health.problems and not health.stuck(time.time())


class _Handler(BaseHTTPRequestHandler):
    server: HealthServer
    timeout = 5

    def do_GET(self) -> None:
        health, path = self.server.health, urlsplit(self.path).path
        # A page in a browser on this machine can point a name of its own at loopback.
        if self.headers.get("Host", _LOOPBACK).lower().partition(":")[0] not in (_LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.MISDIRECTED_REQUEST, f"Ask for {_LOOPBACK} or localhost")
        elif path == "/metrics":
            self._answer(HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(self.server.registry))
        elif path == "/health":
            well = is_well(health)
            body = json.dumps({"healthy": well, "lag": health.lag, **asdict(health)}).encode()
            self._answer(HTTPStatus.OK if well else HTTPStatus.SERVICE_UNAVAILABLE, "application/json", body)
        else:
            self.send_error(HTTPStatus.NOT_FOUND, "There are /health and /metrics")

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _answer(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
