"""matplotlib's SVG, made fit to stand among other charts in one page."""

import re
from xml.etree import ElementTree

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCE = re.compile(r"url\(#([^)]+)\)|^#(.+)$")
_EXCESS_DIGITS = re.compile(r"(\.\d\d)\d+")
_FINE_DETAIL = re.compile(r"(?<=\.\d)\d|L ")  # of a long line: hundredths of a point, and a command that is implied
# The page's own font takes their place. Before 3.10, matplotlib wrote "font: 9px 'A', 'B'".
_FAMILIES, _FONT = re.compile(r"font-family: [^;]*(; )?"), re.compile(r"font: [^;]*?([\d.]+px)[^;]*")
_HREF = "xlink:href"  # drawing programs and Word know no plain href


def inline(svg: bytes, prefix: str) -> str:
    """One `<svg>` element that scales with its box, and whose ids all start with `prefix`."""
    root = ElementTree.fromstring(_NOT_IN_XML.sub("", svg.decode()))
    for element in root.iter():
        # An HTML parser knows SVG by its place in the page, and not by namespaces.
        element.tag = _local(element.tag)
        element.attrib = {_local(name).replace("href", _HREF): value for name, value in element.attrib.items()}
        _mark_part(element)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]  # a style would be global
    _rename_ids(root, prefix)
    for element in root.iter():
        _shrink(element)
    root.attrib = {"viewBox": root.attrib["viewBox"], "stroke-linejoin": "round", "aria-hidden": "true"}
    return ElementTree.tostring(root, encoding="unicode")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _mark_part(element: ElementTree.Element) -> None:
    """Turn the id that `part_id` gave a mark into what the page's script reads."""
    if (name := element.get("id", "")).startswith("part:"):
        _, output, detail = name.split(":")
        element.attrib |= {"data-output": output} | ({"data-detail": "", "display": "none"} if detail else {})


def _rename_ids(root: ElementTree.Element, prefix: str) -> None:
    """Number the ids that something refers to, and drop the rest."""
    names: dict[str, str] = {}
    for element in root.iter():
        for attribute in (_HREF, "clip-path", "style"):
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
    elif "style" in element.attrib:
        element.set("style", _FONT.sub(r"font-size: \1", _FAMILIES.sub("", element.attrib["style"])))
    for name in element.attrib.keys() & {"d", "x", "y"}:
        element.set(name, _EXCESS_DIGITS.sub(r"\1", " ".join(element.attrib[name].split())))
    if "C" not in (path := element.get("d", "C")) and "Q" not in path and path.count("L") > 10:
        element.set("d", _FINE_DETAIL.sub("", path))
