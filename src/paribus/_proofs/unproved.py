"""The reasons why a claim about all inputs has no proof. Each is a clause that follows "because"."""

from paribus._text import Text

UNREAD = Text("a proof needs a tree, linear or additive model that can be read, and {reason}")
NOT_ASKED = Text("method='predict' only calls the model")
NOT_BY_ROW = Text("the model's prediction depends on more than one row's values, so only the rows were checked")
DERIVED = Text("{name!r} also acts through a derived column")
UNKNOWN_VALUES = Text("what the model does with some values of {names} is not known")
OPPOSED = Text("smooth terms of {name!r} pull in opposite directions, and their sum has no known bound")
UNCONFIRMED = Text("the model's structure allows a move the wrong way of {fall}, which its own predictions didn't show")
UNFAITHFUL = Text("the model's own predictions differ from those of its structure")
OUT_OF_TIME = Text("the search ran out of time (the limit was {seconds:g} s for all claims)")
TOO_LARGE = Text("the model's trees are too large to search")
REFUTED = Text("the search stopped at a counterexample")
