"""Real PostgreSQL, PgBouncer and S3 servers on loopback, for as long as they are needed."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from tests.harness.service import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def pgbouncer_program():
    return shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")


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

    @contextmanager
    def read_only(self):
        """As during a failover, also for the sessions that are open."""
        with psycopg.connect(self._url("postgres", self._port), autocommit=True) as connection:

            def switch(state):
                connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {state}")
                connection.execute("SELECT pg_reload_conf()")
                wait_until(lambda: connection.execute("SHOW default_transaction_read_only").fetchone() == (state,))

            switch("on")
            try:
                yield
            finally:
                switch("off")

    @contextmanager
    def frozen(self):
        """Its connections stay open and new ones are accepted, but nothing answers."""
        main = psutil.Process(int((self._folder / "data" / "postmaster.pid").read_text().split()[0]))
        main.suspend()
        children = main.children()
        try:
            for process in children:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            yield
        finally:
            for process in *children, main:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    @contextmanager
    def behind_pgbouncer(self):
        """Yields the URL of a new database, pooled by transaction over a few sessions that take turns."""
        name, port = self.new_database().rpartition("/")[2], free_port()
        (self._folder / "pgbouncer.ini").write_text(
            f"[databases]\n{name} = host=127.0.0.1 port={self._port} user=chemoserve\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n"
        )
        command = [pgbouncer_program(), "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, user=self._user, cwd=self._folder) as pooler:
            try:
                wait_until(lambda: is_listening(port))
                yield self._url(name, port)
            finally:
                pooler.kill()

    def new_database(self, encoding="UTF8"):
        name = f"test_{os.urandom(4).hex()}"
        server = "--host=127.0.0.1", f"--port={self._port}", "--username=chemoserve"
        self._run("createdb", *server, "--template=template0", f"--encoding={encoding}", "--locale=C", name)
        return self._url(name, self._port)

    def _url(self, name, port):
        return f"postgresql://chemoserve@127.0.0.1:{port}/{name}"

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
                wait_until(lambda: is_listening(ports["s3.port"]))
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
