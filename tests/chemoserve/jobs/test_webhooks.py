import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from standardwebhooks import Webhook

from chemoserve.jobs.webhooks import check_address
from chemoserve.settings import Settings
from chemosolve.errors import DataError
from tests.harness.service import Server, wait_until
from tests.synthetic import quick_job

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@pytest.mark.parametrize(
    "url",
    [
        *("https://lims.test.other.test/hooks", "https://lims.test@other.test/hooks", "https://lims.test:444/hooks"),
        *(
            "http://lims.test/hooks",
            "https://a.test/hooks-more",
            "https://a.test/hooks/../x",
            "https://a.test/hooks/%2e%2e/x",
        ),
    ],
)
def test_only_addresses_under_an_allowed_one_pass(url):
    settings = Settings(webhook_urls="https://lims.test, https://a.test/hooks/", webhook_secret=SECRET)
    check_address("https://a.test/hooks/lot-7?site=2", settings)
    with pytest.raises(DataError, match="not one that the operator allows"):
        check_address(url, settings)


def test_a_webhook_is_signed_follows_no_redirect_and_is_retried_across_a_restart(tmp_path):
    calls, accepting = [], threading.Event()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            calls.append((self.path, Webhook(SECRET).verify(body, dict(self.headers)), accepting.is_set()))
            self.send_response(204 if accepting.is_set() else 307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{receiver.server_port}/hooks"
        with Server(tmp_path / "data", webhook_urls=url, webhook_secret=SECRET) as server:
            assert server.post("/v1/jobs", quick_job(webhook=url + "-not")).status_code == 422
            job = server.submit(**quick_job(webhook=url))
            wait_until(lambda: "failed (attempt 1)" in server.output)
            server.stop()
            accepting.set()
            server.start()
            wait_until(lambda: calls[-1][2])
        receiver.shutdown()
    assert {(path, event["type"], event["data"]["id"]) for path, event, _ in calls} == {
        ("/hooks", "job.succeeded", job["id"])
    }
