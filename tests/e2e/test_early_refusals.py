"""Real clients see a refusal that is made before their large body has been read."""

import http.client
import json
import shutil
import subprocess
import urllib.error
import urllib.request

import pytest

from harness import PATIENCE_SECONDS, Daemon
from slow_clients import endless_job

BODY = bytes(12 << 20)  # more than the sockets can hold

# Its fetch refuses to send Expect.
NODE_SCRIPT = """
const [url, text] = process.argv.slice(1), headers = JSON.parse(text);
const body = require("fs").readFileSync(0);
const send = () => new Promise((resolve, reject) => require("http")
    .request(url, {method: "POST", headers: {...headers, "Content-Length": body.length}}, resolve)
    .on("error", reject).end(body));
(async () => {
    const statuses = new Set([(await send()).statusCode]);
    if (!headers.Expect)
        statuses.add((await fetch(url, {method: "POST", headers, body})).status);
    console.log([...statuses].join());
    process.exit();
})();
"""


def output_of(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return int(subprocess.check_output(command, input=BODY, timeout=PATIENCE_SECONDS))


def with_http_client(url, headers):
    connection = http.client.HTTPConnection(url.split("/")[2], timeout=PATIENCE_SECONDS)
    connection.request("POST", "/v1/process", BODY, headers)
    return connection.getresponse().status


def with_urllib(url, headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError) as refusal:
        opener.open(urllib.request.Request(url, BODY, headers), timeout=PATIENCE_SECONDS)
    return refusal.value.code


def with_requests(url, headers):
    with pytest.importorskip("requests").Session() as session:
        session.trust_env = False
        return session.post(url, BODY, headers=headers, timeout=PATIENCE_SECONDS).status_code


def with_curl(url, headers):
    options = [f"-H{name}: {value}" for name, value in ({"Expect": ""} | headers).items()]
    return output_of("curl", "-sS", "--noproxy", "*", "-o/dev/null", "-w%{http_code}",
                     "--data-binary", "@-", *options, url)


def with_node(url, headers):
    return output_of("node", "--no-warnings", "-e", NODE_SCRIPT, url, json.dumps(headers))


@pytest.fixture(scope="module", params=[401, 413, 503])
def refusing(request, tmp_path_factory):
    """A daemon, and the status that it gives to the body."""
    tokens = tmp_path_factory.mktemp("refusals") / "tokens"
    tokens.write_text("secret")
    flags = {401: f"--token-file={tokens}", 413: "--max-body=1M", 503: "--max-queue=1"}
    with Daemon(flags[request.param], backend="cpu") as daemon:
        if request.param != 503:
            yield daemon, request.param
            return
        with endless_job(daemon):
            yield daemon, request.param


@pytest.mark.parametrize("headers", [{}, {"Expect": "100-continue"}], ids=["plain", "expect"])
@pytest.mark.parametrize("client", [
    with_http_client, with_curl, *(pytest.param(client, marks=pytest.mark.once)
                                   for client in (with_urllib, with_requests, with_node))])
def test_client_sees_the_status(refusing, client, headers):
    daemon, status = refusing
    assert client(f"http://{daemon.address}/v1/process", headers) == status
