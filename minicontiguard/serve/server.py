"""Our own server. One thread reads every request that has arrived, scores the short ones together, and replies.

With a thread for each connection, handing the interpreter's lock around would cost more than scoring a chat line does.
"""

import asyncio
import socket
import time
from contextlib import suppress
from wsgiref.types import WSGIEnvironment

from minicontiguard.serve.app import Application
from minicontiguard.serve.backlog import Job, Outcome, as_rejection
from minicontiguard.serve.connection import MAX_HEAD, Connection
from minicontiguard.serve.messages import Rejection, Reply

MAX_CONNECTIONS = 128
SYSTEM_QUEUE = 1024  # further clients, which wait to be accepted
TICK = 0.05  # seconds between looks at the connections' deadlines, and at whether their clients are still there
HUNG_UP = 499  # the status, in the log and the metrics, of a request whose client left. It is nginx's
QUIET_TURNS = 8  # of the event loop: as many as it takes to accept a connection and read its request


class Server:
    """It listens from the moment that it is made, and answers while `run` runs."""

    def __init__(self, app: Application, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.app = app
        self.listener = socket.create_server((host, port), family=family, backlog=SYSTEM_QUEUE)
        self.listener.setblocking(False)
        self.address, self.port = self.listener.getsockname()[:2]
        self.connections: dict[Connection, asyncio.Task[None]] = {}
        self.places = asyncio.Semaphore(MAX_CONNECTIONS)
        self.has_jobs = asyncio.Event()
        self.stopping = False

    @property
    def url(self) -> str:
        host = f"[{self.address}]" if ":" in self.address else self.address
        return f"http://{host}:{self.port}"

    def run(self) -> None:
        """Serve until `stop` is called and the requests in hand are answered."""
        self.app.model.watch()
        with self.listener:
            asyncio.run(self.serve())

    def stop(self) -> None:
        """A signal handler or another thread may call this."""
        self.stopping = True

    async def serve(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            accepting = tasks.create_task(self.accept_connections())
            scoring = tasks.create_task(self.score_batches())
            while not self.stopping:
                await self.enforce_deadlines()
            accepting.cancel()
            while self.connections:
                await self.enforce_deadlines()
            scoring.cancel()

    async def enforce_deadlines(self) -> None:
        await asyncio.sleep(TICK)
        now = time.monotonic()
        for connection, conversation in self.connections.items():
            if now > connection.deadline or (self.stopping and connection.idle):
                connection.cut_off()
            elif connection.waiting and connection.has_hung_up():
                conversation.cancel()  # and with it the outcome that it awaits, which abandons the job

    async def accept_connections(self) -> None:
        while True:
            await self.places.acquire()
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(self.listener)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                reader, writer = await asyncio.open_connection(sock=client, limit=MAX_HEAD)
            except OSError:  # the client has gone already, or the process is out of file descriptors for now
                self.places.release()
                await asyncio.sleep(TICK)
                continue
            writer.transport.set_write_buffer_limits(0)  # so that a reply counts as written only when all of it is
            connection = Connection(reader, writer)
            self.connections[connection] = asyncio.create_task(self.converse(connection))

    async def converse(self, connection: Connection) -> None:
        try:
            with suppress(EOFError, OSError):  # the client has gone, or was cut off
                await self.exchange(connection)
                while connection.reusable:
                    await self.exchange(connection)
                await connection.linger()
        finally:
            connection.cut_off()
            del self.connections[connection]
            self.places.release()

    async def exchange(self, connection: Connection) -> None:
        """Read one request, and write its reply."""
        try:
            environ = await connection.read_head()
        except Rejection as rejection:
            await connection.write(*self.app.conclude({}, rejection, time.monotonic()))
            return
        started = time.monotonic()
        try:
            outcome = await self.respond(connection, environ)
        except asyncio.CancelledError:
            self.app.record(environ, HUNG_UP, started)
            raise
        if self.stopping or len(self.connections) >= MAX_CONNECTIONS:  # make room for a client that may be waiting
            connection.reusable = False
        await connection.write(*self.app.conclude(environ, outcome, started))

    async def respond(self, connection: Connection, environ: WSGIEnvironment) -> Outcome:
        try:
            admitted = self.app.admit(environ)
            if not isinstance(admitted, Reply):
                return await self.submit(admitted(await connection.read_body(environ)))
            outcome: Outcome = admitted
        except Exception as error:
            outcome = as_rejection(error)
        await asyncio.sleep(0)  # nothing was waited for, so a client that pipelines would keep the loop to itself
        return outcome

    def submit(self, job: Job) -> asyncio.Future[Outcome]:
        backlog = self.app.backlog_for(job)
        if backlog is not self.app.short_jobs:
            return asyncio.wrap_future(backlog.submit(job))
        outcome = asyncio.get_running_loop().create_future()
        backlog.add(job, outcome)
        self.has_jobs.set()
        return outcome

    async def score_batches(self) -> None:
        while True:
            await self.has_jobs.wait()
            await self.gather_arrivals()
            self.app.short_jobs.answer_next_batch()
            if self.app.short_jobs:
                self.has_jobs.set()

    async def gather_arrivals(self) -> None:
        """Let the connections run until no more jobs come. Each has one job at most, so that is soon."""
        while self.has_jobs.is_set():
            self.has_jobs.clear()
            for _ in range(QUIET_TURNS):
                await asyncio.sleep(0)
