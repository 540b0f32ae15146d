"""The reasons why a claim about all inputs has no proof. Each is a clause that follows "because"."""

from paribus._text import Text

UNREAD = Text(
    "a proof needs a tree, linear or additive model that can be read, and {reason}",
    "증명하려면 내부를 읽을 수 있는 트리·선형·가법 모델이어야 합니다({reason})",
)
NOT_ASKED = Text("method='predict' only calls the model", "method='predict'는 모델을 호출만 합니다")
NOT_BY_ROW = Text(
    "the model's prediction depends on more than one row's values, so only the rows were checked",
    "모델의 예측이 한 행의 값만으로 정해지지 않아 자료의 행만 검사했습니다",
)
DERIVED = Text("{name!r} also acts through a derived column", "{name!r} 열이 파생 열을 통해서도 작용합니다")
UNKNOWN_VALUES = Text(
    "what the model does with some values of {names} is not known",
    "모델이 {names} 열의 일부 값을 어떻게 다루는지 알 수 없습니다",
)
OPPOSED = Text(
    "smooth terms of {name!r} pull in opposite directions, and their sum has no known bound",
    "{name!r} 열의 매끄러운 항들이 서로 반대로 움직여 그 합의 한계를 알 수 없습니다",
)
UNCONFIRMED = Text(
    "the model's structure allows a move the wrong way of {fall}, which its own predictions didn't show",
    "모델의 구조로는 반대 방향으로 {fall}만큼 움직일 수 있으나 실제 예측에서는 확인되지 않았습니다",
)
UNFAITHFUL = Text(
    "the model's own predictions differ from those of its structure", "모델의 실제 예측이 읽어 낸 구조와 다릅니다"
)
OUT_OF_TIME = Text(
    "the search ran out of time (the limit was {seconds:g} s for all claims)",
    "탐색 시간이 다 되었습니다(전체 제한 {seconds:g}초)",
)
TOO_LARGE = Text("the model's trees are too large to search", "모델의 트리가 너무 커서 탐색할 수 없습니다")
REFUTED = Text("the search stopped at a counterexample", "반례를 찾아 탐색을 멈췄습니다")
