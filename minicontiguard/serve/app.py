"""The WSGI application: routes, and what every request goes through."""

import logging
import os
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIEnvironment

from minicontiguard.detector import THRESHOLD, Assessment, Detector
from minicontiguard.errors import UserError
from minicontiguard.serve import batch, moderations, perspective
from minicontiguard.serve.access import Access
from minicontiguard.serve.body import read_body
from minicontiguard.serve.current import CurrentModel
from minicontiguard.serve.messages import Refusal, Reply, json_reply

SCORERS = 2  # few, so that memory does not grow with the clients; two, so that a long request does not hold up the rest
MAX_SPANS = 20_000  # in one batch, as each makes the reply longer

log = logging.getLogger(__package__)


class Application:
    """Serves the model at `model`, or the shipped one. The key, if one is wanted, comes from the environment."""

    def __init__(
        self, model: str | os.PathLike[str] | None = None, threshold: float = THRESHOLD, public_url: str | None = None
    ) -> None:
        if not 0 <= threshold <= 1:
            raise UserError(f"the threshold is {threshold}; choose one from 0 to 1")
        logging.basicConfig(level=logging.INFO, format="%(asctime)s [%(process)d] %(message)s")
        self.threshold = threshold
        self.access = Access(public_url)
        self.model = CurrentModel(model)
        self.scorers = ThreadPoolExecutor(SCORERS)
        self.routes: dict[str, tuple[str, Callable[[WSGIEnvironment], Reply]]] = {
            "/health": ("GET", self.health),
            "/$discovery/rest": ("GET", self.discovery),
            perspective.PATH: ("POST", self.analyze),
            "/batch": ("POST", self.analyze_batch),
            moderations.PATH: ("POST", self.moderate),
        }

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        started, path = time.monotonic(), environ.get("PATH_INFO", "")
        reply = self.respond(path, environ)
        headers = {
            "Content-Type": reply.content_type,
            "Content-Length": str(len(reply.body)),
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
        }
        if reply.status == 405:
            headers["Allow"] = self.routes[path][0]
        start_response(f"{reply.status} {HTTPStatus(reply.status).phrase}", list(headers.items()))
        # Nothing that the client wrote is logged, not even an unknown path.
        log.info(
            "%s %d %.0f ms", path if path in self.routes else "-", reply.status, (time.monotonic() - started) * 1e3
        )
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [reply.body]

    def respond(self, path: str, environ: WSGIEnvironment) -> Reply:
        refuse = moderations.refuse if path.startswith("/v1/") else perspective.refuse
        try:
            if path not in self.routes:
                raise Refusal(f"there is no such path; use one of {', '.join(self.routes)}", 404)
            method, handler = self.routes[path]
            if environ["REQUEST_METHOD"].replace("HEAD", "GET") != method:
                raise Refusal(f"use {method} for this path", 405)
            if path != "/health":  # load balancers ask under any name, or none
                self.access.check_host(environ)
            return handler(environ)
        except Refusal as refusal:
            return refuse(refusal)
        except Exception as error:  # its message may quote the text, so it is left out
            log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return refuse(Refusal("the server failed, and nothing was assessed; see its log", 500, "INTERNAL"))

    def health(self, environ: WSGIEnvironment) -> Reply:
        detector = self.model.get()
        status = "stale" if self.model.stale else "ok"
        return json_reply({"status": status, "model": detector.id, "attributes": perspective.attributes(detector)})

    def discovery(self, environ: WSGIEnvironment) -> Reply:
        return perspective.discovery(self.access.root(environ))

    def analyze(self, environ: WSGIEnvironment) -> Reply:
        self.access.check_key(environ.get("QUERY_STRING", ""), environ)
        body, detector = read_body(environ), self.model.get()
        query = perspective.parse(body, perspective.attributes(detector))
        return perspective.answer(query, self.assess(detector, query.texts), detector.id)

    def analyze_batch(self, environ: WSGIEnvironment) -> Reply:
        """Each call is answered or refused on its own. The key may be on the batch, or on each call."""
        trusted = self.access.has_key(environ.get("QUERY_STRING", ""), environ)
        calls, detector = batch.split(environ.get("CONTENT_TYPE", ""), read_body(environ)), self.model.get()
        queries, replies = {}, {}
        for n, call in enumerate(calls):
            try:
                if not trusted:
                    self.access.check_key(call.query, call.headers)
                if (call.method, call.path) != ("POST", perspective.PATH):
                    raise Refusal(f"a batch may hold only POST {perspective.PATH}", 404)
                queries[n] = perspective.parse(call.body, perspective.attributes(detector))
            except Refusal as refusal:
                replies[n] = perspective.refuse(refusal)
        if sum(len(query.spans) for query in queries.values()) > MAX_SPANS:
            raise Refusal(f"the batch asks about over {MAX_SPANS:,} sentences; split it")
        found = self.assess(detector, (text for query in queries.values() for text in query.texts))
        replies |= {n: perspective.answer(query, found, detector.id) for n, query in queries.items()}
        return batch.join(calls, [replies[n] for n in range(len(calls))])

    def moderate(self, environ: WSGIEnvironment) -> Reply:
        self.access.check_key(environ.get("QUERY_STRING", ""), environ)
        texts, detector = moderations.parse(read_body(environ)), self.model.get()
        found = self.assess(detector, texts)
        return moderations.answer([found[text] for text in texts], self.threshold, detector.id)

    def assess(self, detector: Detector, texts: Iterable[str]) -> dict[str, Assessment]:
        distinct = list(dict.fromkeys(texts))
        return self.scorers.submit(lambda: dict(zip(distinct, detector.assess(distinct), strict=True))).result()
