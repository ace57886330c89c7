"""Each fact as a step of an experiment, in the user's own names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from imblint.analysis.result import Stage
from imblint.analysis.spots import assigned, first_argument, function_name, is_at_hand, spot
from imblint.facts.balance import Balance, percent
from imblint.facts.events import LOSS, Fit, Model, ProbabilityUse, Score, Weighting
from imblint.facts.gaps import Lead
from imblint.facts.rows import Augment, Event, Filter, Origin, Part, Rebalance, Rows, Split
from imblint.flow.site import Site
from imblint.syntax import nodes as n

UNTRACED = "(not traced)"
_LONGEST_PATH = 40
_ALONE = {
    "held out": "the held-out part",
    "training rows": "the training rows",
    "read separately": "rows read separately",
    "same source": "rows of the same source",
    "of another split": "a part of another split",
    "training rows included": "rows that include training rows",
}
"""How `relation` reads where the rows have no name."""
_VERBS = {
    "over": "oversamples",
    "under": "undersamples",
    "clean": "cleans",
    "batches": "evens the batches",
}


def name_parts(split: Split) -> None:
    """Before a split is saved, so that its readers have the names too."""
    if is_at_hand(split.site) and not split.folds and len(names := assigned(split.site)) > 1:
        split.part_names = names[:2] if split.arrays or split.labels else names


def source_name(origin: Origin) -> str:
    if origin.lead:
        return _short(origin.lead)
    if origin.site and is_at_hand(origin.site) and isinstance(origin.site.node, n.Call):
        return f"{n.dotted(origin.site.node.func) or 'a call'}()"
    return "made in the code" if origin.site or origin.counts else UNTRACED


def _short(lead: Lead) -> str:
    """Of a long or absolute path, the end tells the most."""
    names = [name for name in lead.name.replace("\\", "/").split("/") if name not in ("", ".")]
    is_absolute = lead.name.startswith(("/", "\\")) or lead.name[1:2] == ":"
    if len(names) > 2 and (is_absolute or len(lead.name) > _LONGEST_PATH):
        names = ["...", *names[-2:]]
    return "/".join(names) or lead.name


def source(origin: Origin, balance: Balance | None, used_at: Site) -> Stage:
    site, name = origin.lead.site if origin.lead else origin.site, source_name(origin)
    if name == UNTRACED and used_at.root:
        name = f"given to {function_name(used_at.root)}()"
    return Stage("data", name, _classes(balance), spot(site or used_at))


def _classes(balance: Balance | None) -> str:
    if balance is None:
        return ""
    target = f"{balance.column}: " if balance.column else ""
    if balance.counts and balance.rare_share is not None:
        rows = "" if balance.counts.are_shares else f" of {int(sum(balance.counts.values)):,}"
        return f"{target}{balance.state}, rarest class {percent(balance.rare_share)}{rows}"
    if balance.is_guess:
        return f"{target}taken as skewed"
    return target + ("balance unknown" if balance.state == "unknown" else balance.state)


def split(made: Split) -> Stage:
    name = made.splitter or made.name
    details = [" | ".join(filter(None, made.part_names))]
    if made.splitter and made.splitter != made.name:
        details.append(f"in {made.name}")
    if made.unstratified:
        details.append("not stratified")
    return Stage("split", name, ", ".join(filter(None, details)), spot(made.site, made.name))


def history(events: Iterable[Event]) -> Iterator[Stage]:
    parts: list[Part] = []
    for event in events:
        if isinstance(event, Part) and (event.split.complete or event.split.evident):
            # `random_split` into three is two splits at one site.
            if all(event.split.site is not other.split.site for other in parts):
                yield split(event.split)
            parts.append(event)
        elif isinstance(event, Rebalance):
            yield _rebalance(event)
        elif isinstance(event, Augment):
            yield Stage("remedy", "augmentation", "adds copies", spot(event.site))


def _rebalance(event: Rebalance) -> Stage:
    detail = _VERBS.get(event.kind, "rebalances")
    if event.kind != "batches" and (before := event.before.parts):
        detail += f" {part_name(before) or _side(before[-1])}"
    if event.ineffective:
        detail += ", to no effect"
    return Stage("remedy", event.name or "by hand", detail, spot(event.site, event.name or ""))


def weights(fit: Fit) -> Iterator[Stage]:
    yield from dict.fromkeys(map(_weighting, fit.weightings))
    if fit.focal:
        yield Stage("remedy", "focal loss", "", spot(fit.focal))


def _weighting(weighting: Weighting) -> Stage:
    if weighting.ignored_because:
        detail = "is ignored"
    elif weighting.searched or not weighting.certain:
        detail = "may weight the classes"
    else:
        detail = "weights the loss" if weighting.in_loss else "weights the classes"
    name, where = weighting.parameter, spot(weighting.site)
    loss = weighting.in_loss and where.word.rpartition(".")[2]
    return Stage("remedy", f"{loss}({name})" if loss else name, detail, where._replace(word=name))


def model_name(model: Model) -> str:
    if model.name:
        return model.name
    if model.site and model.is_network:
        return f"a {model.library} network" if model.library else "a network"
    return _short(model.lead) if model.lead else UNTRACED


def untrained(made: Model, site: Site) -> Stage:
    name, lead = model_name(made), made.lead
    is_loaded = lead and lead.loaded and _short(lead) != name
    source = f"from {_short(lead)}, " if lead and is_loaded else ""
    return Stage("model", name, f"{source}training not seen", spot(site))


def model(fit: Fit) -> Stage:
    parts = fit.rows.parts
    # Only an odd choice is worth words: a model is expected to learn from the training part.
    detail = f"on {part_name(parts) or _side(parts[-1])}" if parts and parts[-1].held_out else ""
    return Stage("model", model_name(fit.model), detail, spot(fit.site))


def part_name(parts: list[Part]) -> str:
    split = next(part.split for part in parts if part.split.site is parts[-1].split.site)
    position = sum(part.held_out for part in parts if part.split.site is split.site)
    return split.part_names[position] if position < len(split.part_names) else ""


def _side(part: Part) -> str:
    side = "held-out" if part.held_out else "training"
    return f"the {side} {'folds' if _has_folds(part.split) else 'part'}"


def _has_folds(made: Split) -> bool:
    return made.folds and made.kind != "validation_split"


def score(made: Score, trained: Rows | None) -> Stage:
    name = "loss" if made.kind == LOSS else made.metric.removesuffix("_score")
    detail = _scored_rows(made, trained)
    if made.selects:
        detail = f"{detail}, to select" if detail else "to select the model"
    return Stage("score", name, detail, spot(made.site, made.metric))


def _scored_rows(made: Score, trained: Rows | None) -> str:
    rows = made.rows
    if rows is None:
        return ""
    guess = made.prediction
    name = part_name(rows.parts) if rows.parts else ""
    if not rows.parts and (not trained or rows.origin is not trained.origin):
        name = source_name(rows.origin).replace(UNTRACED, "")
    if not name and guess and not guess.model.is_network and guess.method:
        name = "" if guess.site.calls or rows.parts else first_argument(guess.site)
    kind = relation(rows, trained)
    rebalanced = ", rebalanced" if rows.events(Rebalance) else ""
    return f"on {name} ({kind}{rebalanced})" if name else f"on {_ALONE.get(kind, kind)}{rebalanced}"


def relation(rows: Rows, trained: Rows | None) -> str:
    """How scored rows stand to those that the model learned from."""
    own = trained.parts if trained else []
    for part in reversed(rows.parts):
        # A search or a forest holds rows out by itself, inside its fit.
        is_inside = part.split.kind in ("search", "built in", "out of bag", "booster")
        if part.other in own or (part.held_out and (is_inside or not trained)):
            return "held-out folds" if _has_folds(part.split) else "held out"
    if trained is None or rows.origin is not trained.origin:
        return "read separately" if source_name(rows.origin) != UNTRACED else "untraced rows"
    if _narrowed(rows) != _narrowed(trained):
        return "same source"
    if rows.parts == own:
        return "training rows"
    if any(not event.name and event not in rows.history for event in trained.events(Rebalance)):
        return "same source"  # Classes that are joined by hand may have been narrowed first.
    is_resplit = own and rows.parts and own[0].split is not rows.parts[0].split
    return "of another split" if is_resplit else "training rows included"


def _narrowed(rows: Rows) -> list[Event]:
    """`df[df.year < 2020]` may be a split that is not known as one."""
    return [
        event
        for event in rows.history
        if isinstance(event, Filter) or (isinstance(event, Part) and not event.split.complete)
    ]


def use(made: ProbabilityUse) -> Stage:
    return Stage("use", "probabilities", made.purpose, spot(made.site))
