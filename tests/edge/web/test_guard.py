import re

import pytest

from sproutwatch.config import WebConfig
from sproutwatch.errors import SproutwatchError
from sproutwatch.web.app import make_app
from sproutwatch.web.listening import choose_host
from tests.edge.web.calling import API, get

STOP = f"{API}/stop"


def test_every_route_needs_the_password(site):
    app = make_app(site, "sésame")
    paths = [
        (re.sub(r"<[^>]+>", "1", rule.rule), rule.methods) for rule in app.url_map.iter_rules()
    ]
    assert len(paths) > 20
    for path, methods in [*paths, ("/static/main.js", ["GET"]), ("/nothing", ["GET"])]:
        for method in methods:
            response = app.test_client().open(path, method=method, json={})
            assert response.status_code == 401, path
            assert response.headers["WWW-Authenticate"].startswith("Basic")
    assert app.test_client().get("/", auth=("rig", "sesame")).status_code == 401
    lan = {"Host": "bench.local:8624"}
    assert app.test_client().get(API, auth=("anyone", "sésame"), headers=lan).status_code == 200


def test_guessing_locks_out_only_the_guesser(site):
    client = make_app(site, "right").test_client()
    codes = [client.get("/", auth=("", f"guess {at}")).status_code for at in range(21)]
    assert codes == [401] * 20 + [429]
    assert client.get("/", auth=("", "right")).status_code == 429
    other = {"REMOTE_ADDR": "127.0.0.2"}
    assert client.get("/api/rig", auth=("", "right"), environ_base=other).status_code == 200


@pytest.mark.parametrize("password", [None, "secret"])
def test_other_sites_change_nothing(site, password):
    client, auth = make_app(site, password).test_client(), ("", "secret")
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:8080"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        assert client.post(STOP, json={}, headers=headers, auth=auth).status_code == 403
    assert client.post(STOP, data="{}", content_type="text/plain", auth=auth).status_code == 415
    assert client.get(STOP, auth=auth).status_code == 405
    assert client.get(API, auth=auth).json["running"]
    own = {"Origin": "http://localhost"}
    assert client.post(STOP, json={}, headers=own, auth=auth).status_code == 200


def test_other_sites_may_link_but_not_embed(client):
    cross = {"Sec-Fetch-Site": "cross-site"}
    page = client.get("/", headers=cross | {"Sec-Fetch-Dest": "document"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert (
        client.get("/preview.jpg", headers=cross | {"Sec-Fetch-Dest": "image"}).status_code == 403
    )


def test_without_a_password_only_loopback_names_are_answered(client):
    for host in ("localhost:8624", "127.0.0.1:8624", "[::1]:8624"):
        assert client.get("/api/rig", headers={"Host": host}).status_code == 200
    for host in ("rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example:8624"):
        assert client.get("/api/rig", headers={"Host": host}).status_code == 403


def test_the_password_decides_where_it_listens():
    assert choose_host(WebConfig(), None) == choose_host(WebConfig(), "") == "127.0.0.1"
    assert choose_host(WebConfig(), "secret") == "0.0.0.0"
    for host in ("0.0.0.0", "::", "bench.local"):
        with pytest.raises(SproutwatchError, match="would let anyone in"):
            choose_host(WebConfig(host=host), None)


@pytest.mark.parametrize(
    "body", [b"", b"[", b"[]", b'{"name": 3}', b'{"colour": 1}', b'{"planned_days": NaN}']
)
def test_a_bad_request_gets_one_line(client, body):
    response = client.post(f"{API}/details", data=body, content_type="application/json")
    assert response.status_code == 400
    assert "\n" not in response.json["error"]
    assert get(client, "/api/rig")["experiments"][0]["revision"] == 1
