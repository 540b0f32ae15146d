"""Why an effect, or its shape, is not settled."""

from collections.abc import Sequence

from paribus._text import Text

NOTHING = Text("No model that scores well finds a clear effect.", "점수가 좋은 어느 모델에서도 뚜렷한 효과가 없습니다.")
UNSTEADY = Text(
    "The curve changes too much when the model is fitted again on half of the rows.",
    "행의 절반만으로 다시 학습하면 곡선이 크게 달라집니다.",
)
BORROWED = Text(
    "It is small, and may be borrowed from the inputs that go together with this one.",
    "효과가 작아서, 함께 변하는 다른 변수의 효과가 섞인 것일 수 있습니다.",
)
SHAPE_UNSTEADY = Text(
    "Its form often changes when the model is fitted again on half of the rows.",
    "행의 절반만으로 다시 학습하면 곡선의 형태가 자주 바뀝니다.",
)


def only_found_by(families: Sequence[Text]) -> Text:
    return _naming(
        families,
        "The model in use finds little, but another that scores well finds more ({}).",
        "사용한 모델에서는 효과가 거의 없지만, 점수가 좋은 다른 모델({})에서는 효과가 보입니다.",
    )


def not_confirmed_by(families: Sequence[Text]) -> Text:
    return _naming(
        families,
        "Another model that scores well doesn't confirm it ({}).",
        "점수가 좋은 다른 모델({})에서는 이 효과가 확인되지 않습니다.",
    )


def shaped_otherwise_by(families: Sequence[Text]) -> Text:
    return _naming(
        families,
        "Another model that scores well draws it in another form ({}).",
        "점수가 좋은 다른 모델({})에서는 곡선의 형태가 다릅니다.",
    )


def _naming(families: Sequence[Text], english: str, korean: str) -> Text:
    return Text(
        english.format(", ".join(one.en for one in families)), korean.format(", ".join(one.ko for one in families))
    )
