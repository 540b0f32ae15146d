import ast
import json
import operator
import os
import pickle
import re
import shutil
import string
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import command_line
import joblib
import pandas as pd
import pytest
from babel.messages.pofile import read_po
from sklearn.linear_model import LinearRegression, LogisticRegression

import paribus
from paribus._errors import InputError, ParibusWarning, UnknownKeyError, warn
from paribus._locales import languages
from paribus._text import THE_DATA, Text, join, verbatim

PACKAGE = Path(paribus.__file__).parent
HANGUL = re.compile("[가-힣ㄱ-ㅣ]")
# These look for Korean words and letters in users' files and names.
READERS = (
    "_files/reading/*.py",
    "_files/suspicions.py",
    "_data/level_order.py",
    *(f"_fitting/{name}.py" for name in ("circles", "inputs", "preparing", "target")),
    "_report/page.py",
    "_report/templates/navigation.js",
)
SKIPPED = Text("Skipped a column. {problem}")


def read_catalogue(path):
    with path.open("rb") as file:
        return {(message.context, message.id): message for message in read_po(file) if message.id}


@pytest.fixture(scope="module")
def in_source(tmp_path_factory):
    out = tmp_path_factory.mktemp("messages") / "messages.pot"
    settings = Path(__file__).parents[1] / "pyproject.toml"
    extract = [sys.executable, "-m", "babel.messages.frontend", "-q", "extract", "--ignore-dirs", ".*"]
    subprocess.run([*extract, "-F", settings, "-o", out, PACKAGE], check=True)
    return read_catalogue(out)


@cache
def calls():
    """Each call in the package, with its place."""
    return [
        (f"{path.relative_to(PACKAGE).as_posix()}:{node.lineno}", node)
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
    ]


def called(node):
    return getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""


def fields(template):
    """As they are spelled. Those in doubled braces, which are filled in later, count too."""
    assert not re.search(r"\{\d*[:!}]", template), "a field needs a name, which tells a translator what it holds"
    return set(re.findall(r"\{[^{}]*\}", template))


@pytest.mark.parametrize("language", languages()[1:])
def test_a_catalogue_has_every_message_and_no_other(language, in_source):
    """If this fails, run `make catalogues`, and translate what is empty or fuzzy."""
    catalogue = read_catalogue(PACKAGE / "_locales" / f"{language}.po")
    assert {(None, "Results table"), (None, "Did you mean {name!r}?"), ("form", "flat")} <= in_source.keys()
    assert [key for key in in_source if key not in catalogue] == []
    assert [key for key in catalogue if key not in in_source] == []
    assert [key for key, message in catalogue.items() if not message.string or message.fuzzy] == []


@pytest.mark.parametrize("language", languages()[1:])
def test_a_translation_has_the_fields_of_its_english(language):
    """One that has no use for a field names it in a comment."""
    for message in read_catalogue(PACKAGE / "_locales" / f"{language}.po").values():
        assert fields(message.string) | fields(" ".join(message.user_comments)) == fields(message.id), message.id
        list(string.Formatter().parse(message.string))  # raises at a stray brace


