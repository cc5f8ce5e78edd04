"""Explicit specialisations inside a class, which the vendor's compiler and clang take but g++ does not.

    template <int CORE = g_coreType> void run();
    template <> void run<AIC>() { ... }

become two overloads, of which a condition keeps one:

    template <int CORE = g_coreType, enable_if_t<!(CORE == AIC), long> = 0> void run();
    template <int CORE = g_coreType, enable_if_t<CORE == AIC, int> = 0> void run() { ... }

A member class gains a spare parameter instead, which makes its specialisation a partial one.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from npulens.toolchain import outline
from npulens.toolchain.edits import Edit, before, replace
from npulens.toolchain.preprocessed import Preprocessed


@dataclass(frozen=True)
class Member:
    """A member template. The ranges are of tokens, from `<` to `>`."""

    name: str
    is_class: bool
    parameters: range
    arguments: range | None


def member_specialisations(source: Preprocessed) -> Iterator[Edit]:
    words = source.words
    explicit = (index for index, word in enumerate(words) if word == "template" and words[index + 2] == ">")
    for body in {outline.enclosing_class(source, index) for index in explicit} - {0}:
        primaries: dict[str, Member] = {}
        special: dict[Member, list[Member]] = defaultdict(list)
        for member in _members(source, body):
            if member.arguments is None:
                primaries[member.name] = member
            elif member.name in primaries:
                special[primaries[member.name]].append(member)
        for primary, members in special.items():
            yield from (_class_edits if primary.is_class else _function_edits)(source, primary, members)


def _members(source: Preprocessed, body: int) -> Iterator[Member]:
    words = source.words
    for index in source.outside_brackets(body + 1, source.partner[body]):
        if words[index : index + 2] != ["template", "<"] or words[index - 1] in ("<", ","):
            continue
        parameters = outline.angle_brackets(source, index + 1)
        if words[parameters.stop] in outline.CLASS_KEYS:
            name = parameters.stop + 1
            arguments = outline.angle_brackets(source, name + 1) if words[name + 1] == "<" else None
            yield Member(words[name], True, parameters, arguments)
        elif opening := outline.parameter_list(source, parameters.stop):
            name = outline.name_start(source, opening - 1)
            first = source.partner.get(name, name) + 1
            yield Member(
                words[name], False, parameters, range(first, opening) if words[first] == "<" else None
            )


def _class_edits(source: Preprocessed, primary: Member, members: list[Member]) -> Iterator[Edit]:
    explicit = [member for member in members if len(member.parameters) == 2]
    if explicit:
        yield before(source, primary.parameters[-1], ", class = void")
    for member in explicit:
        yield before(source, member.parameters[-1], "class npulens_spare")
        yield before(source, (member.arguments or member.parameters)[-1], ", npulens_spare")


def _function_edits(source: Preprocessed, primary: Member, members: list[Member]) -> Iterator[Edit]:
    declared = source.spelled(primary.parameters.start + 1, primary.parameters[-1])
    conditions = []
    for member in members:
        assert member.arguments
        conditions.append(_condition(source, primary.parameters, member.arguments))
        yield before(
            source, member.parameters[-1], f"{declared}, std::enable_if_t<{conditions[-1]}, int> = 0"
        )
        yield replace(source, member.arguments[0], member.arguments[-1])
    yield before(
        source, primary.parameters[-1], f", std::enable_if_t<!({' || '.join(conditions)}), long> = 0"
    )


def _condition(source: Preprocessed, parameters: range, arguments: range) -> str:
    tests = []
    for parameter, argument in zip(_items(source, parameters), _items(source, arguments), strict=False):
        words = parameter.partition("=")[0].split() or [""]
        is_type = words[0] in ("class", "typename") and len(words) == 2
        tests.append(
            f"std::is_same_v<{words[-1]}, {argument}>" if is_type else f"{words[-1]} == ({argument})"
        )
    return f"({' && '.join(tests)})"


def _items(source: Preprocessed, angles: range) -> list[str]:
    starts = [group[0] for group in outline.split_at_commas(source, angles.start + 1, angles[-1]) if group]
    return [
        source.spelled(first, stop - 1)
        for first, stop in zip(starts, [*starts[1:], angles.stop], strict=False)
    ]
