"""YAML 1.2, read into dicts and lists that remember the line of each entry."""

import itertools
import re
from pathlib import Path
from typing import Any

import yaml
from yamlcore import CCoreLoader, CoreDumper

from assay.errors import Keys, Mistake, Place

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 200_000  # counted with aliases written out
# No-break spaces, which text from a web page has where YAML needs plain ones.
_WEB_SPACES = re.compile(rb"(?:^|[:,-])(?:[ ]|\xc2\xa0)+", re.MULTILINE)
_CURLY = re.compile(r"“[^“”]*”|‘[^‘’]*’")
_HINTS = {
    r"^ *\t": "It is indented with a tab: use spaces.",
    r"^```": "Remove the lines of backticks around it.",
    r"[“”‘’]": "Its curly quotes quote nothing: type straight ones.",
    r"[:,\[{-] *[`%@*!]": "Put quotes round a value that starts with a backtick, %, @, * or !.",
    r"^[^{]*: .*: ": "Put quotes round a value that holds a colon, or {} round options.",
}


class Map(dict[Any, Any]):
    """A mapping, and where each of its keys was written."""

    def __init__(self) -> None:
        self.places: dict[Any, Place] = {}

    def put(self, key: Any, value: Any, place: Place) -> None:
        self[key] = value
        self.places[key] = place


class Seq(list[Any]):
    """A list, and where each of its items was written."""

    def __init__(self) -> None:
        self.places: list[Place] = []

    def put(self, index: int, value: Any, place: Place) -> None:
        self[index : index + 1] = [value]
        self.places[index : index + 1] = [place]


def read(file: Path, mistakes: list[Mistake]) -> Any:
    """A file's content. Repeated keys are added to `mistakes`; what stops the reading is raised."""
    if file.stat().st_size > MAX_BYTES:
        raise Mistake(f"The file is over the limit of {MAX_BYTES:,} bytes.", place=Place(file, 1))
    content = _WEB_SPACES.sub(lambda run: run[0].replace(b"\xc2\xa0", b" "), file.read_bytes())
    return parse(content, file, mistakes)


def parse(text: str | bytes, file: Path | None, mistakes: list[Mistake]) -> Any:
    try:
        _refuse_deep_nesting(text, file)
        loader = CCoreLoader(text)
        node = loader.get_single_node()
        return node and _built(node, loader, file, mistakes)
    except yaml.MarkedYAMLError as error:
        lines = [mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark]
        message = f"This is not valid YAML: {error.problem}"
        if file and lines[0] != lines[-1]:
            message += f" {error.context} that starts on line {lines[0]}"
        raise Mistake(f"{message}.{_hint(text, lines)}", place=Place(file, lines[-1])) from None
    except yaml.YAMLError as error:
        raise Mistake(
            f"This is not UTF-8 text: {str(error).splitlines()[0]}. Save it as UTF-8.",
            place=Place(file, 1),
        ) from None


def _hint(text: str | bytes, numbers: list[int]) -> str:
    """The likely slip in the lines where parsing failed."""
    lines = (text.decode(errors="replace") if isinstance(text, bytes) else text).split("\n")
    for number in numbers[::-1]:
        for pattern, hint in _HINTS.items():
            if re.search(pattern, "".join(lines[number - 1 : number])[:500]):
                return f" {hint}"
    return ""


