import pytest

from tests.operations.watched import CONCURRENCY, WatchedServer


@pytest.fixture(scope="module")
def server_settings():
    """A module overrides this to change its server's environment."""
    return {}


@pytest.fixture(scope="module")
def site(backends, server_settings, tmp_path_factory):
    """`hearth serve` on each set-up, with `client` for the API of its project "app"."""
    server = WatchedServer(tmp_path_factory.mktemp("site"), backends | server_settings, ["--concurrency", CONCURRENCY])
    server.secret = server.token()
    with server, server.api(server.secret) as server.client:
        server.warm_up(server.client)
        yield server
