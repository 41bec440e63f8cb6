"""One connection through a simulator's own Python client, with a deadline on every call.

A client belongs to the thread that made it, can't be used where an event loop is already running
(as in a notebook), and counts its timeout in whole seconds. So it gets a thread of its own, and
the caller keeps the time.
"""

import asyncio
import concurrent.futures
import queue
import select
import socket
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

ResultT = TypeVar("ResultT")

POLL_S = 0.05
_LAST_WAIT_S = 0.5
_CLOSED = "the connection was closed"


class Lost(TtqlError):
    """The simulator is gone, stuck or out of our control. It may come back."""


class Refused(TtqlError):
    """The simulator answered with an error."""


class Link:
    def __init__(self, package: Any, stop: StopRequest) -> None:
        self.package = package
        self._stop = stop
        self._client: Any = None
        self._watch: socket.socket | None = None
        self._closed = self._working = False
        self._left_s = self._timeout_s = 0.0
        self._jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._loop = asyncio.new_event_loop()
        # The transport leaves failed tasks behind when a connection ends. `call` reports that.
        self._loop.set_exception_handler(lambda _loop, _context: None)
        self._thread = threading.Thread(target=self._serve, name="airsim client", daemon=True)
        self._thread.start()

    def connect(self, host: str, port: int, timeout_s: float) -> int:
        """Return the server's version."""

        def greet(_: None) -> Any:
            # The client hides why a connection fails, and quietly reconnects to a simulator that
            # has restarted. An idle second connection shows both.
            self._watch = socket.create_connection((host, port), timeout_s)
            self._client = self.package.MultirotorClient(self._watch.getpeername()[0], port)
            return self._client.getServerVersion()

        return self.call(greet, timeout_s)

    def call(
        self, work: Callable[[Any], ResultT], timeout_s: float, stoppable: bool = True
    ) -> ResultT:
        """Return `work(client)`, run on the client's thread.

        The work may call this again, which renews the deadline and saves a change of threads.
        """
        self._left_s = self._timeout_s = timeout_s
        if threading.current_thread() is self._thread:
            return work(self._client)
        self._check_open()
        answer: concurrent.futures.Future[ResultT] = concurrent.futures.Future()
        self._jobs.put((work, answer))
        while self._left_s > 0:
            try:
                return answer.result(POLL_S)
            except concurrent.futures.TimeoutError:
                # Counting polls leaves out the time that this process spends suspended (Ctrl-Z).
                self._left_s -= POLL_S
                if stoppable:
                    self._stop.check()
                self._check_open()
        raise Lost(f"no answer in {self._timeout_s:.3g} s")

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._loop.call_soon_threadsafe(self._abandon)
            self._jobs.put(None)
            self._thread.join(_LAST_WAIT_S)

    def _check_open(self) -> None:
        if self._closed or (self._watch and select.select([self._watch], [], [], 0)[0]):
            raise Lost(_CLOSED)

    def _abandon(self) -> None:
        if self._working:
            raise SystemExit  # The one exception that gets out of the client's wait.

    def _serve(self) -> None:
        asyncio.set_event_loop(self._loop)
        try:
            for work, answer in iter(self._jobs.get, None):
                self._working = True
                try:
                    answer.set_result(work(self._client))
                except Exception as error:
                    answer.set_exception(_translated(error))
        except SystemExit:
            pass
        finally:
            self._working = False
            self._clean_up()

    def _clean_up(self) -> None:
        for task in (tasks := asyncio.all_tasks(self._loop)):
            task.cancel()
        if self._client:
            self._client.client.close()
        if self._watch:
            self._watch.close()
        if tasks:
            self._loop.run_until_complete(asyncio.wait(tasks, timeout=_LAST_WAIT_S))
        self._loop.close()


def _translated(error: Exception) -> Exception:
    from msgpackrpc import error as rpc

    if isinstance(error, rpc.TransportError | rpc.TimeoutError):
        return Lost(_CLOSED)
    if isinstance(error, rpc.RPCError):
        return Refused(" ".join(str(error).split()))
    if isinstance(error, OSError | UnicodeError):
        return Lost(getattr(error, "strerror", None) or str(error))
    return error
