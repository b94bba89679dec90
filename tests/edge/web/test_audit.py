from urllib.parse import parse_qs, urlsplit

import pytest

from sproutwatch.germination.agreement import measure_agreement
from sproutwatch.store.audits import read_audit, write_drawn
from sproutwatch.store.experiments import find_experiment
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.stores import Sown, rows_of
from tests.edge.web.calling import API, day_of, dish, get, judge, post, refused

AUDIT, ANSWERS = f"{API}/audit", f"{API}/audit/answers"
TRUE_H = {"A1": [6, 8, 10, 12, None], "A2": [9, 11, 24, None, None]}


def recognise(client, asked):
    """The dish and number of the seed that is pictured."""
    query = parse_qs(urlsplit(asked["strip"]["frames"][0]["picture"]).query)
    point = complex(float(query["x"][0]), float(query["y"][0]))
    marks = [(name, mark) for name in TRUE_H for mark in dish(client, name)["marks"]]
    name, mark = min(marks, key=lambda pair: abs(complex(*pair[1]["now"]) - point))
    return name, mark["seed"]


def test_what_is_asked_does_not_depend_on_the_calls(store, site, client, tmp_path):
    post(client, AUDIT, seeds=10)
    opposite = {name: Sown([None if h else 5 for h in onsets]) for name, onsets in TRUE_H.items()}
    other = day_of(tmp_path / "other", opposite)
    for drawn in read_audit(store, find_experiment(store)):
        write_drawn(other, find_experiment(other), drawn)
    clients = [client, make_app(Site(other)).test_client()]
    for position in range(10):
        assert clients[0].get(AUDIT).data == clients[1].get(AUDIT).data
        assert client.get("/experiments/latest/audit.csv").status_code == 400
        for each in clients:
            post(each, ANSWERS, position=position, answer="never")
    assert [get(each, AUDIT)["result"]["percent"] for each in clients] == [30, 70]


def test_agreement_and_bias_are_of_the_models_own_calls(client):
    judge(client, 2, "onset", frame=20)
    before = get(client, API)
    post(client, AUDIT, seeds=50)
    while (asked := get(client, AUDIT))["strip"]:
        name, seed = recognise(client, asked)
        hour = TRUE_H[name][seed - 1]
        answer = {"answer": "onset", "frame": hour - 1} if hour else {"answer": "never"}
        special = {("A2", 3): {"answer": "never"}, ("A2", 5): {"answer": "unsure"}}
        post(client, ANSWERS, position=asked["position"], **special.get((name, seed), answer))
    found = asked["result"]
    counts = ("seeds", "both", "neither", "only_model", "only_person", "unsure", "reviewed_before")
    assert [found[key] for key in counts] == [9, 6, 2, 1, 0, 1, 1]
    assert found["bias_h"] == pytest.approx(2, abs=0.01)
    assert len(rows_of(client.get("/experiments/latest/audit.csv").text)) == 10
    assert get(client, API) == before


def test_a_sample_only_grows_and_shown_answers_are_final(store, client):
    post(client, AUDIT, seeds=2)
    post(client, ANSWERS, position=0, answer="never")
    post(client, ANSWERS, position=0, answer=None)
    assert get(client, AUDIT)["position"] == 0
    assert "not shown" in refused(client, ANSWERS, position=0, answer="onset", frame=99)
    for position in (0, 1):
        post(client, ANSWERS, position=position, answer="never")
    post(client, AUDIT, seeds=99)
    assert "not open" in refused(client, ANSWERS, position=1, answer=None)
    sample = read_audit(store, find_experiment(store))
    assert len({(drawn.x, drawn.y) for drawn in sample}) == len(sample) == 10
    assert "no seed left" in refused(client, AUDIT, seeds=1)


def test_the_statistics_against_scipy_and_by_hand():
    from scipy import stats

    pairs = [(10, 10 + at % 4) for at in range(20)]
    found = measure_agreement(pairs + [(10, None)] * 5 + [(None, 10)] * 10 + [(None, None)] * 15)
    assert (found.percent, found.kappa) == (70, pytest.approx((0.7 - 0.5) / (1 - 0.5)))
    wilson = stats.binomtest(35, 50).proportion_ci(method="wilson")
    assert found.percent_interval == pytest.approx([100 * bound for bound in wilson])
    student = stats.ttest_1samp([m - p for p, m in pairs], 0).confidence_interval()
    assert found.bias_interval_h == pytest.approx(tuple(student))
    alike = measure_agreement([(None, None)] * 3)
    assert (alike.percent, alike.kappa, alike.bias_h) == (100, None, None)
    assert measure_agreement([]).percent is None
