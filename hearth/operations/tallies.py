"""Counters that every process adds to the database every few seconds, so that any web server can report the sums."""

import json
import logging
import threading
import time
from collections import defaultdict
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse

from hearth.operations.models import Tally
from hearth.web.middleware import Handler

logger = logging.getLogger(__name__)
FLUSH_SECONDS = 3
BUCKETS = ("0.01", "0.05", "0.1", "0.25", "1.0", "5.0", "30.0", "120.0", "+Inf")


class Counters:
    def __init__(self) -> None:
        self.pending: defaultdict[str, float] = defaultdict(float)
        self.lock = threading.Lock()

    def add(self, name: str, amount: float = 1, **labels: str) -> None:
        self._add(json.dumps({"name": name, "labels": labels}, sort_keys=True), amount)

    def observe(self, name: str, seconds: float, **labels: str) -> None:
        for bound in BUCKETS:
            self.add(f"{name}_bucket", seconds <= float(bound), le=bound, **labels)
        self.add(f"{name}_count", 1, **labels)
        self.add(f"{name}_sum", seconds, **labels)

    def flush(self) -> None:
        with self.lock:
            taken, self.pending = self.pending, defaultdict(float)
        try:
            _store(taken)
        except (DatabaseError, InterfaceError) as error:
            logger.debug("counters kept for later", extra={"error": str(error)})
            for sample, amount in taken.items():
                self._add(sample, amount)

    def _add(self, sample: str, amount: float) -> None:
        with self.lock:
            if not self.pending:
                self._flush_soon()
            self.pending[sample] += amount

    def _flush_soon(self) -> None:
        def flush_and_close() -> None:
            self.flush()
            connection.close()

        timer = threading.Timer(FLUSH_SECONDS, flush_and_close)
        timer.daemon = True
        timer.start()


counters = Counters()


def count_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        # By the route's name, so that no visitor can make up a label.
        route = request.resolver_match.url_name if request.resolver_match else None
        if route and route not in ("healthz", "metrics"):
            counters.add("hearth_requests_total", route=route, status=str(response.status_code))
            counters.observe("hearth_request_seconds", time.perf_counter() - start, route=route)
        return response

    return middleware if settings.METRICS_TOKEN else get_response


def count_job(task: str, outcome: str, seconds: float, **_: Any) -> None:
    if settings.METRICS_TOKEN:
        counters.add("hearth_job_attempts_total", task=task, outcome=outcome)
        counters.observe("hearth_job_seconds", seconds, task=task)


def _store(amounts: dict[str, float]) -> None:
    samples = sorted(amounts)  # one order for all, or two processes could deadlock
    if samples:
        with transaction.atomic():
            Tally.objects.bulk_create([Tally(sample) for sample in samples], ignore_conflicts=True)
            for sample in filter(amounts.get, samples):
                Tally.objects.filter(pk=sample).update(value=F("value") + amounts[sample])
