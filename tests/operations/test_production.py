"""Two `hearth web`s and a `hearth worker` on PostgreSQL and Redis, with no folder in common."""

import contextlib
import email
import re
import shutil
import ssl
import subprocess
from types import SimpleNamespace

import httpx
import pytest
from aiosmtpd.controller import Controller
from oidc_provider_mock import run_server_in_thread

from tests.operations.watched import MB, METRICS_TOKEN, WatchedServer, Web, is_alive, original, profile, send
from tests.servers import PASSWORD, ROOT, accepts, ended_run, eventually, free_port

ADMIN = "admin@example.com"
SECRETS = {"HEARTH_OIDC_CLIENT_SECRET": "client-5ec12e7"}
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
    access_log off;
    %s
}
"""


class Browser(httpx.Client):
    """Keeps cookies, follows redirects and fills in forms."""

    def __init__(self, url, **keywords):
        super().__init__(base_url=url, follow_redirects=True, timeout=60, trust_env=False, **keywords)

    def submit(self, page, action=None, **fields):
        form = self.get(page).raise_for_status()
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
        origin = {"Origin": str(self.base_url).rstrip("/")}
        return self.post(action or form.url, data={"csrfmiddlewaretoken": token, **fields}, headers=origin)

    def sign_in(self, address=ADMIN, password=PASSWORD):
        return self.submit("/accounts/login/", login=address, password=password)

    def who(self):
        home = self.get("/")
        return None if home.url.path == "/accounts/login/" else re.search(r">(\S+@\S+)</span>", home.text)[1]


@pytest.fixture(scope="module")
def inbox():
    letters = []

    async def receive(_server, _session, envelope):
        letters.append(email.message_from_bytes(envelope.content))
        return "250 OK"

    smtp = Controller(SimpleNamespace(handle_DATA=receive), hostname="127.0.0.1", port=free_port())
    smtp.start()
    yield SimpleNamespace(url=f"smtp://127.0.0.1:{smtp.port}", letters=letters)
    smtp.stop()


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture(scope="module")
def cluster(postgres, redis, inbox, provider, tmp_path_factory):
    """`plain` has mail and single sign-on. `proxied` expects a TLS proxy at its public URL."""
    shared = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, "NO_PROXY": "127.0.0.1", **SECRETS}
    plain, proxied, hand = (Web(tmp_path_factory.mktemp("machine"), shared) for _ in range(3))
    plain.env |= {
        "HEARTH_PUBLIC_URL": plain.url,
        "HEARTH_EMAIL_URL": inbox.url,
        "HEARTH_OIDC_ISSUER": provider,
        "HEARTH_OIDC_CLIENT_ID": "hearth",
        "HEARTH_OIDC_DOMAINS": "Trusted.example",
    }
    proxied.env["HEARTH_PUBLIC_URL"] = f"https://localhost:{free_port()}"
    with contextlib.ExitStack() as running:
        # It migrates the empty database at the same time as the first web server.
        hand.process = WatchedServer.spawn(hand, "worker")
        running.callback(hand.stop)
        running.enter_context(plain)
        running.enter_context(proxied)
        plain.command("user", "create", ADMIN, "--admin", "--password-stdin", input=PASSWORD, check=True)
        yield SimpleNamespace(plain=plain, proxied=proxied, worker=hand, token=plain.token())


def sign_on(cluster, provider, address, *, verified=True):
    httpx.put(f"{provider}/users/{address}", json={"email": address, "email_verified": verified}, trust_env=False)
    browser = Browser(cluster.plain.url)
    at_provider = browser.submit("/accounts/login/", "/accounts/oidc/sso/login/")
    assert str(at_provider.url).startswith(provider)
    browser.landing = browser.post(at_provider.url, data={"sub": address})
    return browser


def invite(cluster, address):
    admin = Browser(cluster.plain.url)
    admin.sign_in()
    return re.search(r"/welcome/\w+/", admin.submit("/p/app/members/", email=address, role="viewer").text)[0]


def test_an_invited_person_signs_on_and_joins_the_project(cluster, provider):
    invite(cluster, "guest@example.com")
    browser = sign_on(cluster, provider, "Guest@example.com")
    assert browser.who() == "guest@example.com"
    assert browser.get("/p/app/runs/").status_code == 200
    assert sign_on(cluster, provider, "Guest@example.com").who() == "guest@example.com"


def test_a_trusted_domain_gives_an_account_and_no_project(cluster, provider):
    browser = sign_on(cluster, provider, "new@trusted.example")
    assert browser.who() == "new@trusted.example"
    assert browser.get("/p/app/runs/").status_code == 404


def test_an_account_signs_on_and_keeps_its_password(cluster, provider):
    assert sign_on(cluster, provider, ADMIN).who() == ADMIN
    assert Browser(cluster.plain.url).sign_in().url.path != "/accounts/login/"


@pytest.mark.parametrize(
    ("address", "verified"),
    [
        ("stranger@example.com", True),
        ("stranger@untrusted.example", True),
        ("unverified@trusted.example", False),
        ("unverified@trusted.example", "false"),
        (ADMIN.upper(), False),
    ],
)
def test_a_stranger_or_an_unverified_address_is_refused(cluster, provider, address, verified):
    browser = sign_on(cluster, provider, address, verified=verified)
    assert "You have no account here" in browser.landing.text
    assert browser.who() is None


def test_a_password_is_reset_by_mail_once(cluster, inbox):
    Browser(cluster.plain.url).submit(invite(cluster, "forgetful@example.com"), password=PASSWORD)
    browser = Browser(cluster.plain.url)
    answers = [browser.submit("/accounts/password/reset/", email=f"{name}@example.com") for name in ("no", "forgetful")]
    assert answers[0].url == answers[1].url
    (letter,) = inbox.letters
    assert letter["To"] == "forgetful@example.com"
    link = re.search(rf"{cluster.plain.url}/accounts/password/reset/key/\S+", letter.get_payload(decode=True).decode())[
        0
    ]
    browser.submit(link, password1="a new password", password2="a new password")
    browser.sign_in("forgetful@example.com", "a new password")
    assert browser.who() == "forgetful@example.com"
    assert "password1" not in Browser(cluster.plain.url).get(link).text
    assert link.split("/")[-2] not in cluster.plain.log.read_text()


def test_web_servers_share_sessions_uploads_and_metrics(cluster):
    browser = Browser(cluster.plain.url)
    browser.sign_in()
    as_proxy = {"X-Forwarded-Proto": "https", "Cookie": f"sessionid={browser.cookies['sessionid']}"}
    assert cluster.proxied.http.get("/p/app/runs/", headers=as_proxy).status_code == 200

    first, second = cluster.plain.api(cluster.token), cluster.proxied.api(cluster.token)
    second.headers["X-Forwarded-Proto"] = "https"
    run = ended_run(second, send(first, profile(1, 2 * MB))["id"])
    assert (run["status"], original(second, run)) == ("done", profile(1, 2 * MB))

    for api in [first, second] * 10:
        api.get("projects/app/", headers={"Connection": "close"}).raise_for_status()
    expected = {
        "hearth_requests_total{route=api-project,status=200}": 20,
        "hearth_request_seconds_bucket{le=+Inf,route=api-project}": 20,
        "hearth_job_attempts_total{outcome=done,task=ReadArtifact}": 1,
        "hearth_runs{project=app}": 1,
    }
    for web in (cluster.plain, cluster.proxied):
        eventually(lambda web=web: expected.items() <= web.metrics().items(), 30)
    for wrong in ("", f"Bearer {cluster.token}"):
        assert cluster.plain.http.get("/metrics", headers={"Authorization": wrong}).status_code == 401


def test_without_a_token_there_are_no_metrics(client):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_the_deployment_check_is_clean(cluster):
    done = cluster.proxied.command("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not (shutil.which("nginx") and shutil.which("openssl")), reason="nginx is not installed")
def test_the_documented_proxy_works(cluster, tmp_path):
    url = cluster.proxied.env["HEARTH_PUBLIC_URL"]
    port = httpx.URL(url).port
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[1]
    block = block.replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:8000", cluster.proxied.url)
    (tmp_path / "nginx.conf").write_text(NGINX % block.replace("/etc/ssl/hearth", str(tmp_path)))
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*certify.split(), "-keyout", "key.pem", "-out", "certificate.pem"], cwd=tmp_path, check=True)
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually(lambda: accepts(port), 20)
            trust = ssl.create_default_context(cafile=tmp_path / "certificate.pem")
            browser, api = Browser(url, verify=trust), Browser(f"{url}/api/v1/", verify=trust)
            assert "max-age=31536000" in browser.sign_in().headers["Strict-Transport-Security"]
            assert browser.who() == ADMIN
            assert all(cookie.secure for cookie in browser.cookies.jar)
            assert api.post("projects/app/runs/", files={"file": profile(2, 20 * MB)}).status_code == 401
            api.headers["Authorization"] = f"Bearer {cluster.token}"
            run = send(api, profile(2, 3 * MB))
            assert (run["url"].startswith(url), original(api, run)) == (True, profile(2, 3 * MB))
        finally:
            nginx.terminate()
    assert cluster.proxied.http.get("/").headers["Location"].startswith("https://")


def test_they_stop_whole_and_have_logged_no_secret(cluster):
    machines = [cluster.plain, cluster.proxied, cluster.worker]
    processes = [process for machine in machines for process in machine.processes()]
    for machine in machines:
        machine.http.close()
        machine.stop()
    eventually(lambda: not any(map(is_alive, processes)), 10)
    logs = "".join(machine.log.read_text() for machine in machines)
    assert '"message": "job"' in logs
    assert not [secret for secret in (cluster.token, PASSWORD, METRICS_TOKEN, *SECRETS.values()) if secret in logs]
