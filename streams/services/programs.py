"""Finds the servers' programs, and fetches what is missing into the user's cache folder."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock

from tidings.errors import TidingsError

KAFKA_VERSION = "4.1.2"
_OLDEST_JAVA = 17
_LOGGING = (
    ("org.slf4j", "slf4j-api", "2.0.17"),  # Kafka's own 1.7 would ignore the binding, and log nothing
    ("org.slf4j", "slf4j-simple", "2.0.17"),
)


def redis_server(version: str = "") -> str:
    if version:
        return _from_conda_forge("redis-server", f"redis-server={version}", f"redis-server-{version}")
    return shutil.which("redis-server") or _from_conda_forge("redis-server", "redis-server")


def java() -> str:
    if program := shutil.which("java"):
        answer = subprocess.run([program, "-version"], capture_output=True, text=True).stderr
        if (version := re.search(r'version "(\d+)', answer)) and int(version[1]) >= _OLDEST_JAVA:
            return program
    return _from_conda_forge("java", f"openjdk>={_OLDEST_JAVA},<22")


def kafka_class_path(version: str = KAFKA_VERSION) -> str:
    return str(_cached(f"kafka-{version}", lambda folder: _fetch_kafka(folder, version)) / "libs" / "*")


def _fetch_kafka(folder: Path, kafka_version: str) -> None:
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>"
        for group, name, version in (("org.apache.kafka", "kafka_2.13", kafka_version), *_LOGGING)
    )
    (folder / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>tidings</groupId><artifactId>broker</artifactId>"
        f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
    )
    maven = shutil.which("mvn") or _from_conda_forge("mvn", "maven<4")
    log = folder / "maven.log"
    with log.open("w") as output:
        fetch = subprocess.run(
            [maven, "--batch-mode", "dependency:copy-dependencies", "-DoutputDirectory=libs"],
            cwd=folder,
            env=os.environ | {"PATH": os.pathsep.join([str(Path(java()).parent), *os.get_exec_path()])},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    if fetch.returncode:
        raise TidingsError(f"Maven could not fetch Kafka {kafka_version}; check the network, and read {log}")


def _from_conda_forge(program: str, package: str, name: str = "") -> str:
    async def install(folder: Path) -> None:
        import rattler

        try:
            records = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
            await rattler.install(records, folder, show_progress=False)
        except Exception as error:  # rattler's errors share no base class
            raise TidingsError(f"could not fetch {package} from conda-forge ({error}); put {program} on PATH") from None

    return str(_cached(name or program, lambda folder: asyncio.run(install(folder))) / "bin" / program)


def _cached(name: str, fetch: Callable[[Path], None]) -> Path:
    """The folder that `fetch` fills once, however many processes ask and wherever an earlier one was interrupted."""
    folder = platformdirs.user_cache_path("tidings", ensure_exists=True) / name
    complete = folder / ".complete"
    with FileLock(f"{folder}.lock"):
        if not complete.exists():
            print(f"Fetching {name} into {folder}, once", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fetch(folder)
            complete.touch()
    return folder
