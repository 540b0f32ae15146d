import ast
import pickle
import string
from pathlib import Path

import pytest

import paribus
from paribus._errors import InputError, ParibusWarning, UnknownKeyError, warn
from paribus._text import THE_DATA, Text, join


def test_an_argument_is_spelled_for_python_and_for_the_command_line():
    text = Text("{--weights} in {X}: {name!r}; {--max-rows=n}, {--exclude=names}", "{X}: {--header-row}").format(
        X=THE_DATA, name="{ratio} of X", n=1000, names=["악취", "a $b"]
    )
    assert text == (
        "`weights` in X: '{ratio} of X'; max_rows=1000, exclude=['악취', 'a $b']",
        "X: `header_row`",
    )
    assert text.on_command_line == (
        "--weights in the data: '{ratio} of X'; --max-rows 1000, --exclude '악취,a $b'",
        "자료: --header-row",
    )
    assert join(["{So}", None, text]).on_command_line.ko == "{So} 자료: --header-row"


@pytest.mark.parametrize("kind", [InputError, UnknownKeyError, ParibusWarning])
def test_an_error_is_english_for_python_and_pickles_with_its_words(kind):
    error = pickle.loads(pickle.dumps(kind("{--seed} has {names}.", "{--seed}: {names}.", names=[*"{" * 13])))
    shown = ", ".join(["'{'"] * 12)
    assert (type(error), str(error)) == (kind, f"`seed` has {shown} and 1 more.")
    assert error.text.on_command_line.ko == f"--seed: {shown} 외 1개."


def test_a_warning_carries_its_words():
    with pytest.warns(ParibusWarning, match="^Lower `max_rows`.$") as caught:
        warn("Lower {--max-rows}.", "{--max-rows} 값을 낮추세요.")
    assert caught[0].message.text.on_command_line.ko == "--max-rows 값을 낮추세요."


def test_every_template_is_constant_and_has_the_facts_that_it_names():
    """Many errors are rare, and a field without its fact would make one a crash. So would braces in an f-string."""
    calls = [
        (path.name, node)
        for path in Path(paribus.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "").endswith(("Error", "warn"))
        if len(node.args) == 2 and isinstance(node.args[1], ast.Constant | ast.JoinedStr)
    ]
    assert len(calls) > 20
    for file, call in calls:
        assert all(isinstance(one, ast.Constant) for one in call.args), (file, call.lineno)
        fields = {field for one in call.args for _, field, _, _ in string.Formatter().parse(one.value) if field}
        named = {field.rpartition("=")[2].partition(".")[0] for field in fields}
        assert {name for name in named if name[0] != "-"} == {fact.arg for fact in call.keywords}, (file, call.lineno)
