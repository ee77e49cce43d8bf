"""A lock on S3: an object that its holder keeps rewriting, each time on condition that nobody else has.

A waiter takes over once it has seen the object stand still for a whole lease, timed on its own clock, so clocks need
not agree. A free lock is an object too, since fewer servers have conditional deletes than conditional writes.
"""

import random
import threading
import time
import uuid
from contextlib import suppress
from typing import Self

import msgspec

from ioclake.errors import IoclakeError
from ioclake.storage.bucket import Bucket, Version

_BEATS_PER_LEASE = 6


class LockLost(IoclakeError):
    """The lease ran out while its holder was paused or cut off, and somebody else took the lock."""


class _State(msgspec.Struct):
    holder: str
    seconds: float
    """How long the object may stand still before the lock is free. 0 once it is released."""
    nonce: str
    """Gives every write an ETag of its own."""


class Lease:
    def __init__(self, bucket: Bucket, name: str, seconds: float) -> None:
        self._bucket, self._key, self._seconds = bucket, f"locks/{name}", seconds
        self._holder = uuid.uuid4().hex
        self._etag: str | None = None
        self._written_at = 0.0, 0.0
        self._writing = threading.Lock()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        self._bucket.require_conditional_writes("locks/.probe")
        seen, since, pause = None, 0.0, 0.05
        while True:
            asked = time.monotonic()
            current = self._bucket.find(self._key)
            if current != seen:
                seen, since = current, time.monotonic()
            seconds = self._state(current).seconds if current else 0
            if not seconds or asked - since >= seconds:
                self._etag = current.etag if current else None
                if self._write(self._seconds):
                    break
            time.sleep(random.uniform(pause / 2, pause))
            pause = min(pause * 1.5, 1, self._seconds / _BEATS_PER_LEASE)
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        # Every write was checked when it was made, and a lock that cannot be released runs out.
        with self._writing, suppress(IoclakeError):
            self._ended.set()
            self._rewrite(0)

    def prove(self) -> None:
        """Raises LockLost unless the lock is still ours. Soon after a write, nobody can have waited out the lease."""
        # Both clocks, since one can be set and the other stands still while the machine sleeps.
        ages = time.monotonic() - self._written_at[0], abs(time.time() - self._written_at[1])
        if max(ages) > 2 * self._seconds / _BEATS_PER_LEASE:
            self.renew()

    def renew(self) -> None:
        """Prove that the lock has been ours without a break, and start a fresh lease. Raises LockLost."""
        with self._writing:
            if not self._ended.is_set() and not self._rewrite(self._seconds):
                raise self.lost()

    def lost(self) -> LockLost:
        return LockLost(
            f"This process was paused or cut off for so long that another took {self._bucket.location}/{self._key}, "
            "so it has stopped writing. Run the command again."
        )

    def _beat(self) -> None:
        while not self._ended.wait(self._seconds / _BEATS_PER_LEASE):
            with suppress(IoclakeError):  # the next beat may get through, and the holder's next write finds out
                self.renew()

    def _rewrite(self, seconds: float) -> bool:
        if self._write(seconds):
            return True
        # An earlier write of ours may have arrived although its reply did not.
        current = self._bucket.find(self._key)
        if not current or self._state(current).holder != self._holder:
            return False
        self._etag = current.etag
        return self._write(seconds)

    def _write(self, seconds: float) -> bool:
        state = _State(self._holder, seconds, uuid.uuid4().hex)
        sent_at = time.monotonic(), time.time()
        if etag := self._bucket.swap(self._key, msgspec.json.encode(state), self._etag):
            self._etag, self._written_at = etag, sent_at
        return etag is not None

    def _state(self, version: Version) -> _State:
        try:
            return msgspec.json.decode(version.data, type=_State)
        except msgspec.DecodeError:
            return _State("", self._seconds, "")  # a damaged lock runs out like a dead holder's
