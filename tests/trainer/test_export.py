import numpy as np
import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import read_rgb
from sproutwatch.vision.model import Model
from sproutwatch_trainer.evaluation.metrics import detect_all, mean_average_precision
from sproutwatch_trainer.export import models as export
from sproutwatch_trainer.export.parity import agree, check_agreement
from sproutwatch_trainer.networks.checkpoints import (
    SHIPPED_WEIGHTS,
    load_checkpoint,
    save_checkpoint,
)
from sproutwatch_trainer.networks.torch_model import TorchModel, TorchSession


@pytest.fixture(scope="module")
def eval_set(scenes):
    return export.EvalSet("scenes", scenes[:12], scenes[12:])


@pytest.fixture(scope="module")
def exported(tmp_path_factory, eval_set):
    path = tmp_path_factory.mktemp("export") / "model.onnx"
    export.export_fp32(SHIPPED_WEIGHTS, path, "test", eval_set, check_px=192, second_opinion=False)
    return path


@pytest.fixture
def batches(scenes):
    return [read_rgb(scene.image)[None] for scene in scenes[:2]]


def test_the_card_states_the_accuracy_that_validation_would_measure(exported, eval_set):
    in_torch = TorchModel(load_checkpoint(SHIPPED_WEIGHTS)[0])
    map50 = mean_average_precision(detect_all(in_torch, eval_set.scored))
    stated = Model(exported).card.recipe["accuracy"]
    assert (stated["map50"], stated["pictures"]) == (pytest.approx(map50, abs=1e-3), 12)


@pytest.mark.parametrize("name", ["head.predict.bias", "look.maps.bias"])
def test_a_slightly_different_network_is_refused(exported, batches, name):
    network, _ = load_checkpoint(SHIPPED_WEIGHTS)
    network.get_parameter(name).data += 0.1
    with pytest.raises(SproutwatchError, match="disagrees"):
        check_agreement(network, exported.read_bytes(), batches)


def test_a_lost_seed_is_refused_only_if_it_is_lost_every_time(exported, batches, monkeypatch):
    network, run, tries = load_checkpoint(SHIPPED_WEIGHTS)[0], TorchSession.run, []

    def lose_one(session, outputs, inputs):
        tries.append(inputs)
        return [rows[int(len(tries) <= unlucky_tries) :] for rows in run(session, outputs, inputs)]

    monkeypatch.setattr(TorchSession, "run", lose_one)
    unlucky_tries = 1
    check_agreement(network, exported.read_bytes(), batches)
    assert len(tries) == len(batches) + 1
    unlucky_tries = 99
    with pytest.raises(SproutwatchError, match="disagrees"):
        check_agreement(network, exported.read_bytes(), batches)


def test_order_and_a_few_doubtful_boxes_may_differ_but_no_sure_one():
    rows = {"body_boxes": np.arange(400.0).reshape(100, 4), "scores": np.r_[0.99, [0.1] * 99]}

    def only(kept):
        return {name: values[kept] for name, values in rows.items()}

    assert agree(rows, only(slice(None, None, -1))) and agree(rows, only(slice(98)))
    assert not agree(rows, only(slice(90))) and not agree(only(slice(1, None)), rows)
    assert not agree(rows, rows | {"scores": rows["scores"] * np.nan})


def test_fine_tuning_weights_are_halved_and_load_again(tmp_path):
    network, saved = load_checkpoint(SHIPPED_WEIGHTS)
    save_checkpoint(tmp_path / "full.pt", network, saved["recipe"])
    export.export_weights(tmp_path / "full.pt", tmp_path / "half.pt")
    assert (tmp_path / "half.pt").stat().st_size < 0.6 * (tmp_path / "full.pt").stat().st_size
    again, _ = load_checkpoint(tmp_path / "half.pt")
    assert again.head.predict.weight.allclose(network.head.predict.weight, atol=1e-3)


def test_int8_is_smaller_and_is_refused_when_it_costs_too_much(exported, eval_set, tmp_path):
    out = tmp_path / "int8.onnx"
    accuracy = export.export_int8(exported, out, eval_set, least_map50=0)
    assert Model(out).card.recipe["accuracy"]["map50"] == accuracy.map50
    assert accuracy.map50 > Model(exported).card.recipe["accuracy"]["map50"] - 0.1
    assert out.stat().st_size < 0.8 * exported.stat().st_size
    with pytest.raises(SproutwatchError, match="not written"):
        export.export_int8(exported, tmp_path / "no.onnx", eval_set, accuracy.map50 + 0.01)
    assert not (tmp_path / "no.onnx").exists()
