"""Takes work on loopback from whoever has the token, and does it on Blender's main thread."""

import contextlib
import ctypes
import json
import os
import queue
import secrets
import select
import socket
import threading
from dataclasses import dataclass, field
from pathlib import Path

import bpy

from . import work

GREETING = b"playcrew-bridge 1\n"
MAX_REQUEST = 32 << 20
PERIOD = 0.02
PATIENCE = 5


class Interrupted(BaseException):
    """The caller has hung up. A script's `except Exception` does not catch it."""


@dataclass
class Task:
    request: work.Json
    answer: work.Json = field(default_factory=dict)
    done: threading.Event = field(default_factory=threading.Event)
    is_dropped: bool = False


class Bridge:
    def __init__(self, address_file: Path, listener: socket.socket | None = None) -> None:
        self.address_file = address_file
        self.token = secrets.token_hex(32)
        self.listener = listener or socket.create_server(("127.0.0.1", 0))
        self.tasks: queue.Queue[Task] = queue.Queue()
        self.current: Task | None = None
        self.is_open = True
        self.publish()
        threading.Thread(target=self.listen, daemon=True).start()

    def publish(self) -> None:
        self.address_file.parent.mkdir(parents=True, exist_ok=True)
        self.address_file.unlink(missing_ok=True)
        handle = os.open(self.address_file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with open(handle, "w") as file:
            json.dump({"port": self.listener.getsockname()[1], "token": self.token}, file)

    def close(self) -> None:
        self.is_open = False
        # Another Blender may have taken the file over.
        with contextlib.suppress(OSError):
            if self.token in self.address_file.read_text():
                self.address_file.unlink()

    def listen(self) -> None:
        with self.listener:
            while self.is_open:
                if select.select([self.listener], [], [], 5 * PERIOD)[0]:
                    threading.Thread(target=self.attend, args=self.listener.accept()[:1], daemon=True).start()

    def attend(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError, ValueError, RecursionError):
            connection.settimeout(PATIENCE)
            connection.sendall(GREETING)
            with connection.makefile("rb") as incoming:
                request = json.loads(incoming.readline(MAX_REQUEST))
            connection.sendall(json.dumps(self.answer(request, connection)).encode() + b"\n")

    def answer(self, request: object, connection: socket.socket) -> work.Json:
        if not isinstance(request, dict) or not secrets.compare_digest(
            str(request.get("token")).encode(), self.token.encode()
        ):
            return {"error": "the token is wrong"}
        if request.get("stop"):
            self.close()
            return {}
        task = Task(request)
        self.tasks.put(task)
        while not task.done.wait(PERIOD) and self.is_open:
            if select.select([connection], [], [], 0)[0]:
                self.drop(task)
                break
        return task.answer or {"error": "the work was dropped"}

    def drop(self, task: Task) -> None:
        task.is_dropped = True
        if self.current is task:
            main = ctypes.c_ulong(threading.main_thread().ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(main, ctypes.py_object(Interrupted))

    def serve_one(self, wait: float) -> None:
        with contextlib.suppress(queue.Empty, Interrupted):
            task = self.current = self.tasks.get(timeout=wait)
            try:
                if not task.is_dropped:
                    request = task.request
                    task.answer = work.attempt(
                        lambda output: work.perform(request["work"], request.get("scratch", ""), output)
                    )
            finally:
                self.current = None
                task.done.set()

    def serve_until_closed(self) -> None:
        while self.is_open:
            self.serve_one(wait=5 * PERIOD)

    def serve_between_frames(self) -> None:
        def turn() -> float | None:
            # A timer has no window, and operators need one.
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
                self.serve_one(wait=0)
            return PERIOD if self.is_open else None

        bpy.app.timers.register(turn, persistent=True)
