"""Operators on data: masks, hits, thresholds, probabilities and losses."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from imblint.core.record import changed
from imblint.domain import batches
from imblint.domain.arrays import (
    amounts,
    calibration,
    cuts,
    label_terms,
    loss_terms,
    manual_scores,
    sampling,
    searches,
)
from imblint.domain.arrays.coercion import (
    as_data,
    filling_of,
    lists_files,
    mask_of,
    opposite,
    seen_data,
)
from imblint.domain.arrays.indexing import label_in
from imblint.domain.arrays.joining import stack
from imblint.domain.arrays.weights import weightings
from imblint.domain.run import Run
from imblint.domain.values import (
    CLASSES,
    EACH,
    INDICES,
    NOISE,
    Among,
    Amount,
    Cutoff,
    Data,
    Hits,
    Loss,
    LossForm,
    Mask,
    Measure,
    RandomMask,
    meaning,
)
from imblint.facts.counts import Counts, label_of
from imblint.facts.events import FocalFactor, Level, Prediction, ProbabilityUse, Weighting
from imblint.facts.rows import Origin, Rebalance, Rows, Split
from imblint.flow.values import Const, Seq, Test, Unknown, Value, constant, number
from imblint.syntax import nodes as n

_ORDERING = {"<", "<=", ">", ">="}
_ARITHMETIC = {"+", "-", "*", "/", "//", "**"}
_NEGLIGIBLE = 1e-3
"""`1 - p_t + 1e-8` only guards against a zero."""
_FOCAL_STEPS: dict[tuple[str, LossForm], LossForm] = {
    ("-", "entropy"): "negated",
    ("exp", "negated"): "p_t",
}


def unary(run: Run, op: str, value: Value) -> Value | None:
    known = meaning(value)
    if isinstance(known, Amount):
        # `-log(share)` inverts; any other minus only turns a log-likelihood into a loss.
        inverts = known.softened and not known.divides_by_a_count
        return amounts.raised(known, -1) if inverts else known
    if not isinstance(known, Data):
        return None
    role = known.role
    if isinstance(role, Loss):
        return changed(known, role=changed(role, form=_FOCAL_STEPS.get((op, role.form), "derived")))
    if isinstance(role, Prediction) and role.level == "raw" and op in ("-", "exp"):
        return known.at("exponential" if op == "exp" else "raw")
    if op == "~" and isinstance(role, Mask):
        return changed(known, role=Mask(role.labels, role.label and opposite(role.label)))
    if op == "~" and isinstance(role, RandomMask):
        role.split.complete = True
        return changed(known, role=RandomMask(role.split, not role.held_out))
    if op == "~" and isinstance(role, Among):
        role.parts[-1].split.complete = True
        return changed(known, role=Among([*role.parts[:-1], role.parts[-1].other]))
    if op == "~" and role is None:
        return mask_of(known, "0")
    return known if op == "~" else known.recoded()


def binary(run: Run, op: str, left: Value, right: Value, node: n.Expr) -> Value | None:
    a, b = meaning(left), meaning(right)
    assert a and b
    if isinstance(a, Seq) or isinstance(b, Seq):
        if result := _on_lists(run, op, a, b, node):
            return result
        a, b = (amounts.as_amount(run, v) or seen_data(run, v) or v for v in (a, b))
    if isinstance(a, Data) or isinstance(b, Data):
        a, b = (as_data(run, v) if isinstance(v, Test) else v for v in (a, b))
        if op in ("==", "!="):
            return _equality(run, op, a, b, node)
        if op in _ORDERING:
            return _ordering(run, a, b, left, right, node)
        if op in ("is", "is not"):
            same = _are_one_data_set(a, b)
            return None if same is None else Const(same == (op == "is"))
        if op in ("in", "not in"):
            return None
        return label_terms.after(run, op, a, b, _on_data(run, op, a, b, node), node)
    if (isinstance(a, Amount) or isinstance(b, Amount)) and op in _ARITHMETIC:
        result = amounts.arithmetic(op, a, b)
        if op == "/" and result.inverts_counts:
            run.facts.stated_counts.append((run.flow.site(node), result.literal_counts))
        site = run.flow.site(node)
        if run.uses("torch") and "weight" in site.result("").lower():
            result = amounts.meant_as_weights(run, result, site)
        return label_terms.after(run, op, a, b, changed(result, made_at=site), node)
    return None


def _are_one_data_set(a: Value, b: Value) -> bool | None:
    """`part is train`. Equal rows in two values prove nothing, since a value is often rebuilt."""
    if not (isinstance(a, Data) and isinstance(b, Data)) or a.single or b.single:
        return None
    if a is b:
        return True
    return None if (a.rows.origin, a.rows.course) == (b.rows.origin, b.rows.course) else False


def _pads(node: n.Expr) -> bool:
    """`[window[-1]] * missing` fills a window up with its first or last row."""
    items: list[n.Expr] = getattr(getattr(node, "left", None), "items", [])
    index = items[0].index if len(items) == 1 and isinstance(items[0], n.Subscript) else None
    return isinstance(index, n.Literal | n.Unary)


def _on_lists(run: Run, op: str, a: Value, b: Value, node: n.Expr) -> Value | None:
    """`[rare] * 10 + common`, or `[0] * 900`."""
    sequence, other = (a, b) if isinstance(a, Seq) else (b, a)
    assert isinstance(sequence, Seq)
    data = seen_data(run, sequence)
    if op == "*" and not isinstance(other, Data):
        if data and isinstance(other, Const) and other.value == 1:
            return sequence
        weight = meaning(sequence.items[0]) if len(sequence.items) == 1 else None
        if isinstance(weight, Amount) and weight.shape == "each":  # `[1 / size] * size`
            return run.flow.sequence([changed(weight, shape="example", rows=None)], exact=False)
        if data and not _pads(node):
            more = sampling.repeated(data, run.flow.site(node))
            return run.flow.sequence([more], exact=more is not data)
        label, count = constant(sequence.items[0]) if sequence.items else None, number(other)
        if label is not None and len(sequence.items) == 1 and count:
            return constant_labels(label, count)
        return run.flow.sequence(list(sequence.items), exact=False)
    few = data and sequence.exact and all(getattr(one, "single", False) for one in sequence.items)
    if op == "+" and isinstance(other, Data) and few and not other.role:
        return other.recoded()  # `[group] + values` is one longer row
    if op == "+" and isinstance(other, Data) and (data or not sequence.items):
        return stack(run, [other, data], run.flow.site(node)) if data else other
    return None


def constant_labels(label: object, count: float) -> Data:
    return Data(Rows(Origin(counts=Counts((label_of(label),), (count,)))))


def joined_literals(pieces: list[Data]) -> Data | None:
    """`[0] * 900 + [1] * 100` states its own counts."""
    stated = [d.rows.origin.counts for d in pieces if not d.role and not d.rows.origin.site]
    if len(stated) < len(pieces) or not all(stated) or any(d.column.coding for d in pieces):
        return None
    totals: dict[str, float] = {}
    for counts in filter(None, stated):
        for label, count in zip(counts.labels, counts.values, strict=True):
            totals[label] = totals.get(label, 0) + count
    return Data(Rows(Origin(counts=Counts(tuple(totals), tuple(totals.values())))))


def _equality(run: Run, op: str, a: Value, b: Value, node: n.Expr) -> Value | None:
    """`y == 1` is a mask, and `predicted == y` gives hits."""
    if not isinstance(a, Data) or (isinstance(b, Data) and (b.prediction or a.role is CLASSES)):
        a, b = b, a
    if not isinstance(a, Data):
        a = as_data(run, a)
    if isinstance(a.role, Measure):
        return a
    if prediction := a.prediction:
        names_class = isinstance(b, Const) or (isinstance(b, Data) and b.role is CLASSES)
        looped = isinstance(b, Unknown) and b in run.flow.open_loops and b.key is None
        if names_class or looped or (isinstance(b, Unknown) and b.is_position):
            return a
        if isinstance(b, Amount) and b.powers == {}:
            return None  # a count of predictions beside the number of rows
        truth = as_data(run, b)
        if truth.prediction or not (
            prediction.hardened or prediction.level in ("labels", "unknown")
        ):
            return a.recoded()
        paired = truth.single or truth.rows.related(a.rows) or isinstance(b, Data)
        return Data(
            a.rows,
            role=Hits(run.flow.site(node), prediction, truth.labels, paired),
            single=a.single,
        )
    if isinstance(a.role, Hits):
        return a
    if isinstance(a.role, Among):  # `df.fold == 0`
        return a if op == "==" else unary(run, "~", a)
    label = label_in(b)
    if label == EACH and (fold := cuts.fold_mask(run, a, op == "==", node)):
        return fold
    return mask_of(a, label if op == "==" or label is None else opposite(label))


def _ordering(
    run: Run, a: Value, b: Value, left: Value, right: Value, node: n.Expr
) -> Value | None:
    """`scores > t`, `f1 > best` or `np.random.rand(n) < 0.8`."""
    for data, other in ((a, right), (b, left)):
        if isinstance(data, Data) and data.prediction:
            return searches.thresholded(run, data, other, node)
    given = [v for v in (a, b) if isinstance(v, Data)]
    data = max([d for d in given if not isinstance(d.role, Cutoff)] or given, key=_rank)
    if isinstance(data.role, Measure | Hits):
        compared = manual_scores.count_hits(run, data)
        # `best["f1"]` is a constant on the first pass, but no fixed limit.
        stored = isinstance(node, n.Binary) and n.Subscript in (type(node.left), type(node.right))
        fixed = not stored and Const in (type(a), type(b))
        on_curve = isinstance(data.role, Measure) and data.role.sweep and not data.role.sweep.loop
        if isinstance(compared.role, Measure) and (fixed or (on_curve and len(given) == 1)):
            return changed(compared, role=changed(compared.role, against_limit=True))
        return changed(compared)
    if data.role is NOISE:
        split = Split(run.flow.site(node), "a random mask", [], complete=False)
        run.facts.splits.append(split)
        return changed(data, role=RandomMask(split, (number(b) or 1) < 0.5))
    if isinstance(data.role, Loss):
        return None
    mask = mask_of(data, None)
    searches.note_compared(run, mask, right if data is a else left)
    return mask


def _rank(data: Data) -> tuple[int, int]:
    """Of two operands, the result takes after the one that ranks higher."""
    role = data.role
    if isinstance(role, Loss):
        return 6, bool(role.weightings) + bool(role.prediction)
    if isinstance(role, Measure):
        return 4, bool(role.sweep)
    order = {Hits: 5, Prediction: 3, Cutoff: 2}
    return order.get(type(role), 0 if role is NOISE else 1), len(data.rows.course)


def _on_data(run: Run, op: str, a: Value, b: Value, node: n.Expr) -> Value:
    if op == "+" and isinstance(a, Unknown) and isinstance(b, Data) and b.role is NOISE:
        a = as_data(run, a)
    data = max((v for v in (a, b) if isinstance(v, Data)), key=_rank)
    other = b if data is a else a
    if run.operations is not None:
        run.operations.append((op, data, other, run.flow.site(node)))
    if op == "-":
        calibration.note_gap(run, a, b, node)
    if isinstance(other, Amount):
        if op == "+" and data.rows.origin.counts and not data.rows.origin.site and not data.role:
            return other  # `totals = zeros(n)`, to which each batch's counts are added
        run.escape(other)
    if isinstance(other, Data):
        counts = op in ("&", "*", "@", "and", "|") or (
            op in "+-" and not isinstance(data.role, Hits)
        )
        if counts and (counted := manual_scores.combined(run, data, other, node)):
            return counted
        if op == "+" and (literal := joined_literals([data, other])):
            return literal
    if isinstance(data.role, Loss):
        return _on_loss(run, op, data, other, data is a, node)
    if data.prediction:
        return _on_prediction(run, op, data, other, data is a, node)
    if isinstance(data.role, Measure) and op == "-" and number(a) == 1:
        data.role.score.ranks_plain_labels = False  # `1 - auc` ranks the other class
    if isinstance(data.role, Measure) and isinstance(other, Data) and data.role.sweep:
        data = changed(data, role=changed(data.role, mixed=True))
    if isinstance(data.role, Hits | Measure | Cutoff):
        return manual_scores.count_hits(run, batches.note_arithmetic(run, op, data, other, node))
    if isinstance(other, Amount) and not data.role and op in ("*", "@") and _weighs_classes(other):
        return amounts.item(run, other, data, node)  # one-hot labels pick their class's weight
    if isinstance(other, Amount) and other.powers and not data.role and op in "*/":
        return changed(other, shape="unknown", powers=None)
    if isinstance(other, Data) and other.role is NOISE and op in "+-*":
        return changed(data, augmented=run.flow.site(node))
    if op == "+" and isinstance(other, Data) and _are_lists(data, other):
        return stack(run, [data, other], run.flow.site(node), copies=False)
    if op in "&|" and isinstance(other, Data):
        return _on_masks(run, op, data, other)
    if data.role is NOISE:
        return data
    if op == "/" and number(other) == 255:
        return changed(data, content="pixels")
    if op == "*" and filling_of(data) == 1 and (factor := number(other)):
        return constant_labels(factor, sum(getattr(data.rows.origin.counts, "values", ())))
    if isinstance(other, Const) and op in "+-*/" and not data.role:
        renamed = changed(data.relabelled(), of_one_class=data.of_one_class or data is b)
        if op == "-" and data is b and number(other) == 1:
            renamed.column = renamed.column._replace(flipped=not data.column.flipped)
        return renamed
    return changed(data.recoded(), content=data.content)


def _weighs_classes(amount: Amount) -> bool:
    return amount.shape == "class" and amount.falls_with_frequency


def _are_lists(one: Data, other: Data) -> bool:
    """Adding different rows of one table can only be list concatenation."""
    if one.role is INDICES and other.role is INDICES:
        return True
    if all(lists_files(data) and not data.single for data in (one, other)):
        return True
    return one.rows.related(other.rows) and one.rows.course != other.rows.course


def _on_masks(run: Run, op: str, one: Data, other: Data) -> Data:
    for kept, chance in ((one.role, other.role), (other.role, one.role)):
        if op == "|" and isinstance(chance, RandomMask) and isinstance(kept, Mask) and kept.label:
            # `(y == 1) | (np.random.rand(n) < 0.1)` thins the other classes.
            thinned = Rebalance(chance.split.site, "under", kept.labels.rows, kept.labels, False)
            return Data(run.rebalanced(thinned), role=INDICES)
    masks = [d for d in (one, other) if isinstance(d.role, Mask) and d.role.label]
    return masks[0] if op == "&" and len(masks) == 1 else mask_of(one, None)


def _on_loss(run: Run, op: str, data: Data, other: Value, first: bool, node: n.Expr) -> Data:
    """`(1 - torch.exp(-entropy)) ** gamma * entropy`, or `loss * weights[y]`."""
    loss = data.role
    assert isinstance(loss, Loss)
    loss = loss_terms.after(run, op, loss, other, first, node)
    changes: dict[str, object] = {"form": "derived"}
    if op == "-" and not first and number(other) == 1 and loss.form == "p_t":
        changes["form"] = "complement"
    elif op == "*" and number(other) == -1 and loss.form == "entropy":
        changes["form"] = "negated"
    elif op == "**" and first and loss.form == "complement" and constant(other) != 0:
        changes["focal"] = site = run.flow.site(node)
        run.facts.focal_factors.append(FocalFactor(site, loss.site, loss.reduced, loss.weighted))
    elif op == "**" and first and isinstance(other, Unknown) and loss.form == "complement":
        run.facts.focal_factors.append(
            FocalFactor(run.flow.site(node), loss.site, loss.reduced, loss.weighted)
        )
    elif op in "+-" and loss.form != "derived" and 0 < abs(number(other) or 0) < _NEGLIGIBLE:
        return data
    elif op == "*" and number(other) == 0:  # a term that is switched off
        changes |= {"weightings": _without(loss.weightings, loss.weightings), "focal": None}
    elif op == "*" and isinstance(other, Amount) and not amounts.is_scalar(other):
        added = weightings(run, run.flow.site(node), "weights", other)
        for weighting in added:
            weighting.certain = weighting.rising is not None or bool(weighting.numbers)
        changes["weightings"] = (*loss.weightings, *added)
        if loss.form == "entropy" and any(weighting.certain for weighting in added):
            changes |= {"form": "entropy", "weighted": True}
    elif isinstance(other, Data) and isinstance(other.role, Loss):
        joined = tuple(dict.fromkeys(loss.weightings + other.role.weightings))
        changes["weightings"] = _without(joined, _smoothed_targets(loss, other.role))
        changes["focal"] = loss.focal or other.role.focal
        changes["summed"] = (
            loss.summed
            or other.role.summed
            or (op in "+-" and bool(set(other.role.weightings) - set(loss.weightings)))
        )
        changes["classifies"] = loss.classifies or other.role.classifies
        changes["also_on"] = tuple({*loss.also_on, other.rows, *other.role.also_on})
    return changed(data, role=changed(loss, **changes))


def _smoothed_targets(one: Loss, other: Loss) -> list[Weighting]:
    """In `t * log(p) + (1 - t) * log(1 - p)`, `t` is a smoothed label and weights no class."""
    for first, second in product(one.weightings, other.weightings):
        a, b = first.numbers or {}, second.numbers or {}
        if a and a.keys() == b.keys() and all(abs(a[k] + b[k] - 1) < _NEGLIGIBLE for k in a):
            return [first, second]
    return []


def _without(found: Sequence[Weighting], void: Sequence[Weighting]) -> tuple[Weighting, ...]:
    for weighting in void:
        weighting.escaped = True  # it was not forgotten
    return tuple(weighting for weighting in found if weighting not in void)


def _on_prediction(run: Run, op: str, data: Data, other: Value, first: bool, node: n.Expr) -> Data:
    """`p * 100`, `(p1 + p2) / 2` or `p * df["cost"]`: is it still a probability?"""
    data = data.headless()
    prediction = data.prediction
    assert prediction
    level, factor = prediction.level, number(other)
    if op == "+" and (truth := _tested_label(run, data)):
        prediction.model.escaped = True  # `if label: found += score` sums class by class
        if prediction.trying:
            return manual_scores.by_class(run, data, truth.labels, node)
    if level == "labels":
        recodes = isinstance(other, Const) and op != "/" and _is_whole(other.value)
        return data if recodes else data.at("derived")  # else votes are being averaged
    if op == "+" and level in ("probability", "total") and 0 < (factor or 0) < _NEGLIGIBLE:
        return data
    negated = first and isinstance(node, n.Binary) and isinstance(node.left, n.Unary)
    if factor == 1 and ((op == "-" and not first) or (op == "+" and negated)):
        return data.at(level, complement=True)
    if prediction.model.is_network:
        # A log-probability is weighted. Counts that multiply an output are a prior, not weights.
        favours = isinstance(other, Amount) and (other.falls_with_frequency or other.numbers)
        by_class = favours and not amounts.is_scalar(other)
        by_label = isinstance(other, Amount) and other.shape == "example" and level == "raw"
        weighted = op == "*" and by_class and (by_label or level not in ("probability", "raw"))
        if weighted or (op == "**" and first and prediction.complement and factor != 0):
            site = run.flow.site(node)
            loss = changed(data, role=Loss(site, prediction, focal=None if weighted else site))
            return _on_loss(run, op, loss, other, first, node)
    peer = other.prediction if isinstance(other, Data) else None
    if level == "exponential":
        return data.at(_after_exponential(op, first, factor, peer))
    if op == "+" and level in ("raw", "scaled") and not first and _is_running_sum(run, node):
        return data.at("raw" if level == "raw" else "probability")  # over an ensemble
    if level == "raw" and op == "+" and peer and peer.level == "raw":
        return data.at(level, corrected=prediction.corrected or peer.corrected)
    if level == "raw" and op == "+":
        data = data.at(level, corrected=True)
        if run.flow.when != prediction.site.when:  # `z if self.training else z + shift`
            run.facts.calibrations.append((run.flow.site(node), prediction))
    if level == "raw" and op == "/" and not (type(other) is Const and type(factor) is int):
        data = data.at(level, tempered=True)  # a whole number is a count of views or models
        if first and isinstance(other, Data) and not other.role:
            return data
    if level == "raw" and op == "-" and peer and peer.site is prediction.site:
        return data  # `logits - logits.max()`
    if level in ("raw", "unknown") and op in "+/*" and not isinstance(other, Data):
        return data
    if level in ("error", "derived") and op == "**" and factor == 2:
        calibration.note_squared_error(run, data, node)
        return data.at("squared error" if level == "error" else level)
    is_label = isinstance(other, Data) and not other.prediction
    if level in ("probability", "total") and op == "-" and is_label:
        return data.at("error")
    if level not in ("probability", "scaled", "total"):
        return data.at("derived")
    if op == "/" and level == "probability" and peer and peer.level == "total":
        return data  # `p / sum(p)`
    if op == "*" and factor == 100:
        return data.at(level, percent=True)
    if op == "+" and level == "scaled" and peer and peer.level in ("scaled", "probability"):
        return data.at("probability")  # `0.6 * p + 0.4 * q`
    averages = (op == "+" and (peer or not isinstance(other, Const))) or (
        op == "/"
        and first
        and not peer
        and (factor or (isinstance(other, Amount) and not (other.powers or other.numbers)))
    )
    if averages or (op == "-" and not first and factor == 100):
        return data
    if op != "*" or peer:
        return data.at("derived")
    priced = isinstance(other, Data) and isinstance(other.column.name, str) and not other.role
    if priced and level == "probability" and not prediction.model.is_network:
        site = run.flow.site(node)
        use = ProbabilityUse(site, prediction, data.rows, "turned into an expected cost")
        run.facts.probability_uses.append(use)
    return data.at("total" if level == "total" else "scaled")


def _is_running_sum(run: Run, node: n.Expr) -> bool:
    """`total += scores` in a loop."""
    statement = run.flow.statement
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    name = n.dotted(node.left) if isinstance(node, n.Binary) and run.flow.loops else None
    return bool(name) and name in map(n.dotted, targets)


def _tested_label(run: Run, scored: Data) -> Data | None:
    """The label of one of these rows, if a branch under way tests it."""
    tested = (test.subject for test in run.flow.when if isinstance(test.subject, Data))
    plain = (data for data in tested if data.role is None or isinstance(data.role, Mask))
    return next((data for data in plain if data.single and data.rows.related(scored.rows)), None)


def _is_whole(value: object) -> bool:
    return isinstance(value, int | float) and value % 1 == 0


def _after_exponential(
    op: str, first: bool, factor: float | None, peer: Prediction | None
) -> Level:
    """A sigmoid or softmax by hand: `1 / (1 + exp(-z))` or `exp(z) / exp(z).sum()`."""
    if (op, factor) in (("+", 1), ("*", 100)):
        return "exponential"
    is_share = peer.level == "exponential" if peer else factor == 1 and not first
    return "probability" if op == "/" and is_share else "derived"