def test_the_source_has_no_korean_but_what_the_readers_look_for():
    for path in (path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html", ".js", ".css")):
        is_reader = any(path.match(pattern) for pattern in READERS)
        korean = re.compile("니다|세요") if is_reader else HANGUL  # the endings of sentences
        assert not korean.search(path.read_text(encoding="utf-8")), path


def test_every_template_is_constant_and_has_the_facts_that_it_names():
    """Many errors are rare, and a field without its fact would make one a crash. So would braces in an f-string."""
    texts = [(place, call) for place, call in calls() if called(call) == "Text"]
    texts = [(place, call) for place, call in texts if ast.unparse(call) != "Text(english)"]  # a page's `t`
    assert len(texts) > 1000
    for place, call in texts:
        assert all(isinstance(one, ast.Constant) and not HANGUL.search(one.value) for one in call.args), place
    constants = {call for _, call in texts}
    for place, call in calls():
        if getattr(call.func, "attr", "") == "format" and call.func.value in constants:
            template, facts = call.func.value.args[0], {fact.arg for fact in call.keywords}
        elif called(call).endswith(("Error", "warn")) and call.args and called(call.args[0]) == "Text":
            template, facts = call.args[0].args[0], set()
        else:
            continue
        found = {field for _, field, _, _ in string.Formatter().parse(template.value) if field}
        named = {field.rpartition("=")[2].partition(".")[0] for field in found}
        assert None in facts or {name for name in named if name[0] != "-"} == facts, place


def test_what_the_command_line_says_is_never_a_plain_string():
    """A reason for declining a model reaches it too, in notes and doubts."""
    for place, call in calls():
        is_ours = called(call) in ("InputError", "InputTypeError", "ColumnError", "ModelError", "warn")
        if called(call) == "DeclinedError" or (is_ours and place.startswith(("_cli/", "_files/", "_fitting/"))):
            assert not isinstance(call.args[0], ast.Constant | ast.JoinedStr), place


def test_an_argument_is_spelled_for_python_and_for_the_command_line():
    text = Text("{--weights} in {X}: {name!r}; {--max-rows=n}, {--exclude=names}").format(
        X=THE_DATA, name="{ratio} of X", n=1000, names=["악취", "a $b"]
    )
    assert text.en == "`weights` in X: '{ratio} of X'; max_rows=1000, exclude=['악취', 'a $b']"
    assert text.on_command_line.en == "--weights in the data: '{ratio} of X'; --max-rows 1000, --exclude '악취,a $b'"
    nested = join(["{So}", None, SKIPPED.format(problem=Text("{X}: {--header-row}").format(X=THE_DATA))])
    assert nested.say("ko") == "{So} 열 하나를 건너뛰었습니다. X: `header_row`"
    assert nested.on_command_line.say("ko") == "{So} 열 하나를 건너뛰었습니다. 자료: --header-row"


@pytest.mark.parametrize("kind", [InputError, UnknownKeyError, ParibusWarning])
def test_an_error_is_english_for_python_and_pickles_with_its_words(kind):
    error = pickle.loads(pickle.dumps(kind(Text("{--seed}: {names}.").format(names=[*"{" * 13]))))
    shown = ", ".join(["'{'"] * 12)
    assert (type(error), str(error)) == (kind, f"`seed`: {shown} and 1 more.")
    assert error.text.on_command_line.say("ko") == f"--seed: {shown} 외 1개."


def test_a_warning_carries_its_words():
    with pytest.warns(ParibusWarning, match="^Skipped a column. `max_rows`$") as caught:
        warn(SKIPPED.format(problem=Text("{--max-rows}").format()))
    assert caught[0].message.text.on_command_line.say("ko") == "열 하나를 건너뛰었습니다. --max-rows"


def test_a_text_is_a_value_that_keeps_none_of_its_facts():
    problem = {"a": lambda: None}  # which can't be hashed or pickled
    text, english = SKIPPED.format(problem=problem), f"Skipped a column. {problem}"
    problem.clear()
    assert len({text, pickle.loads(pickle.dumps(text)), verbatim(english)}) == 1
    assert sorted([text, SKIPPED.format(problem="A")]) == [verbatim("Skipped a column. A"), text]


def test_a_users_own_words_are_never_translated():
    assert (Text("missing").say("ko"), verbatim("missing").say("ko")) == ("결측", "missing")
    assert join(["missing"]).say("ko") == "missing"


def test_an_unknown_language_is_refused_wherever_one_is_taken(tmp_path):
    table = pd.DataFrame({"a": range(40)})
    effects = paribus.partial_dependence(lambda t: t["a"], table)
    found = paribus.load(Path(__file__).parent / "results" / "format_2" / "findings.json")
    takers = [
        effects.plot,
        effects["a"].plot,
        effects["a"].verdict.sentence,
        partial(effects.save, tmp_path / "a.xlsx"),
    ]
    takers += [found.plot, found.report, found["a"].plot, found["a"].sentence, partial(found.save, tmp_path / "a.html")]
    for taker in takers:
        with pytest.raises(paribus.ParibusError, match="`language` must be one of 'en', 'ko'; got 'kr'"):
            taker(language="kr")


def test_a_hint_on_windows_has_the_quotes_of_its_shell(monkeypatch):
    monkeypatch.setattr("paribus._commands.os", SimpleNamespace(name="nt"))
    hint = Text("{--exclude=names}").format(names=["악취", "log risk"])
    assert hint.on_command_line.en == '--exclude "악취,log risk"'


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("curves 빈칸.csv --model 선형.joblib", "가 = 결측일 때"),
        (
            "check 자료.csv --model 분류.joblib --against 곡선.json",
            "저장된 것은 예측값인데, 이 모델은 출력이 확률입니다",
        ),
        ("check 날짜.csv --model 함수.joblib --against 곡선.json", "저장할 때(실수)와 지금(날짜)"),
        ("check 자료.csv --model 선형.joblib --against 고침.json", "손상되었거나 수정되었습니다. 결과를"),
    ],
)
def test_a_korean_error_has_korean_facts(arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"가": [0.5 * i for i in range(30)], "나": 1})
    table.to_csv("자료.csv", index=False)
    table.assign(가=table["가"].shift()).to_csv("빈칸.csv", index=False)
    table.assign(가=pd.date_range("2024-01-01", periods=30)).to_csv("날짜.csv", index=False)
    joblib.dump(line := LinearRegression().fit(table, table["가"].to_numpy()), "선형.joblib")
    joblib.dump(LogisticRegression().fit(table, table["가"] > 5), "분류.joblib")
    joblib.dump(operator.itemgetter("나"), "함수.joblib")
    paribus.partial_dependence(line, table, "가").save("곡선.json")
    Path("고침.json").write_bytes(Path("곡선.json").read_bytes().replace(b'"n_rows": 30', b'"n_rows": 31'))
    assert words in command_line.paribus(*arguments.split(), "--language", "ko").err


