import re
from pathlib import Path

from command_line import paribus


def test_the_demo_ends_in_a_figure_and_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = paribus("demo")
    assert result.status == 0, result.err
    assert "at NH3 = 5 is 1500." in result.out
    verdicts = dict(re.findall(r"^   (age|sex|bmi|bp|s\d) +(.+)", result.out, re.MULTILINE))
    assert len(verdicts) == 10
    assert verdicts["bmi"].startswith("rises")
    assert Path("paribus-demo.png").read_bytes().startswith(b"\x89PNG")
    assert "progression" in Path("paribus-demo.html").read_text(encoding="utf-8")
