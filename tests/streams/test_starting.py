import logging
import time

from streams import starting


def test_only_a_slow_start_is_explained(caplog, monkeypatch):
    caplog.set_level(logging.INFO, starting.log.name)
    with starting.explaining_slow_kernels():
        pass
    assert not caplog.messages
    monkeypatch.setattr(starting, "SLOW_SECONDS", 0)
    with starting.explaining_slow_kernels():
        deadline = time.monotonic() + 10
        while not caplog.messages and time.monotonic() < deadline:
            time.sleep(0.01)
    assert "compiling the kernels" in caplog.text
