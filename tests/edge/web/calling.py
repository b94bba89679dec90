"""Short ways to use the page's interface through Flask's test client."""

from support.stores import make_store

API = "/api/experiments/latest"


def day_of(folder, dishes):
    """A running experiment of hourly frames, so hour h is frame h + 1. Each has its own path."""
    store = make_store(folder, dishes, hours=24, last_frame=None)
    for frame in range(1, 26):
        (folder / f"{frame}.jpg").symlink_to("bench.jpg")
    store.execute("UPDATE frames SET path = id || '.jpg'")
    return store


def get(client, path, **query):
    response = client.get(path, query_string=query or None)
    assert response.status_code == 200, response.text
    return response.json


def post(client, path, **body):
    response = client.post(path, json=body)
    assert response.status_code == 200, response.text
    return response.json


def refused(client, path, **body):
    response = client.post(path, json=body)
    assert response.status_code in (400, 404), response.text
    return response.json["error"]


def dish(client, name="A1"):
    return next(found for found in get(client, API)["dishes"] if found["dish"] == name)


def place(client, seed, name="A1"):
    mark = dish(client, name)["marks"][seed - 1]
    return {"dish": name, "x": mark["x"], "y": mark["y"]}


def judge(client, seed, kind, name="A1", **more):
    return post(client, f"{API}/corrections", **place(client, seed, name), kind=kind, **more)["ids"]


def call(client, seed, name="A1"):
    return get(client, f"{API}/seed", **place(client, seed, name))["call"]
