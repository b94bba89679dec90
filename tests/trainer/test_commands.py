import subprocess
import sys
from pathlib import Path

import pytest

from sproutwatch_trainer.cli import app
from tests.trainer.labelling import GREY, write_voc


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit nowhere --out run", "nowhere is not a folder"),
        ("fit empty --out run", "holds no labels"),
        ("fit dish --out run", "a split needs 3 dishes"),
        ("fit dish --out run --no-hold-out", "both germinated and ungerminated"),
        ("fit SCENES --out run --backbone vgg", "unknown backbone 'vgg'"),
        ("fit SCENES --out run --from coco", "only for --backbone resnet50"),
        ("fit SCENES --out run --from shiped", "there is no file shiped"),
        ("fit SCENES --out run --from junk.pt", "not a checkpoint"),
        ("fit SCENES --out run --from shipped --backbone resnet50", "built on slim"),
        ("fit SCENES --out run --window 100", "multiple of 32"),
        ("check dish --dish-pattern (", "not a regular expression"),
        ("paper dish --out run", "not the unpacked data set"),
        ("evaluate SCENES --model junk.pt", "not an ONNX model"),
        ("evaluate SCENES --interval 30", "not a duration"),
        ("calibrate nothing.onnx", "there is no model"),
        ("calibrate junk.pt", "not an ONNX model"),
        ("export empty --out a.onnx", "there is no checkpoint"),
        ("export junk.pt --out a.onnx --data SCENES", "not a checkpoint"),
        ("export junk.pt --out junk.pt", "ends in .onnx"),
    ],
)
def test_bad_input_gets_one_line(train, tmp_path, monkeypatch, scenes_folder, command, cause):
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()
    Path("junk.pt").write_text("not weights")
    write_voc(Path("dish"), [("a_1", GREY, [("zm_im", (5, 5, 40, 40))])])
    line = train(*(scenes_folder if word == "SCENES" else word for word in command.split()))
    assert line.startswith("error: ") and cause in line and "\n" not in line
    assert not Path("run").exists()


def test_without_the_extra_it_prints_the_install_command():
    hidden = "import sys; sys.modules.update(dict.fromkeys(['torch', 'tqdm', 'onnx', 'yaml']))"
    code = f"{hidden}; from sproutwatch_trainer.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.endswith("pip install '.[train]'\n")


def test_every_command_is_documented():
    page = (Path(__file__).parents[2] / "docs/training.md").read_text()
    names = [command.callback.__name__.replace("_", "-") for command in app.registered_commands]
    assert [name for name in names if f"sproutwatch-train {name}" not in page] == []
