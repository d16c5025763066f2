"""The application: its routes, and the steps that every request goes through under any server."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIEnvironment

from minicontiguard.detector import Detector
from minicontiguard.serve import moderations, perspective
from minicontiguard.serve.access import Access
from minicontiguard.serve.backlog import Backlog, Cores, Interruptible, Job, Outcome, answer_together, as_rejection
from minicontiguard.serve.current import CurrentModel
from minicontiguard.serve.messages import Rejection, Reply, json_reply, read_body
from minicontiguard.serve.metrics import Metrics
from minicontiguard.terms import TermFiles, Terms

METHODS = {
    "/health": "GET",
    "/metrics": "GET",
    "/$discovery/rest": "GET",
    perspective.PATH: "POST",
    "/batch": "POST",
    moderations.PATH: "POST",
}
SHORT_BODY = 2 << 10  # bytes. A longer request is scored in another thread
LONG_BODY = 32 << 10  # and one over this in a third, so that a long comment never waits for a megabyte
MOST_WAITING = 48  # for each of those two threads. Together they leave our server connections for short requests
MOST_BYTES_WAITING = 4 << 20  # a minute or two of work

log = logging.getLogger(__package__)


class Application:
    """Serves the model at `model`, or the shipped one. The key, if one is wanted, comes from the environment.

    It is a WSGI application. Our own server takes the same steps as `__call__` does, without a thread for each request.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        threshold: float | None = None,
        public_url: str | None = None,
        terms: Terms | TermFiles | None = None,
        *,
        allow_unreadable: bool = False,
        allow_swearing: bool = False,
    ) -> None:
        logging.basicConfig(level=logging.INFO, format="%(asctime)s [%(process)d] %(message)s")
        self.access = Access(public_url)
        self.model = CurrentModel(model, threshold, terms, allow_swearing)
        self.metrics = Metrics()
        self.cores = Cores()
        self.parse_moderation = partial(moderations.parse, allow_unreadable=allow_unreadable)
        self.short_jobs = Backlog(self.answer_short)  # each connection has one at most, which bounds them
        self.medium_jobs = Backlog(self.answer_long, MOST_WAITING, MOST_BYTES_WAITING)
        self.long_jobs = Backlog(self.answer_long, MOST_WAITING, MOST_BYTES_WAITING)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        started = time.monotonic()
        try:
            admitted = self.admit(environ)
            if isinstance(admitted, Reply):
                outcome: Outcome = admitted
            else:
                job = admitted(read_body(environ))
                outcome = self.backlog_for(job).submit(job).result()
        except Exception as error:
            outcome = as_rejection(error)
        status, headers, body = self.conclude(environ, outcome, started)
        start_response(status, headers)
        return [body]

    def admit(self, environ: WSGIEnvironment) -> Reply | Callable[[bytes], Job]:
        """Check a request's head. The result is its reply, or else what makes a job of its body."""
        path, query = environ.get("PATH_INFO", ""), environ.get("QUERY_STRING", "")
        if path not in METHODS:
            raise Rejection(f"there is no such path; use one of {', '.join(METHODS)}", 404)
        if environ["REQUEST_METHOD"].replace("HEAD", "GET") != METHODS[path]:
            raise Rejection(f"use {METHODS[path]} for this path", 405)
        if path == "/health":  # load balancers ask under any name, or none
            return self.health()

        self.access.check_host(environ)
        if path == "/$discovery/rest":
            return perspective.describe(self.access.root(environ))
        if path == "/batch":  # the key may be on the batch, or on each call
            access = None if self.access.has_key(query, environ) else self.access
            return partial(Job, partial(perspective.parse_batch, environ.get("CONTENT_TYPE", ""), access))

        self.access.check_key(query, environ)
        if path == "/metrics":
            return self.metrics.reply()
        return partial(Job, self.parse_moderation if path == moderations.PATH else perspective.parse)

    def health(self) -> Reply:
        detector = self.model.get()
        status = "stale" if self.model.stale else "ok"
        return json_reply({"status": status, "model": detector.id, "attributes": perspective.attributes(detector)})

    def backlog_for(self, job: Job) -> Backlog:
        if len(job.body) <= SHORT_BODY:
            return self.short_jobs
        return self.medium_jobs if len(job.body) <= LONG_BODY else self.long_jobs

    def answer_short(self, jobs: Sequence[Job], is_abandoned: Callable[[], bool]) -> list[Outcome]:
        self.cores.use(shared=self.model.loading or self.has_long_work)
        return self.answer(jobs, self.model.get())

    def answer_long(self, jobs: Sequence[Job], is_abandoned: Callable[[], bool]) -> list[Outcome]:
        self.cores.use(shared=True)
        detector = self.model.get()
        return self.answer(jobs, replace(detector, engine=Interruptible(detector.engine, is_abandoned)))

    def answer(self, jobs: Sequence[Job], detector: Detector) -> list[Outcome]:
        outcomes, verdicts = answer_together(jobs, detector)
        self.metrics.count_texts(detector.id, verdicts)
        return outcomes

    @property
    def has_long_work(self) -> bool:
        return self.medium_jobs.busy or self.long_jobs.busy

    def conclude(
        self, environ: WSGIEnvironment, outcome: Outcome, started: float
    ) -> tuple[str, list[tuple[str, str]], bytes]:
        """Record a request, and give the status, headers and body to send."""
        path = environ.get("PATH_INFO", "")
        refuse = moderations.refuse if path.startswith("/v1/") else perspective.refuse
        reply = refuse(outcome) if isinstance(outcome, Rejection) else outcome
        self.record(environ, reply.status, started)

        headers = [
            ("Content-Type", reply.content_type),
            ("Content-Length", str(len(reply.body))),
            ("Cache-Control", "no-store"),
            ("X-Content-Type-Options", "nosniff"),
        ]
        if reply.status == 405:
            headers.append(("Allow", METHODS[path]))
        if reply.status == 503:
            headers.append(("Retry-After", "1"))
        body = b"" if environ.get("REQUEST_METHOD") == "HEAD" else reply.body
        return f"{reply.status} {HTTPStatus(reply.status).phrase}", headers, body

    def record(self, environ: WSGIEnvironment, status: int, started: float) -> None:
        """Log and count a request."""
        path = environ.get("PATH_INFO", "")
        route = path if path in METHODS else "-"  # nothing that the client wrote is kept, not even an unknown path
        seconds = time.monotonic() - started
        log.info("%s %d %.0f ms", route, status, seconds * 1e3)
        self.metrics.count_request(self.model.get().id, route, status, seconds)

    def close(self) -> None:
        """Stop watching the model's files, which also ends with this process."""
        self.model.close()
