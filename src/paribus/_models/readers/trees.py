"""What the readers of every library's trees share."""

from collections.abc import Iterator
from contextlib import contextmanager

from paribus._models.structure import DeclinedError


@contextmanager
def known_format() -> Iterator[None]:
    """Around a reader: a field that is absent or odd means a version of the library that is unknown here."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DeclinedError(f"its trees are stored in an unknown way ({type(error).__name__}: {error})") from error
