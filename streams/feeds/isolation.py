"""Reads a feed in a child process. A small document can cost feedparser hours or gigabytes, and a thread cannot be
stopped."""

import asyncio
import contextlib
import math
import resource
import sys

import msgspec

from streams.feeds.errors import FeedError
from streams.feeds.reading import Reading, read_feed

MAX_MEMORY = 2**30


async def read_apart(body: bytes, charset: str, base: str, seconds: float) -> Reading:
    """As `read_feed`, within `seconds` and `MAX_MEMORY`."""
    pipe = asyncio.subprocess.PIPE
    try:
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
        )
    except OSError as error:  # out of memory, processes or files, which may pass
        raise FeedError(f"the parser could not be started: {error.strerror}") from None
    try:
        async with asyncio.timeout(seconds):
            output, _ = await child.communicate(msgspec.msgpack.encode((body, charset, base, seconds)))
    except TimeoutError:
        raise FeedError(f"too slow: not parsed within {seconds:g} s") from None
    finally:
        if child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                child.kill()
            await child.wait()
    if child.returncode:
        raise FeedError(f"the parser ended with status {child.returncode}")
    answer: Reading | str = msgspec.msgpack.decode(output, type=Reading | str)
    if isinstance(answer, str):
        raise FeedError(answer)
    return answer


def _answer(job: bytes) -> bytes:
    body, charset, base, seconds = msgspec.msgpack.decode(job, type=tuple[bytes, str, str, float])
    # The limit on time is for when the parent has been killed.
    for kind, limit in ((resource.RLIMIT_AS, MAX_MEMORY), (resource.RLIMIT_CPU, math.ceil(seconds) + 1)):
        with contextlib.suppress(ValueError, OSError):  # it is lower already, or this is macOS
            resource.setrlimit(kind, (limit, limit))
    try:
        return msgspec.msgpack.encode(read_feed(body, charset, base))
    except FeedError as error:
        cause = str(error)
    except MemoryError:
        cause = f"too large: parsing it takes over {MAX_MEMORY >> 30} GiB"
    except Exception as error:
        cause = f"cannot be parsed ({type(error).__name__}: {error!s:.100})"
    return msgspec.msgpack.encode(cause)


if __name__ == "__main__":
    sys.stdout.buffer.write(_answer(sys.stdin.buffer.read()))