def test_a_file_that_is_not_text_gets_our_error_alone(tmp_path):
    (tmp_path / "rows.csv").write_bytes(b"a,b\n1,\x81\xff\x8d\n")
    command = [sys.executable, "-m", "paribus", "report", "rows.csv", "--target", "a", "--language", "ko"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr.startswith("오류: UTF-8")


def test_english_reads_no_catalogue(tmp_path):
    code = (
        "import sys, paribus, pandas; paribus.report(lambda t: t.a, pandas.DataFrame({'a': [1, 2]})).save('r.html'); "
    )
    subprocess.run([sys.executable, "-c", code + "assert 'babel' not in sys.modules"], cwd=tmp_path, check=True)


GERMAN = """
msgid ""
msgstr "Content-Type: text/plain; charset=utf-8"

msgid "Results table"
msgstr "Übersicht"

msgid "Wrote {out}. Open it in a browser."
msgstr "{out} ist fertig."

#, fuzzy
msgid "Drawing the report ..."
msgstr "Ungeprüft"

msgid "Did you mean {name!r}?"
msgstr "Vielleicht {name!r}?"
"""


def test_one_more_file_is_one_more_language(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "paribus")
    (tmp_path / "paribus/_locales/de.po").write_text(GERMAN, encoding="utf-8")
    table = pd.DataFrame({"dose": [0.5 * i for i in range(30)]})
    table.to_csv(tmp_path / "rows.csv", index=False)
    joblib.dump(LinearRegression().fit(table, table["dose"]), tmp_path / "model.joblib")

    def said(*more):
        command = [sys.executable, "-m", "paribus", "report", "rows.csv", "--model", "model.joblib", "--language", "de"]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run([*command, *more], cwd=tmp_path, env=environment, capture_output=True, text=True).stderr

    assert "Drawing the report ...\nreport.html ist fertig." in said()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert '<html lang="de">' in page
    assert "<h2>Übersicht</h2>" in page
    assert "Vielleicht 'dose'?" in said("--features", "dos")


def test_a_saved_remark_speaks_every_language(tmp_path):
    table = pd.DataFrame({"a": range(40)})
    paribus.explain(lambda t: (t["a"] > 20).astype(int), table, 0).save(tmp_path / "row.json")
    (remark,) = json.loads((tmp_path / "row.json").read_text(encoding="utf-8"))["result"]["remarks"]
    assert remark.keys() == {"type", *languages()}
    paribus.load(tmp_path / "row.json").save(tmp_path / "row.html", language="ko")
    assert "클래스 레이블로 보이는" in (tmp_path / "row.html").read_text(encoding="utf-8")
