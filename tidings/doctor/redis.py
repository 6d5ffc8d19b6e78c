"""Checks of the Redis server, from what it says of itself in INFO."""

from collections.abc import Mapping

from tidings.doctor.findings import Finding

_NEARLY_FULL = 0.8
_OR_ALLOW = "or allow this user INFO"


def describe_server(info: Mapping[str, str], address: str) -> Finding:
    text = f"version {info['redis_version']} at {address}"
    if policy := info.get("maxmemory_policy"):
        return Finding("ok", "redis", f"{text}, {policy}")
    remedy = f"see that its maxmemory-policy is noeviction or a volatile one, {_OR_ALLOW}"
    return Finding("warn", "redis", f"{text} does not say whether it may drop our data; {remedy}")


def check_persistence(info: Mapping[str, str]) -> Finding:
    if "aof_enabled" not in info:
        return Finding("warn", "persistence", f"Redis does not say; see that it has an append-only file, {_OR_ALLOW}")
    if "err" in (info.get("aof_last_write_status"), info.get("rdb_last_bgsave_status")):
        return Finding("FAIL", "persistence", "Redis cannot write to its disk; see its log, and free some space")
    if info.get("aof_enabled") != "1":
        text = "Redis has no append-only file, so a restart means a rebuild from Kafka; set appendonly to yes"
        return Finding("warn", "persistence", text)
    return Finding("ok", "persistence", "append-only file")


def check_memory(info: Mapping[str, str]) -> Finding:
    if "used_memory" not in info:
        return Finding("warn", "memory", f"Redis does not say how much it uses; watch that elsewhere, {_OR_ALLOW}")
    used, limit = int(info["used_memory"]), int(info.get("maxmemory", 0)) or int(info.get("total_system_memory", 0))
    text = f"Redis uses {used / 1e6:,.0f} MB" + (f" of {limit / 1e6:,.0f} MB" if limit else "")
    if limit and used >= _NEARLY_FULL * limit:
        remedy = "raise its maxmemory, or lower retention_days with `tidings settings set`"
        return Finding("FAIL" if used >= limit else "warn", "memory", f"{text}; {remedy}")
    return Finding("ok", "memory", text)