def _refuse_deep_nesting(text: str | bytes, file: Path | None) -> None:
    # The parser's events come without recursion; its composer would overflow the C stack.
    depth = 0
    event: Any
    for event in yaml.parse(text, CCoreLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            place = Place(file, event.start_mark.line + 1)
            raise Mistake(f"This is nested more than {MAX_DEPTH} deep.", place=place)


def _built(root: yaml.Node, loader: Any, file: Path | None, mistakes: list[Mistake]) -> Any:
    """The value of a document, with a `Map` for each mapping and a `Seq` for each list."""
    n_values = itertools.count(1)

    def place(node: yaml.Node) -> Place:
        return Place(file, node.start_mark.line + 1)

    def build(node: yaml.Node, depth: int) -> Any:
        if next(n_values) > MAX_VALUES or depth > MAX_DEPTH:
            raise Mistake(
                f"With its aliases written out, this is over the limit of {MAX_VALUES:,} values, "
                f"nested at most {MAX_DEPTH} deep.",
                place=place(node),
            )
        if isinstance(node, yaml.MappingNode) and node.tag.endswith(":map"):
            return mapping(node, depth + 1)
        if isinstance(node, yaml.SequenceNode) and node.tag.endswith(":seq"):
            items = Seq()
            for index, item in enumerate(node.value):
                items.put(index, build(item, depth + 1), place(item))
            return items
        is_unquoted = isinstance(node, yaml.ScalarNode) and not node.style
        if is_unquoted and _CURLY.fullmatch(node.value):  # as a word processor quotes
            return node.value[1:-1]
        try:
            return loader.construct_object(node, deep=True)
        except (ValueError, LookupError):
            raise Mistake(
                f"{str(node.value)[:40]!r} cannot be read as {node.tag.split(':')[-1]}.",
                place=place(node),
            ) from None

    def mapping(node: yaml.MappingNode, depth: int) -> Map:
        entries = Map()
        for key_node, value_node in node.value:
            key = build(key_node, depth)
            here = place(key_node)
            if isinstance(key, dict | list):
                raise Mistake("A key must be a name, not a list or a mapping.", place=here)
            if key in entries:
                mistakes.append(
                    Mistake(
                        f"{key!r} is given twice, on line {entries.places[key].line} and line "
                        f"{here.line}. Keep one.",
                        place=here,
                    )
                )
            entries.put(key, build(value_node, depth), here)
        return entries

    return build(root, 0)


def located(value: Any, place: Place) -> Any:
    """A deep copy in which every entry has a place: its own if it had one, else `place`."""
    if not isinstance(value, dict | list | tuple):
        return value
    copy = Map() if isinstance(value, dict) else Seq()
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        own = value.places[key] if isinstance(value, Map | Seq) else place
        copy.put(key, located(item, own), own)
    return copy


def plain(value: Any) -> Any:
    """A deep copy of ordinary dicts and lists."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def place_of(tree: Any, keys: Keys, place: Place) -> Place:
    """The place of the deepest entry that `keys` lead to."""
    for key in keys:
        in_map = isinstance(tree, Map) and key in tree
        if not (in_map or (isinstance(tree, Seq) and key in range(len(tree)))):
            break
        tree, place = tree[key], tree.places[key]
    return place


class _Dumper(CoreDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if "\n" in value:  # notes keep their lines; what a block cannot hold is quoted anyway
            style = "|"
        # Text in curly quotes needs straight ones too, or it would come back without any.
        return super().represent_scalar(tag, value, '"' if _CURLY.fullmatch(value) else style)


def dump(value: Any, *, flow: bool | None = None, width: int = 96) -> str:
    """YAML text. By default, only the innermost lists and mappings are in the `flow` style."""
    return yaml.dump(
        plain(value),
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=flow,
        width=width,
    )


def inline(value: Any) -> str:
    """A value on one line, as it could be typed after `address=`."""
    return dump([value], flow=True, width=10**9).strip()[1:-1]


def name_and_options(written: Any, what: str) -> tuple[str, dict[str, Any]]:
    """Take apart the one form of steps, models and layers: `Name` or `Name: {options}`."""
    if isinstance(written, str):
        return written, {}
    if not isinstance(written, dict) or not written:
        raise Mistake(f"Write {what} as Name or Name: {{options}}, not as {inline(written)[:80]}.")
    (name, options), *others = written.items()
    if others:
        raise Mistake(
            f"{others[0][0]!r} stands beside {name!r}. If it is an option, indent it further.",
            at=others[0][0],
        )
    if not isinstance(options, dict | None):
        example = f"{name}: {{option: {inline(options)[:80]}}}"
        raise Mistake(f"The options of {name} need names, as in {example}.", at=name)
    return str(name), options if options is not None else {}
