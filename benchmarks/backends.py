"""A real PostgreSQL and a real S3 server on loopback, for as long as they are needed."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.service import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def postgres_programs():
    """The folder of initdb, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __enter__(self):
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder, self._port = Path(tempfile.mkdtemp()), free_port()
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=chemoserve", "--no-sync", "--encoding=UTF8", "data")
        self.start()
        return self

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log", "-o", options)

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")

    def new_database(self):
        name = f"test_{os.urandom(4).hex()}"
        self._run("createdb", "--host=127.0.0.1", f"--port={self._port}", "--username=chemoserve", name)
        return f"postgresql://chemoserve@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [postgres_programs() / program, *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def s3():
    """SeaweedFS with one bucket. Yields its URL, and the environment that leads to it."""
    import s3fs

    with tempfile.TemporaryDirectory() as folder:
        identity = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test"}], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        command = ["weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-s3", "-s3.config=s3.json"]
        command += [
            "-master.volumeSizeLimitMB=16",
            "-volume.max=100",
            "-master.telemetry=false",
            "-s3.port.iceberg=0",
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                endpoint = f"http://127.0.0.1:{ports['s3.port']}"

                def listening():
                    with suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3.port"])):
                        return True

                wait_until(listening)
                s3fs.S3FileSystem(key="test", secret="test", endpoint_url=endpoint).mkdir("lab")
                yield (
                    "s3://lab/chemoserve",
                    {
                        "AWS_ENDPOINT_URL": endpoint,
                        "AWS_ACCESS_KEY_ID": "test",
                        "AWS_SECRET_ACCESS_KEY": "test",
                        "AWS_EC2_METADATA_DISABLED": "true",
                    },
                )
            finally:
                server.kill()
