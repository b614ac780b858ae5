"""A process for each contender, so that their thread pools never meet and a crash loses one row."""

import multiprocessing
import os
import sys

from benchmarks.contenders import driver


class Failure(Exception):
    """A contender raised, crashed or ran out of time."""


class Worker:
    def __init__(self, contender, limit):
        self.contender, self.limit = contender, limit
        self._process = None

    def send(self, request, *arguments):
        """Start ``prepare(case)``, or any method of the driver that it made."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(
                target=_serve, args=(self.contender, theirs), daemon=True
            )
            self._process.start()
            theirs.close()
        self._pipe.send((request, arguments))

    def receive(self):
        try:
            if not self._pipe.poll(self.limit):
                self.close()
                raise Failure(f"stopped after {self.limit:g} s")
            reply = self._pipe.recv()
        except (EOFError, OSError):
            self.close()
            raise Failure("its process crashed") from None
        if isinstance(reply, Failure):
            raise reply
        return reply

    def ask(self, request, *arguments):
        self.send(request, *arguments)
        return self.receive()

    @property
    def alive(self):
        return self._process is not None

    def close(self):
        if self.alive:
            self._process.kill()
            self._process.join()
            self._process = None


def _serve(contender, pipe):
    os.dup2(2, 1)  # Standard output is for the tables.
    sys.dont_write_bytecode = False
    while True:
        request, arguments = pipe.recv()
        try:
            if request == "prepare":
                current = driver(contender, *arguments)
                reply = current.warm_up()
            else:
                reply = getattr(current, request)(*arguments)
        except Exception as error:
            reply = Failure(f"{type(error).__name__}: {error}")
        pipe.send(reply)
