"""Prometheus metrics, labelled by route template so that ids make no new series."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)


class Monitor:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._requests = Counter(
            "costline_requests", "Requests answered", ["method", "route", "status"], registry=self._registry
        )
        self._seconds = Histogram(
            "costline_request_seconds",
            "Time taken to answer",
            ["method", "route"],
            buckets=_SECONDS,
            registry=self._registry,
        )
        self._charged = self._gauge("costline_memory_charged_bytes", "The part of the memory budget that is taken")
        self._waiting = self._gauge("costline_memory_waiting", "Requests and jobs that wait for memory")
        self._series = cache(self._new_series)
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        requests, duration = self._series(method, route, status)
        requests.inc()
        duration.observe(seconds)

    def observe_memory(self, charged_bytes: int, waiting: int) -> None:
        self._charged.set(charged_bytes)
        self._waiting.set(waiting)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(name, meaning, registry=self._registry, multiprocess_mode="sum")

    def _new_series(self, method: str, route: str, status: int) -> tuple[Counter, Histogram]:
        return self._requests.labels(method, route, status), self._seconds.labels(method, route)
