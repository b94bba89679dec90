import pytest

from sproutwatch.config import parse_config
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.stores import Sown
from tests.edge.web.calling import day_of


@pytest.fixture
def store(tmp_path):
    dishes = {
        "A1": Sown([6, 8, 10, 12, None], "water"),
        "A2": Sown([9, 11, 24, None, None], "salt"),
    }
    return day_of(tmp_path / "data", dishes)


@pytest.fixture
def site(store):
    return Site(store, parse_config({"data_dir": store.folder, "dishes": {"grid": "2x1"}}, "test"))


@pytest.fixture
def client(site):
    return make_app(site).test_client()
