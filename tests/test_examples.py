"""The examples in the docs run as they are written."""

import re
import shlex
import shutil

from tests.helpers import ROOT


def test_each_example_runs_in_turn(plum, server, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "your-own-study.md").read_text(encoding="utf-8")
    names, printed = {}, []
    for kind, block in re.findall(r"(?s)```(sh|python)\n(.*?)```", page):
        if kind == "python":
            exec(block, names)
            continue
        for line in block.splitlines():
            result = plum(*shlex.split(line)[1:])
            assert result.code == 0, result.err
            printed.append(" ".join(result.out.split()))
    ratings, _, own_tones, *_, compared, gate = printed
    assert "lower with the tone Threatening than with the tone Neutral" in ratings
    assert "CQS by tone language Plain Urgent" in own_tones
    assert "old: CQS" in compared
    assert gate.startswith("Gate passed: new loses at most")


def test_the_examples_on_questions_run(run):
    quiz, tones = ROOT / "examples" / "quiz.csv", ROOT / "examples" / "tones.csv"
    result = run("--corpus", quiz, "--tones", tones)
    assert result.code == 0 and "accuracy 0.0% over 20 answers" in result.out
    names = {}
    page = (ROOT / "docs" / "accuracy.md").read_text(encoding="utf-8")
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], names)
    assert names["found"].to_numpy().tolist() == [[True, "C"], [True, "100000"]]
