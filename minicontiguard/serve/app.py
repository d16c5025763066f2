"""The application: its routes, and the steps that every request goes through under any server."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIEnvironment

from minicontiguard.detector import Detector
from minicontiguard.serve import batch, discovery, moderations, perspective
from minicontiguard.serve.access import Access
from minicontiguard.serve.background import BackgroundProcess, half_the_threads
from minicontiguard.serve.backlog import Backlog, Outcome
from minicontiguard.serve.body import read_body
from minicontiguard.serve.current import CurrentModel
from minicontiguard.serve.jobs import Answers, Job, answer_together, as_refusal
from minicontiguard.serve.messages import Refusal, Reply, json_reply
from minicontiguard.serve.metrics import Metrics
from minicontiguard.terms import Terms

METHODS = {
    "/health": "GET",
    "/metrics": "GET",
    "/$discovery/rest": "GET",
    perspective.PATH: "POST",
    "/batch": "POST",
    moderations.PATH: "POST",
}
SHORT_BODY = 2 << 10  # bytes. A request up to this size is scored in the server's own process
LONG_BODY = 32 << 10  # and one over this has a process apart, so that a long comment never waits for a megabyte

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
        terms: Terms | None = None,
    ) -> None:
        logging.basicConfig(level=logging.INFO, format="%(asctime)s [%(process)d] %(message)s")
        self.access = Access(public_url)
        self.model = CurrentModel(model, threshold, terms)
        self.metrics = Metrics()
        self.processes = [BackgroundProcess(), BackgroundProcess()]
        self.short_jobs = Backlog(partial(self.answer, self.answer_here))
        self.medium_jobs, self.long_jobs = (Backlog(partial(self.answer, each.answer)) for each in self.processes)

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
            outcome = as_refusal(error)
        status, headers, body = self.conclude(environ, outcome, started)
        start_response(status, headers)
        return [body]

    def admit(self, environ: WSGIEnvironment) -> Reply | Callable[[bytes], Job]:
        """Check a request's head. The result is its reply, or else what makes a job of its body."""
        path, query = environ.get("PATH_INFO", ""), environ.get("QUERY_STRING", "")
        if path not in METHODS:
            raise Refusal(f"there is no such path; use one of {', '.join(METHODS)}", 404)
        if environ["REQUEST_METHOD"].replace("HEAD", "GET") != METHODS[path]:
            raise Refusal(f"use {METHODS[path]} for this path", 405)
        if path == "/health":  # load balancers ask under any name, or none
            return self.health()

        self.access.check_host(environ)
        if path == "/$discovery/rest":
            return discovery.describe(self.access.root(environ))
        if path == "/batch":  # the key may be on the batch, or on each call
            access = None if self.access.has_key(query, environ) else self.access
            return partial(Job, partial(batch.parse, environ.get("CONTENT_TYPE", ""), access))

        self.access.check_key(query, environ)
        if path == "/metrics":
            return self.metrics.reply()
        return partial(Job, moderations.parse if path == moderations.PATH else perspective.parse)

    def health(self) -> Reply:
        detector = self.model.get()
        status = "stale" if self.model.stale else "ok"
        return json_reply({"status": status, "model": detector.id, "attributes": perspective.attributes(detector)})

    def backlog_for(self, job: Job) -> Backlog:
        if len(job.body) <= SHORT_BODY:
            return self.short_jobs
        return self.medium_jobs if len(job.body) <= LONG_BODY else self.long_jobs

    def answer(self, how: Callable[[Sequence[Job], Detector], Answers], jobs: Sequence[Job]) -> list[Outcome]:
        detector = self.model.get()
        outcomes, verdicts = how(jobs, detector)
        self.metrics.count_texts(detector.id, verdicts)
        return outcomes

    def answer_here(self, jobs: Sequence[Job], detector: Detector) -> Answers:
        sharing_cores = self.model.loading or any(process.busy for process in self.processes)
        with half_the_threads() if sharing_cores else nullcontext():
            return answer_together(jobs, detector)

    def conclude(
        self, environ: WSGIEnvironment, outcome: Outcome, started: float
    ) -> tuple[str, list[tuple[str, str]], bytes]:
        """Log and count a request, and give the status, headers and body to send."""
        path = environ.get("PATH_INFO", "")
        refuse = moderations.refuse if path.startswith("/v1/") else perspective.refuse
        reply = refuse(outcome) if isinstance(outcome, Refusal) else outcome

        route = path if path in METHODS else "-"  # nothing that the client wrote is kept, not even an unknown path
        seconds = time.monotonic() - started
        log.info("%s %d %.0f ms", route, reply.status, seconds * 1e3)
        self.metrics.count_request(self.model.get().id, route, reply.status, seconds)

        headers = [
            ("Content-Type", reply.content_type),
            ("Content-Length", str(len(reply.body))),
            ("Cache-Control", "no-store"),
            ("X-Content-Type-Options", "nosniff"),
        ]
        if reply.status == 405:
            headers.append(("Allow", METHODS[path]))
        body = b"" if environ.get("REQUEST_METHOD") == "HEAD" else reply.body
        return f"{reply.status} {HTTPStatus(reply.status).phrase}", headers, body

    def close(self) -> None:
        """Stop watching the model's folder, and end the background processes. Both also end with this process."""
        self.model.close()
        for process in self.processes:
            process.close()
