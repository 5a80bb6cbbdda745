"""A worker process where forking is not safe: a new interpreter. It has the interface of `forked.py`."""

import multiprocessing
from collections.abc import Callable
from typing import Any

_Serve = Callable[[Any, Callable[[], object]], None]


class Process:
    def __init__(self, serve: _Serve) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("spawn").Process(target=_run, args=(serve, far_end), daemon=True)
        with far_end:
            self._process.start()

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.join()
        self._process.close()
        self.pipe.close()


def may_start() -> bool:
    return not multiprocessing.current_process().daemon


def _run(serve: _Serve, pipe: object) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    serve(pipe, parent.join)
