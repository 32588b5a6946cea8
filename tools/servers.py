"""Throwaway servers on loopback, for tests and benchmarks."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def s3_variables(port: int) -> dict[str, str]:
    """With these, an SDK has no reason to ask any other host."""
    return {
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
        "AWS_ACCESS_KEY_ID": "dummy-id",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextmanager
def python_process(
    *arguments: object, port: int | None = None, **options: Any
) -> Iterator[subprocess.Popen]:
    """`python -m` until the block ends. With a port, the block starts once that is open."""
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            while port and not _is_open(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{arguments[0]} ended with status {process.returncode}")
                time.sleep(0.1)
            yield process
        finally:
            process.kill()


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return not probe.connect_ex((LOOPBACK, port))


@contextmanager
def dask_scheduler() -> Iterator[tuple[str, subprocess.Popen]]:
    """Gives its address, and its process.

    It picks its own port: one that was free could be taken in the seconds that Dask needs to start.
    """
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scheduler.json")
        options = "--host", LOOPBACK, "--port", 0, "--scheduler-file", file, "--no-dashboard"
        arguments = "dask", "scheduler", *options, "--dashboard-address", f"{LOOPBACK}:0"
        with python_process(*arguments) as process:
            while not (file.exists() and (text := file.read_text()).endswith("\n}")):
                if process.poll() is not None:
                    raise RuntimeError(f"dask ended with status {process.returncode}")
                time.sleep(0.1)
            yield json.loads(text)["address"], process


def dask_worker(address: str) -> AbstractContextManager[subprocess.Popen]:
    """With no nanny, so that a killed one stays dead."""
    options = "--host", LOOPBACK, "--nthreads", 1, "--no-nanny", "--no-dashboard"
    return python_process(
        "dask", "worker", address, *options, "--dashboard-address", f"{LOOPBACK}:0"
    )


@contextmanager
def slow_bucket(folder: Path, delay_seconds: float) -> Iterator[dict[str, str]]:
    """Gives the variables that lead to `tools.simulated.bucket`."""
    port = free_port()
    with python_process("tools.simulated.bucket", folder, port, delay_seconds, port=port):
        yield s3_variables(port)


def postgres_programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


@contextmanager
def postgres_server(password: str, certificate: Path | None = None) -> Iterator[int]:
    """Gives the port. The role `postgres` has this password. `certificate` holds its key too."""
    programs, port = postgres_programs(), free_port()
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="cachelens-postgres-") as folder:

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)
        run(
            "initdb",
            "-Upostgres",
            "-Ascram-sha-256",
            "--pwfile=password",
            "-EUTF8",
            "-N",
            "--no-locale",
        )
        options = f"-h {LOOPBACK} -p {port} -c unix_socket_directories= -c fsync=off"
        if certificate:
            (copy := Path(shutil.copy(certificate, Path(folder, "data/tls.pem")))).chmod(0o600)
            if owner:
                shutil.chown(copy, owner)
            options += " -c ssl=on -c ssl_cert_file=tls.pem -c ssl_key_file=tls.pem"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
