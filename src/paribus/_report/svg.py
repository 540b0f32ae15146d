"""matplotlib's SVG, made fit to stand among other charts in one page."""

import re
from itertools import groupby, pairwise
from xml.etree import ElementTree

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCE = re.compile(r"url\(#([^)]+)\)|^#(.+)$")
_EXCESS_DIGITS = re.compile(r"(\.\d\d)\d+")
_POINT = re.compile(r"([ML]) (\S+) (\S+)|z")
_UNTURNED = re.compile(r"rotate\(-?0 [^)]*\)")
_NOT_INHERITED = re.compile(r"(^|; )opacity")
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
    _regroup(root)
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
        element.set("d", _in_steps(path))
    if _UNTURNED.fullmatch(element.get("transform", "")):
        del element.attrib["transform"]


def _in_steps(path: str) -> str:
    """A long line in tenths of a point, each point from the one before, which takes half the digits."""
    points = [(way, round(10 * float(x or 0)), round(10 * float(y or 0))) for way, x, y in _POINT.findall(path)]
    steps = []
    for (_, last_x, last_y), (way, x, y) in pairwise([("", 0, 0), *points]):
        if way == "L":
            steps.append(f"{(x - last_x) / 10:g} {(y - last_y) / 10:g}")
        else:
            steps.append(f"M{x / 10:g} {y / 10:g} m0 0" if way else "z")  # the pairs after `m` are lines
    return " ".join(steps)


def _regroup(parent: ElementTree.Element) -> None:
    """Drop the groups that say nothing, and let a run of like marks share its look."""
    for child in parent:
        _regroup(child)
    if parent.tag not in ("svg", "g"):
        return
    children = [one for child in parent for one in (child if child.tag == "g" and not child.attrib else [child])]
    parent[:] = []
    for look, run in groupby(children, _look):
        marks = list(run)
        if len(marks) < 3 or not look:
            parent.extend(marks)
            continue
        ElementTree.SubElement(parent, "g", look).extend(marks)
        for mark in marks:
            mark.attrib = {name: value for name, value in mark.attrib.items() if name not in look}


def _look(mark: ElementTree.Element) -> dict[str, str]:
    """What a group around it could say in its place."""
    if mark.tag not in ("path", "use") or "transform" in mark.attrib or _NOT_INHERITED.search(mark.get("style", "")):
        return {}
    names = ("style", "clip-path") if mark.tag == "path" else ("style",)
    return {name: value for name, value in mark.attrib.items() if name in names}
