"""The rows of a Learn stream that no checkpoint covers yet."""

import threading
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ._rows import Rows
from .v1.learn_pb2 import LearnRequest

BACKLOG_BYTES = 64 << 20


class Part(NamedTuple):
    request: bytes
    first: int
    end: int
    size: int


class Backlog:
    """gRPC's threads draw the caller's batches through it, one thread at a time."""

    def __init__(self, batches: Iterator[Rows], first_row: int) -> None:
        self.failure: BaseException | None = None
        """What the caller's iterable has raised. The stream then ends as if it had no more."""
        self._source = ((rows, start, stop) for rows in batches for start, stop in rows.parts)
        self._drawing = threading.Lock()
        self._changed = threading.Condition()
        self._parts = deque[Part]()
        self._next, self._bytes, self._limit = first_row, 0, BACKLOG_BYTES
        self._ended = False
        self._attempt = 0

    def restart(self) -> int:
        """Ends the sending of any earlier attempt, and returns the number of the first row that is kept."""
        with self._changed:
            self._attempt += 1
            self._changed.notify_all()
            return self._parts[0].first if self._parts else self._next

    def is_empty(self) -> bool:
        return not self._parts

    def trim(self, row: int, checkpoint_bytes: int) -> None:
        """Forgets the parts that end by a row. A large checkpoint earns room for more, so that those are rarer."""
        with self._changed:
            while self._parts and self._parts[0].end <= row:
                self._bytes -= self._parts.popleft().size
            self._limit = max(BACKLOG_BYTES, 8 * checkpoint_bytes)
            self._changed.notify_all()

    def requests(self, first: LearnRequest) -> Iterator[LearnRequest | bytes]:
        """Returns those of the attempt that has just restarted."""
        return self._requests(first, self._attempt)

    def _requests(self, first: LearnRequest, attempt: int) -> Iterator[LearnRequest | bytes]:
        yield first
        row, unasked = first.setup.first_row, 0
        while part := self._part_at(row, attempt):
            row, unasked = part.end, unasked + part.size
            yield part.request
            if unasked >= self._limit // 2:  # The answer then comes before the room runs out.
                yield LearnRequest(checkpoint=True)
                unasked = 0

    def _part_at(self, row: int, attempt: int) -> Part | None:
        """Waits for the first part that starts at a row or after it. It returns None if there will be none."""
        while True:
            with self._changed:
                if attempt != self._attempt:
                    return None
                if unsent := list(takewhile(lambda part: part.first >= row, reversed(self._parts))):
                    return unsent[-1]
                if self._ended:
                    return None
                if self._bytes >= self._limit:
                    self._changed.wait()
                    continue
                following = self._next
            self._draw(following)

    def _draw(self, row: int) -> None:
        with self._drawing:
            if row < self._next or self._ended:  # The thread of an earlier attempt has drawn meanwhile.
                return
            try:
                rows, start, stop = next(self._source)
                request = rows.encode(LearnRequest(), "part", start, stop)
            except BaseException as failure:
                self.failure = None if isinstance(failure, StopIteration) else failure
                self._ended = True
                return
            with self._changed:
                self._parts.append(Part(request, row, row + stop - start, len(request) + 256))
                self._next, self._bytes = self._parts[-1].end, self._bytes + self._parts[-1].size
