"""Each target's class balance, as `targets` config to commit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from imblint.analysis.result import TargetBalance
from imblint.reports.terminal import place, printable


def targets_config(targets: Sequence[TargetBalance]) -> str:
    """Valid TOML. What is unknown, nameless or in dispute is only a comment."""
    by_key = defaultdict(list)
    for target in dict.fromkeys(targets):
        by_key[target.key].append(target)
    nameless = by_key.pop(None, [])
    blocks = [list(_entry(key, by_key[key])) for key in sorted(filter(None, by_key))]
    if nameless:
        blocks.append(["# With no column or file to name them by:", *map(_evidence, nameless)])
    return "[tool.imblint.targets]\n" + "\n".join("\n".join(block) + "\n" for block in blocks)


def _entry(key: str, uses: list[TargetBalance]) -> Iterator[str]:
    yield from dict.fromkeys(map(_evidence, uses))
    counts = {tuple(sorted(use.counts, reverse=True)) for use in uses if use.counts}
    balances = {use.balance for use in uses if not use.is_guess} - {"unknown"}
    if len(balances) != 1:
        problem = "its uses disagree" if balances else "unknown"
        yield f'# {_quoted(key)} = "skewed"  # {problem}: choose "skewed", "balanced" or counts'
    elif len(counts) == 1:
        yield f"{_quoted(key)} = {list(counts.pop())}"
    else:
        yield f'{_quoted(key)} = "{balances.pop()}"'


def _evidence(target: TargetBalance) -> str:
    facts = [target.balance]
    if rows := sum(target.counts):
        facts.append(f"the rarest class is {100 * min(target.counts) / rows:.3g}% of {rows:,} rows")
    known_from = f" ({target.known_from})" if target.known_from else ""
    return printable(f"# {place(target.span)}: {', '.join(facts)}{known_from}")


def _quoted(key: str) -> str:
    escaped = key.replace("\\", "\\\\").replace('"', '\\"')
    plain = "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped)
    return '"' + plain.replace("##", "#\\u0023") + '"'
