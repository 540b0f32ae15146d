"""matplotlib's SVG, made fit to stand among other charts in one page."""

import re
from xml.etree import ElementTree

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCE = re.compile(r"url\(#([^)]+)\)|^#(.+)$")
_EXCESS_DIGITS = re.compile(r"(\.\d\d)\d+")


def inline(svg: bytes, prefix: str) -> str:
    """One `<svg>` element that scales with its box, and whose ids all start with `prefix`."""
    root = ElementTree.fromstring(_NOT_IN_XML.sub("", svg.decode()))
    for element in root.iter():
        # An HTML parser knows SVG by its place in the page, and not by namespaces.
        element.tag = _local(element.tag)
        element.attrib = {_local(name): value for name, value in element.attrib.items()}
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]  # a style would be global
    _rename_ids(root, prefix)
    for element in root.iter():
        _shrink(element)
    root.attrib = {"viewBox": root.attrib["viewBox"], "aria-hidden": "true"}
    return ElementTree.tostring(root, encoding="unicode")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _rename_ids(root: ElementTree.Element, prefix: str) -> None:
    """Number the ids that something refers to, and drop the rest."""
    names: dict[str, str] = {}
    for element in root.iter():
        for attribute in ("href", "clip-path", "style"):
            if found := _REFERENCE.search(value := element.get(attribute, "")):
                old = found[1] or found[2]
                new = names.setdefault(old, f"{prefix}-{len(names)}")
                element.set(attribute, value.replace(f"#{old}", f"#{new}"))
    for element in root.iter():
        if (old := element.attrib.pop("id", "")) in names:
            element.set("id", names.pop(old))


def _shrink(element: ElementTree.Element) -> None:
    element.tail = None
    if element.tag not in ("text", "tspan") or len(element):
        element.text = None
    if "d" in element.attrib:
        element.set("d", _EXCESS_DIGITS.sub(r"\1", " ".join(element.attrib["d"].split())))
