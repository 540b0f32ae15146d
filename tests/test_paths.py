import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus._paths import safe_file_name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("../x", "x"),
        ("..", "chart"),
        ("C:\\a/b", "C_a_b"),
        ("con", "_con"),
        ("LPT1.x", "_LPT1.x"),
        ("-rf", "rf"),
        ("암모니아(ppm)", "암모니아(ppm)"),
        ("가" * 100, "가" * 40),
    ],
)
def test_safe_file_name(text, name):
    assert safe_file_name(text) == name


@given(st.lists(st.text(max_size=5) | st.sampled_from(["a", "A", "a-2", "a/", "."])))
def test_names_are_distinct_files_in_their_folder(texts):
    taken = set()
    names = [safe_file_name(text, taken) for text in texts]
    assert len({name.lower() for name in names}) == len(texts)
    assert not any(set(name) & set('/\\:*?"<>|\0\n') or name.startswith(".") for name in names)
