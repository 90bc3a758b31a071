"""What Windows does differently, imitated on this system."""

import http.server
import json
import mimetypes
import os
import ssl
import subprocess
import sys
import threading
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from click.testing import CliRunner

from chemoserve import ChemoserveError, Client, audit_chain
from chemoserve.cli import main
from chemoserve.errors import StorageError
from chemoserve.store.artifacts import Artifacts
from tests.harness.service import CHEMOSERVE, temporary_server
from tests.synthetic import AXIS, origins

ENTRY = {
    "number": 1,
    "time": "2026-01-05T09:00:00Z",
    "actor": "품질",
    "action": "trained",
    "details": {"label": "금산"},
}
TRAIL = [ENTRY | {"hash": audit_chain.link(audit_chain.START, ENTRY)}]


class Trail(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"entries": TRAIL, "next": None}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving_the_trail(tls=None):
    with http.server.HTTPServer(("127.0.0.1", 0), Trail) as server:
        server.asked = []
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.mark.slow
def test_the_service_trains_and_predicts_without_the_calls_of_posix(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "harness" / "windows"), prepend=os.pathsep)
    X, labels = origins()
    with temporary_server() as server:
        data = {"spectra": X, "axis": AXIS, "labels": labels}
        server.train("origin", "fllr", data, preprocessing=[{"step": "snv"}], lam=0.05, alpha=0.5)
        assert server.ask("origin", spectra=X[:1])["results"][0]["estimate"] == labels[0]
        assert {process.nice() for process in server.family()} == {psutil.Process().nice(), 7}  # the stand-in's class


def test_redirected_output_keeps_a_korean_label():
    def redirected(*arguments):
        command = [CHEMOSERVE, "audit", "--url", f"127.0.0.1:{server.server_port}", *arguments]
        env = os.environ | {"PYTHONIOENCODING": "cp1252", "CHEMOSERVE_KEY": "any"}
        return subprocess.run(command, env=env, capture_output=True, check=True).stdout

    with serving_the_trail() as server:
        assert "금산" in redirected().decode()
        assert json.loads(redirected("--json").decode("cp437")) == TRAIL  # as PowerShell reads it


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_is_verified_however_powershell_saved_it(tmp_path, encoding):
    def verified(text):
        (tmp_path / "trail.json").write_text(text, encoding, newline="\r\n")
        return CliRunner().invoke(main, ["audit", "verify", str(tmp_path / "trail.json")]).output

    text = json.dumps(TRAIL, indent=2, ensure_ascii=False)
    assert "1 entries are intact" in verified(text)
    assert "entry 1 was changed" in verified(text.replace("금산", "풍기"))
    assert "is not a whole export" in verified(text[:-9])
    assert "is not an export" in verified(json.dumps(ENTRY))


def test_the_client_trusts_the_certificate_store(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "lab.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    for name in "SSL_CERT_FILE", "SSL_CERT_DIR":
        monkeypatch.delenv(name, raising=False)

    def trail_with(*stored):
        with monkeypatch.context() as windows:
            windows.setattr(ssl, "enum_certificates", lambda _: stored, raising=False)
            windows.setattr(sys, "platform", "win32")
            client = Client(f"https://127.0.0.1:{server.server_port}", "any", retries=0)
        with client:
            return list(client.audit())

    with serving_the_trail(tls) as server:
        with pytest.raises(ChemoserveError, match="CERTIFICATE_VERIFY_FAILED"):
            trail_with()
        assert trail_with((ssl.PEM_cert_to_DER_cert(certificate.read_text()), "x509_asn", True)) == TRAIL


@pytest.mark.parametrize("excluded", [True, False])
def test_the_client_obeys_the_systems_proxy_and_its_exclusions(monkeypatch, excluded):
    with serving_the_trail() as service, serving_the_trail() as proxy:
        address = f"127.0.0.1:{service.server_port}"
        monkeypatch.setattr("chemoserve.client.transport._LOCAL", ())  # as if it were another machine
        monkeypatch.setattr(httpx._utils, "getproxies", lambda: {"http": f"http://127.0.0.1:{proxy.server_port}"})
        monkeypatch.setattr(urllib.request, "proxy_bypass", lambda host: excluded and host == address)
        with Client(address, "any") as client:
            list(client.audit())
    assert (len(service.asked), len(proxy.asked)) == ((1, 0) if excluded else (0, 1))


def test_the_consoles_media_types_do_not_come_from_the_registry(server, monkeypatch):
    mimetypes.init()
    expected = {"app.js": "text/javascript", "console.css": "text/css", "icon.svg": "image/svg+xml"}
    for name in expected:
        monkeypatch.setitem(mimetypes.types_map, Path(name).suffix, "text/plain")
    given = {name: server.http.get(f"/static/{name}").headers["content-type"].split(";")[0] for name in expected}
    assert given == expected


def test_data_can_be_stored_again_while_a_fit_has_them_open(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    artifacts = Artifacts(str(tmp_path))
    digest = artifacts.put("inputs", [1, 2])
    monkeypatch.setattr(os, "replace", refuse)
    assert artifacts.put("inputs", [1, 2]) == digest
    with pytest.raises(StorageError, match="Access is denied"):
        artifacts.put("inputs", [3])
