"""Compare findings with those that a team has accepted for now.

Findings come one for each program that makes the mistake, which `Finding.entry` names.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from imblint.core.findings import Finding, Span
from imblint.core.problems import UNCHECKED_CODE
from imblint.reports import baseline_file
from imblint.reports.baseline_file import Entry, entries_for, name_in
from imblint.reports.quoting import SourceByPath

_MOST_PROGRAMS_NAMED = 3


class Change(NamedTuple):
    total: int
    added: int
    removed: int


def unbaselined(findings: Sequence[Finding], file: Path, source: SourceByPath) -> list[Finding]:
    """The findings that the baseline does not hold. Raises `UsageError` if it cannot be read."""
    current, accepted = entries_for(findings, file.parent, source), baseline_file.read(file)
    matches = _match(findings, current, accepted)
    matches |= _moved(findings, accepted, matches, file.parent, source)
    known = {entry.identity() for entry in accepted}
    known_to = {(entry.identity(), entry.program) for entry in accepted}
    new = [index for index in range(len(findings)) if index not in matches]

    newcomers = defaultdict(list)
    for index in new:
        entry = current[index]
        is_known = entry.identity() in known and (entry.identity(), "") not in known_to
        if is_known and (entry.identity(), entry.program) not in known_to:
            newcomers[findings[index].key].append(entry.program)
    return [_naming(newcomers[findings[index].key], findings[index]) for index in new]


def _naming(programs: Sequence[str], finding: Finding) -> Finding:
    """Say why an accepted line is reported. Its fix would change the accepted programs too."""
    if not programs:
        return finding
    names = ", ".join(sorted(programs)[:_MOST_PROGRAMS_NAMED])
    if len(programs) > _MOST_PROGRAMS_NAMED:
        names += f" and {len(programs) - _MOST_PROGRAMS_NAMED} more"
    return replace(
        finding, message=f"{finding.message} (not in the baseline for {names})", fix=None
    )


def update(
    file: Path,
    findings: Sequence[Finding],
    source: SourceByPath,
    *,
    checked: Collection[Path],
    unchecked: Collection[Path] = (),
    codes: Collection[str],
    add: bool,
) -> Change:
    """Drop the entries that are gone, and with `add` accept the new findings.

    An entry stays if this run could not have found it. That takes its rule among `codes`, and both
    its file and its program among `checked` and not among `unchecked`.
    """
    folder = file.parent
    is_new_file = add and not (file.is_file() and file.stat().st_size)
    accepted = [] if is_new_file else baseline_file.read(file)
    current = entries_for(findings, folder, source)
    matches = _match(findings, current, accepted)
    matches |= _moved(findings, accepted, matches, folder, source)

    unseen = {name_in(folder, path) for path in unchecked}
    judged = {name_in(folder, path) for path in checked} - unseen
    # Any unseen file may be the program of a version 1 entry, unless it was unseen then too.
    unseen -= {e.path for e in accepted if not e.program and e.code in UNCHECKED_CODE}

    def is_out_of_sight(entry: Entry) -> bool:
        files = {entry.path, entry.program or entry.path}
        is_judged = files <= judged and entry.code in codes and bool(entry.program or not unseen)
        return not is_judged and all((folder / name).exists() for name in files)

    matched = set(matches.values())
    seen = {p for index, p in matches.items() if accepted[p].program == current[index].program}
    kept = {p for p, entry in enumerate(accepted) if p not in seen and is_out_of_sight(entry)}
    new = [entry for index, entry in enumerate(current) if add and index not in matches]
    renewed = [current[index] for index, position in matches.items() if position not in kept]
    entries = [*(accepted[position] for position in kept), *renewed, *new]
    baseline_file.write(file, entries)
    return Change(len(entries), len(new), len(accepted) - len(kept | matched))


def _match(
    findings: Sequence[Finding], current: Sequence[Entry], accepted: Sequence[Entry]
) -> dict[int, int]:
    """For the index of each accepted finding, the index of the entry that accepts it."""
    matches: dict[int, int] = {}

    def pair(key: Callable[[Entry], object], indices: Sequence[int], among: Sequence[int]) -> None:
        """Each entry is used once. Of equal statements, those in the same context pair first."""
        for in_context in (True, False):
            taken = set(matches.values())
            waiting: dict[object, list[int]] = defaultdict(list)
            for position in among:
                if position not in taken:
                    entry = accepted[position]
                    waiting[key(entry), in_context and entry.context].append(position)
            for index in indices:
                entry = current[index]
                twins = waiting.get((key(entry), in_context and entry.context))
                if twins and index not in matches:
                    position = twins.pop()
                    sharing = [index] if accepted[position].program else at[findings[index].key]
                    matches.update({other: position for other in sharing if other not in matches})

    at: dict[tuple[str, Span], list[int]] = defaultdict(list)
    for index, finding in enumerate(findings):
        at[finding.key].append(index)
    every_finding, every_entry = range(len(current)), range(len(accepted))
    pair(lambda entry: (entry.identity(), entry.program), every_finding, every_entry)
    pair(Entry.identity, every_finding, [p for p in every_entry if not accepted[p].program])
    # A helper that has lost its callers is checked on its own, and that is no new mistake.
    alone = [
        index
        for index, entry in enumerate(current)
        if findings[index].assumes_uncalled and entry.program == entry.path
    ]
    pair(Entry.identity, alone, every_entry)
    return matches


def _moved(
    findings: Sequence[Finding],
    accepted: Sequence[Entry],
    matches: Mapping[int, int],
    folder: Path,
    source: SourceByPath,
) -> dict[int, int]:
    """More matches: version 1 may name a line in a helper, where the finding is now at its call."""
    taken, idle = set(matches.values()), defaultdict(list)
    for position, entry in enumerate(accepted):
        if not entry.program and position not in taken:
            path, code, statement = entry.identity()
            idle[path, code].append((statement, position))
    steps = [
        (index, replace(finding, span=step.span, statement=None, trace=()))
        for index, finding in enumerate(findings)
        if idle and index not in matches
        for step in finding.trace
        if step.span != finding.span
    ]
    quoted = entries_for((step for _, step in steps), folder, source)
    return {
        index: position
        for (index, _), (path, code, call) in zip(steps, map(Entry.identity, quoted), strict=True)
        for statement, position in idle.get((path, code), ())
        if call and call in statement
    }
