"""msgpack-rpc over TCP, on loopback. Replies go out when they are ready, in any order."""

import math
import os
import sched
import selectors
import socket
from collections import Counter
from concurrent.futures import Future
from typing import Any

import msgpack

from airsim_bridge.settings import LOOPBACK, StandinSettings
from airsim_bridge.standin import wire
from airsim_bridge.standin.api import NAMED, VEHICLE, Api
from airsim_bridge.standin.faults import Faults
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

_REQUEST, _RESPONSE = 0, 1
_POLL_S = 0.05
_MAX_REQUEST_BYTES = 1 << 20
_MAX_UNSENT_BYTES = 1 << 27


class _Peer:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection = connection
        self.requests = msgpack.Unpacker(max_buffer_size=_MAX_REQUEST_BYTES)
        self.unsent = bytearray()


class Server:
    def __init__(self, settings: StandinSettings) -> None:
        self.faults = Faults()
        self.calls: Counter[str] = Counter()
        self.api = Api(settings, self.faults)
        self._as_lists = settings.dialect == "colosseum"
        try:
            self._listener = socket.create_server((LOOPBACK, settings.port))
        except OSError as error:
            raise TtqlError(
                f"can't listen on {LOOPBACK}:{settings.port} ({os.strerror(error.errno or 0)}). "
                "Name another port, or port:=0 for a free one."
            ) from error
        self.port = self._listener.getsockname()[1]
        # Unlike epoll, select keeps timeouts that are under a millisecond.
        self._selector = selectors.SelectSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._peers: set[_Peer] = set()
        self._late = sched.scheduler()
        self._packer = msgpack.Packer(use_single_float=True)

    def run(self, stop: StopRequest) -> None:
        while not stop:
            late_s = self._late.run(blocking=False)
            wait_s = min(self.api.catch_up(), _POLL_S, _POLL_S if late_s is None else late_s)
            for key, events in self._selector.select(max(wait_s, 0)):
                if key.data is None:
                    self._accept()
                elif events & selectors.EVENT_READ:
                    self._receive(key.data)
                else:
                    self._flush(key.data)
            if self.api.restarted:
                self.api.restarted = False
                self._drop_all()

    def close(self) -> None:
        self._drop_all()
        self._selector.close()
        self._listener.close()

    def _accept(self) -> None:
        peer = _Peer(self._listener.accept()[0])
        self._peers.add(peer)
        self._selector.register(peer.connection, selectors.EVENT_READ, peer)

    def _drop(self, peer: _Peer) -> None:
        if peer in self._peers:
            self._peers.remove(peer)
            self._selector.unregister(peer.connection)
            peer.connection.close()

    def _drop_all(self) -> None:
        for peer in list(self._peers):
            self._drop(peer)

    def _receive(self, peer: _Peer) -> None:
        try:
            data = peer.connection.recv(1 << 16)
            peer.requests.feed(data)
            requests = list(peer.requests)
        except (OSError, ValueError, TypeError, msgpack.UnpackException):
            data, requests = b"", []
        if not data or not all(map(_is_request, requests)):
            self._drop(peer)
            return
        for _, number, name, arguments in requests:
            self.calls[name] += 1
            delay_s = self.faults.delays_s.get(name, 0)
            if delay_s == 0:
                self._execute(peer, number, name, arguments)
            elif delay_s < math.inf:
                self._late.enter(delay_s, 0, self._execute, (peer, number, name, arguments))

    def _execute(self, peer: _Peer, number: int, name: str, arguments: list[Any]) -> None:
        def succeed(result: Any) -> None:
            if spoil := self.faults.results.get(name):
                result = spoil(result)
            self._reply(peer, number, None, wire.with_lists(result) if self._as_lists else result)

        if name not in self.api.methods:
            return self._reply(peer, number, wire.unknown_method(name, arguments), None)
        method, kinds = self.api.methods[name]
        if len(arguments) != len(kinds):
            return self._reply(peer, number, wire.wrong_count(name, arguments, len(kinds)), None)
        self.api.catch_up()
        try:
            result = method(*self._converted(arguments, kinds))
            if not isinstance(result, Future):
                return succeed(result)
        except wire.CallError as error:
            return self._reply(peer, number, wire.thrown(name, arguments, error), None)
        return result.add_done_callback(lambda done: succeed(done.result()))

    def _converted(self, arguments: list[Any], kinds: list[wire.Kind]) -> list[Any]:
        values = []
        for argument, kind in zip(arguments, kinds, strict=True):
            if kind is not NAMED:
                values.append(wire.converted(argument, kind, self._as_lists))
            elif wire.converted(argument, str, self._as_lists) not in ("", VEHICLE):
                raise wire.CallError(f"Vehicle API for '{argument}' is not available")
        return values

    def _reply(self, peer: _Peer, number: int, error: str | None, result: Any) -> None:
        peer.unsent += self._packer.pack([_RESPONSE, number, error, result])
        self._flush(peer)

    def _flush(self, peer: _Peer) -> None:
        if peer not in self._peers:
            return
        try:
            del peer.unsent[: peer.connection.send(peer.unsent)]
        except BlockingIOError:
            if len(peer.unsent) > _MAX_UNSENT_BYTES:
                self._drop(peer)
                return
        except OSError:
            self._drop(peer)
            return
        events = selectors.EVENT_READ | (selectors.EVENT_WRITE if peer.unsent else 0)
        self._selector.modify(peer.connection, events, peer)


def _is_request(message: Any) -> bool:
    kinds = list(map(type, message)) if isinstance(message, list) else []
    return kinds == [int, int, str, list] and message[0] == _REQUEST
