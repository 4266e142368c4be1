"""Behind nginx, set up as deploy/nginx.conf has it, and called from web pages."""

import http.client
import json
import re
import ssl
import subprocess
from types import SimpleNamespace

import httpx2
import pytest

from costline.server.settings import Settings
from tests.support.browser import rendered
from tests.support.calls import LINE_CSV, ended, estimate, ok, refused, study, submit, upload
from tests.support.examples import ROOT
from tests.support.nginx import running_nginx
from tests.support.service import PATIENCE_SECONDS, WRITE_KEY, bearer, serving
from tests.support.tools import free_port, program

EXAMPLE = (ROOT / "deploy/nginx.conf").read_text()
DASHBOARD = """<script>
const upload = key => fetch("URL", {method: "POST", headers: {Authorization: `Bearer ${key}`}, body: "x\\n1\\n2"});
Promise.all([upload("KEY"), upload("unknown")]).then(async ([made, refused]) => {
  document.title = [made.headers.get("Location"), (await refused.json()).code].join(" ");
});
</script>"""


def example_for(server, port, folder):
    """The example with a test's ports and certificate, and nothing else changed."""
    command = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", "key.pem", "-out", "certificate.pem"], cwd=folder, check=True)
    local = EXAMPLE.replace("127.0.0.1:8000", f"127.0.0.1:{server.port}").replace("/etc/ssl/costline", str(folder))
    assert "listen 443" in local
    return local.replace("listen 443", f"listen 127.0.0.1:{port}")


def trusting(folder):
    return ssl.create_default_context(cafile=folder / "certificate.pem")


def client_for(url, **options):
    return httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False, **options)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Costline under /costline, and a dashboard on another origin that may call it."""
    folder, port, page_port = tmp_path_factory.mktemp("site"), free_port(), free_port()
    origin, page = f"https://127.0.0.1:{port}", f"http://127.0.0.1:{page_port}"
    (folder / "index.html").write_text(
        DASHBOARD.replace("KEY", WRITE_KEY).replace("URL", f"{origin}/costline/v1/datasets")
    )
    with serving(folder, root_path="/costline", cors_origins=page) as server:
        servers = example_for(server, port, folder) + f"server {{ listen 127.0.0.1:{page_port}; root {folder}; }}"
        options = {"headers": bearer(WRITE_KEY), "verify": trusting(folder)}
        with (
            running_nginx(folder, servers, port),
            client_for(origin, **options) as host,
            client_for(f"{origin}/costline", **options) as api,
        ):
            yield SimpleNamespace(server=server, host=host, api=api, origin=origin, port=port, page=page, folder=folder)


def test_location_and_result_url_lead_back_through_the_proxy(site):
    made = site.api.post("/v1/datasets", content=LINE_CSV)
    job = ended(site.host, submit(site.api, study(made.json()["id"]), "/v1/models"))

    assert ok(site.host.get(made.headers["location"])) == made.json()
    assert estimate(site.api, ok(site.host.get(job["result_url"]))["id"]) == pytest.approx(30.8)


def test_a_proxy_may_leave_the_root_path_on_and_keys_are_still_checked(site):
    direct = site.server.client
    path = f"/costline/v1/datasets/{upload(direct)}"

    assert ok(direct.get(path)) == ok(site.host.get(path))
    assert direct.get("/costline", headers=bearer("unknown")).headers["location"] == "/costline/app/sign-in"
    refused(direct.get(path, headers=bearer("unknown")), 401, "unauthorized")
    refused(direct.get("/costlinev1/datasets"), 404, "not_found")


def test_the_docs_page_works_in_a_browser(site, tmp_path):
    page = rendered(f"{site.origin}/costline/docs", tmp_path, "--ignore-certificate-errors")

    assert 'data-path="/v1/comparisons"' in page
    # Where its "Execute" button sends requests.
    assert '<option value="/costline"' in page


def test_a_page_of_an_allowed_origin_reads_answers_headers_and_refusals(site, tmp_path):
    page = rendered(site.page, tmp_path, "--ignore-certificate-errors")

    assert re.search(r"<title>/costline/v1/datasets/\w+ unauthorized</title>", page)


def test_other_origins_are_not_allowed(site):
    other = {"Origin": site.page.replace("127.0.0.1", "localhost")}
    preflight = site.api.options("/v1/models", headers=other | {"Access-Control-Request-Method": "POST"})

    assert not preflight.is_success
    for response in (preflight, site.api.get("/v1/models", headers=other)):
        assert "access-control-allow-origin" not in response.headers


def test_the_example_passes_large_bodies_without_temporary_files(site):
    rows = "".join(f"{row},{row / 7}\n" for row in range(100_000))
    dataset = ok(site.api.post("/v1/datasets", content=f"x,y\n{rows}"), 201)

    assert len(rows) > 2 * 2**20
    assert len(ok(site.api.get(f"/v1/datasets/{dataset['id']}/rows?limit=100000"))["items"]) == 100_000
    assert "temporary file" not in (site.folder / "error.log").read_text()


def test_the_example_allows_what_costline_does_and_refuses_more_as_a_problem(site):
    most_bytes = int(re.search(r"client_max_body_size (\d+)m;", EXAMPLE)[1]) * 2**20
    connection = http.client.HTTPSConnection("127.0.0.1", site.port, context=trusting(site.folder))
    connection.request(
        "POST", "/costline/v1/datasets", headers={"Content-Length": most_bytes + 1, "Connection": "close"}
    )
    with connection.getresponse() as response:
        assert (response.status, response.headers["content-type"]) == (413, "application/problem+json")
        assert json.load(response)["code"] == "too_large"

    assert most_bytes >= Settings().max_body_bytes
    assert int(re.search(r"proxy_read_timeout (\d+)s;", EXAMPLE)[1]) > Settings().max_fit_seconds


def test_with_no_keys_nothing_is_served_through_nginx(start, tmp_path):
    server, port, bare_port = start("serve", api_keys="").ready(), free_port(), free_port()
    # HTTP/1.0 is the default before nginx 1.29.7.
    bare = (
        f"server {{ listen 127.0.0.1:{bare_port}; location / {{ proxy_pass {server.url}; proxy_http_version 1.0; }} }}"
    )
    with running_nginx(tmp_path, example_for(server, port, tmp_path) + bare, port):
        for url in (f"https://127.0.0.1:{port}/costline", f"http://127.0.0.1:{bare_port}"):
            with client_for(url, verify=trusting(tmp_path), headers={"Host": "localhost"}) as client:
                assert "proxy" in refused(client.post("/v1/datasets", content=LINE_CSV), 403, "forbidden")

    assert ok(server.client.get("/v1/datasets"))["items"] == []
