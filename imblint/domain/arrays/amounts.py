"""Symbolic counts and weights: per class or per example, rising or falling with frequency."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import orders
from imblint.domain.arrays.coercion import as_test, opposite, seen_data
from imblint.domain.run import Run
from imblint.domain.values import (
    CLASSES,
    EACH,
    INDICES,
    MAJOR,
    MINOR,
    OTHER_CLASS,
    Amount,
    Data,
    Mask,
    meaning,
)
from imblint.facts.counts import label_of
from imblint.facts.events import ComputedWeights
from imblint.facts.rows import ClassPick, Labels, Rebalance
from imblint.flow.conditions import Condition
from imblint.flow.operators import fold
from imblint.flow.site import Site
from imblint.flow.values import (
    Const,
    Dict,
    Either,
    Entries,
    Seq,
    Slice,
    Unknown,
    Value,
    constant,
    number,
)
from imblint.syntax import nodes as n

_BREADTH = ["one", "each", "class", "unknown", "example"]
_NEGLIGIBLE = 1e-3
_RATIOS = ({"0": 1, "1": -1}, {MAJOR: 1, MINOR: -1})
_COMPLEMENT = ("-", True, 1)
"""The key of `1 - unknown`. Over a count, that is what a target share leaves to a class."""
_SMALLEST_COUNT = 20
"""A list of whole numbers that reaches this is counts, if the code divides by it."""


def class_counts(labels: Labels, by_size: bool = False) -> Amount:
    return Amount("class", {EACH: 1}, labels, share=1, by_size=by_size)


def count_of(labels: Labels, label: str | None) -> Amount:
    if label is None:
        return Amount("one", None, labels)
    return Amount("each" if label == EACH else "one", {label: 1}, labels, share=1)


def counted_by_hand(when: Condition) -> Amount | None:
    """`if label == 1: rare += 1`, where no test of a prediction comes into it."""
    tests = [(a, as_test(a.subject)) for a in when if isinstance(a.subject, Data)]
    masks = [test.role for _, test in tests if isinstance(test.role, Mask)]
    if not tests or len(masks) < len(tests) or when[-1] is not tests[-1][0]:
        return None
    (last, test), mask = tests[-1], masks[-1]
    if not (mask.label and test.single and all(mask.labels.same_target(m.labels) for m in masks)):
        return None
    return count_of(mask.labels, mask.label if last.holds else opposite(mask.label))


def size_of(data: Data) -> Amount:
    if data.role is CLASSES:
        return Amount("one", {})
    for event in reversed(data.rows.history):
        if isinstance(event, ClassPick) and event.is_class:
            labels = Labels(data.rows, event.labels.column)
            return changed(count_of(labels, event.label), rows=data.rows)
        if isinstance(event, Rebalance):
            break
    return Amount("one", {}, data.labels, data.rows, share=1)


def as_amount(run: Run, value: Value | None) -> Amount | None:
    """Numbers or symbolic counts, also gathered in a list or dict."""
    known = meaning(value)
    if isinstance(known, Amount):
        return known
    if isinstance(known, Either):
        found = [a for _, option in run.flow.options(known) if (a := as_amount(run, option))]
        for lost in found[1:]:
            run.escape(lost)
        return _standing_for(found[0], found) if found else None
    if isinstance(known, Dict):
        entries = {label_of(key): item for key, item in known.entries.items()}
        loose = [item for _, item in known.others]
    elif isinstance(known, Seq):
        if appended := _appended_by_class(run, known):
            return appended
        entries = {str(i): item for i, item in enumerate(known.items)} if known.exact else {}
        loose = [] if known.exact else known.items
    else:
        return None
    numbers = {label: n for label, item in entries.items() if (n := number(item)) is not None}
    if numbers and len(numbers) == len(entries) and not loose:
        counts = tuple(numbers.values()) if _are_counts(numbers) else ()
        return Amount("class", None, numbers=numbers, literal_counts=counts)
    inner = [a for item in (*entries.values(), *loose) if (a := _shallow(run, item))]
    if not inner:
        return None
    lead = _standing_for(max(inner, key=lambda amount: _BREADTH.index(amount.shape)), inner)
    if len(entries) == 1 and not loose:
        return lead
    if loose or lead.shape not in ("one", "each"):
        shape = {"each": "class", "one": "unknown"}.get(lead.shape, lead.shape)
        if lead.shape == "each" and _is_repeated(known, lead):
            shape = "unknown"
        made = changed(lead, shape=shape, powers=lead.powers if lead.shape != "one" else None)
        made.softened |= len(inner) == 1 and _counts_one_class(inner[0])
        return orders.gathered(known, made, inner)
    slope = _slope({label: _shallow(run, item) for label, item in entries.items()})
    powers = {EACH: slope} if slope else None
    made = Amount("class", powers, lead.labels, source=lead.source, by_size=lead.by_size)
    made.softened = any(one.softened for one in inner) or _are_uneven(inner)
    made.of_two_classes, made.may_be_array = len(entries) == 2, lead.may_be_array
    return changed(made, smallest_first=lead.smallest_first)


def _counts_one_class(weight: Amount) -> bool:
    """`1 + (mask == 1).sum()` favours the pictures that show a class, and evens no pixels."""
    return weight.shape == "one" and [*(weight.powers or {}).values()] == [1]


def _are_uneven(weights: list[Amount]) -> bool:
    """`[0.8 / n_common, 0.2 / n_rare]` aims at other shares than equal ones."""
    return len({round(one.quota, 2) for one in weights if one.quota}) > 1


def _is_repeated(container: Seq | Dict, each: Amount) -> bool:
    """`[1 / n for n in counts for _ in range(n)]`: an inner loop repeats each class's number."""
    outside = len(each.counted_at.loops) if each.counted_at else 0
    added = container.added if isinstance(container, Seq) else ()
    return any(len(site.loops) > outside + 1 for site, _ in added)


def lifted(run: Run, value: Value) -> Value:
    """`[1, ratio]` or `{0: 1, 1: ratio}`, where `ratio` is a choice, as a choice of tables."""
    items = value.items if isinstance(value, Seq) and value.exact else []
    items = [*value.entries.values()] if isinstance(value, Dict) and not value.others else items
    choices = [item for item in items if isinstance(item, Either)]
    if len(choices) != 1 or any(isinstance(item, Data | Seq | Dict) for item in items):
        return value

    def table(option: Value) -> Value:
        chosen = [option if item is choices[0] else item for item in items]
        if isinstance(value, Dict):
            return Dict(Entries(zip(value.entries, chosen, strict=True)), [])
        return changed(value, items=chosen)

    return run.flow.each(choices[0], table)


def chosen_by_class(run: Run, test: Data, yes: Value, no: Value) -> Amount | None:
    """`10 if label == 1 else 1`, unless the two numbers are new labels."""
    mask = test.role
    if not isinstance(mask, Mask):
        return None
    weights = as_amount(run, Seq([yes, no] if mask.label == "0" else [no, yes]))
    if weights is None or are_labels(weights):
        return None
    if mask.label not in OTHER_CLASS:  # which of the two is the rare class cannot be told
        if mask.label is None and not weights.labels:
            return None
        weights = changed(weights, powers=None, numbers=None)
    return changed(weights, shape="example", rows=test.rows, labels=weights.labels or mask.labels)


def _appended_by_class(run: Run, weights: Seq) -> Amount | None:
    """`if label == 1: weights.append(10)`, with another number in each other arm."""
    arms = [(site.when[-1], value) for site, value in weights.added if site.when and number(value)]
    if len(arms) < 2 or 2 * len(arms) != len(weights.added):
        return None
    test = next((arm.subject for arm, _ in arms if arm.holds), None)
    if not isinstance(test, Data):
        return None
    values = [value for arm, value in sorted(arms, key=lambda pair: not pair[0].holds)]
    if len(values) == 2:
        return chosen_by_class(run, as_test(test), *values)
    table = as_amount(run, Seq(values))
    if not table or are_labels(table) or not isinstance(test.role, Mask) or not test.role.label:
        return None
    return Amount("example", None, test.role.labels, test.rows)


def meant_as_weights(run: Run, amount: Amount, site: Site) -> Amount:
    """Inverse counts become a remedy, which is of use only if a training gets it."""
    falls = amount.shape in ("class", "unknown") and amount.falls_with_frequency
    is_ratio = isinstance(site.node, n.Call) and amount.powers in _RATIOS  # `tensor([neg / pos])`
    if not (falls or is_ratio) or amount.source or not amount.labels:
        return amount
    source = ComputedWeights(site, amount.labels)
    run.facts.computed_weights.append(source)
    return changed(amount, source=source)


def are_labels(table: Amount) -> bool:
    """`{0: -1, 1: 1}` and `{"a": 2, "b": 4}` rename classes; `{0: 1, 1: 10}` weights them."""
    values = set((table.numbers or {}).values())
    if not values or any(value % 1 for value in values):
        return False
    by_number = all(label.isdigit() for label in table.numbers or ())
    return not by_number or min(values) <= 0 or max(values) - min(values) < len(values)


def _standing_for(lead: Amount, others: list[Amount]) -> Amount:
    """One of several alternatives keeps only the rows and the shape that they share."""
    if lead.rows and any(
        other.rows and other.rows.origin is not lead.rows.origin for other in others
    ):
        lead = changed(lead, rows=None)
    mixed = lead.shape == "class" and any(other.shape == "example" for other in others)
    return changed(lead, shape="unknown") if mixed else lead


def _shallow(run: Run, value: Value) -> Amount | None:
    return None if isinstance(value, Seq | Dict) else as_amount(run, value)


def _slope(weights: dict[str, Amount | None]) -> float | None:
    """Whether each class's weight rises with its own count, compared with the others' weights."""
    powers = {label: amount.powers if amount else {} for label, amount in weights.items()}
    known = {label: p for label, p in powers.items() if p is not None}
    if len(known) < len(powers):
        return None
    if set(known) == {"0", "1"}:
        ratio = product(known["1"], known["0"], -1)
        return positive_slope(ratio)
    slopes = {p.get(label, 0) > 0 for label, p in known.items() if p.get(label)}
    return None if len(slopes) != 1 else 1 if slopes.pop() else -1


def positive_slope(powers: dict[str, float] | None) -> float | None:
    """The same for one number that weights class 1 against class 0."""
    if not powers or not set(powers) <= set(OTHER_CLASS):
        return None
    own = powers.get("1", 0) + powers.get(MINOR, 0)
    return own - powers.get("0", 0) - powers.get(MAJOR, 0) or None


def product(left: dict[str, float], right: dict[str, float], power: float) -> dict[str, float]:
    result = dict(left)
    for label, exponent in right.items():
        result[label] = result.get(label, 0) + power * exponent
    return {label: exponent for label, exponent in result.items() if exponent}


def raised(amount: Amount, power: float | None) -> Amount:
    if amount.powers is None or power is None:
        return changed(amount, powers=None, share=None)
    return changed(amount, powers=product({}, amount.powers, power), share=None)


def _complement(amount: Amount) -> Amount:
    """`total - count`, or `1 - share`."""
    if amount.powers and len(amount.powers) == 1:
        ((label, power),) = amount.powers.items()
        if power == 1 and label in OTHER_CLASS:
            return changed(amount, powers={OTHER_CLASS[label]: 1})
    return raised(amount, -1)


def arithmetic(op: str, left: Value, right: Value) -> Amount:
    """At least one side is an Amount."""
    a, b = (side if isinstance(side, Amount) else None for side in (left, right))
    known = [amount for amount in (a, b) if amount]
    lead = max(known, key=lambda amount: (_BREADTH.index(amount.shape), bool(amount.powers)))
    result = changed(
        lead,
        powers=_powers(op, a, b, number(left), number(right)),
        share=_share(op, a, b, number(left), number(right)),
        numbers=_numbers(op, left, right),
        order=orders.shared(known),
        labels=lead.labels or next((x.labels for x in known if x.labels), None),
        source=next((x.source for x in known if x.source), None),
    )
    result.may_be_array = any(
        side.may_be_array if isinstance(side, Amount) else number(side) is None
        for side in (left, right)
    )
    if op == "*" and len(known) == 1 and _are_fresh_ones(lead):
        factor = number(right if a else left)
        result.numbers = {"0": factor} if factor else None
    result.softened = result.softened or _softens(op, lead, right if lead is a else left)
    if op in ("/", "//") and a and a.powers and b and b.powers == {} and b.rows:
        result.in_proportion = True
    if op == "/" and b and b.powers and b.share:
        result.quota = quota if 0 < (quota := number(left) or 0) < 1 else None
        shares = set((a.numbers or {}).values()) if a and not a.powers else set()
        result.softened |= len(shares) > 1 or getattr(left, "key", None) == _COMPLEMENT
    if op == "/" and b and b.literal_counts and not (a and a.numbers):
        result.powers, result.inverts_counts = {EACH: -1}, True
    return result


def _are_fresh_ones(amount: Amount) -> bool:
    """`torch.ones(n)`."""
    is_touched = amount.numbers or amount.labels or amount.made_at
    return amount.shape == "unknown" and amount.powers == {} and not is_touched


def _softens(op: str, lead: Amount, other: Value) -> bool:
    """`counts ** strength`, or `0.5 + 0.5 * weights`, which blends them with equal ones."""
    if op == "**":
        return isinstance(other, Unknown) and number(other) is None
    return op == "+" and lead.falls_with_frequency and (number(other) or 0) > _NEGLIGIBLE


def _are_counts(numbers: dict[str, float]) -> bool:
    values = numbers.values()
    return len(values) > 1 and max(values) >= _SMALLEST_COUNT and all(v % 1 == 0 for v in values)


def _powers(
    op: str, a: Amount | None, b: Amount | None, left: float | None, right: float | None
) -> dict[str, float] | None:
    p, q = (amount.powers if amount else {} for amount in (a, b))
    if p is None or q is None:
        return None
    if op in ("*", "/", "//"):
        return product(p, q, 1 if op == "*" else -1)
    if op == "**":
        if a and not b:
            return raised(a, right).powers
        return None if a or not b else raised(b, 1 if (left or 0) > 1 else -1).powers
    if op == "-" and b and not p:
        if b.shape == "example" and left == 1:
            return None  # `(1 - share) * a + share * b` mixes two terms, and weights no class
        return _complement(b).powers
    if op in ("+", "-") and not (p and q):
        return p or q
    if op == "-" and set(p) != set(q):
        return {"<gap>": 1}
    return {} if op == "+" and EACH not in p and p != q else None


def _share(
    op: str, a: Amount | None, b: Amount | None, left: float | None, right: float | None
) -> float | None:
    share, factor = (a.share, right) if a else (b.share if b else None, left)
    if op == "-" and a and b:
        if a.rows and a.rows is b.rows and a.powers == b.powers and a.share and b.share:
            return round(a.share - b.share, 9) if a.share > b.share else None  # the other part
        return 1 if b.powers and a.share == b.share == 1 else None
    if share is None or not factor or op not in ("*", "/", "//") or (op != "*" and not a):
        return None
    return share * factor if op == "*" else share / factor


def _numbers(op: str, left: Value, right: Value) -> dict[str, float] | None:
    sides = [side.numbers if isinstance(side, Amount) else number(side) for side in (left, right)]
    labels = next((side for side in sides if isinstance(side, dict)), None)
    if labels is None or None in sides:
        return None
    results = {
        label: fold(op, *(side.get(label) if isinstance(side, dict) else side for side in sides))
        for label in labels
    }
    return None if None in results.values() else results


def _ranked(amount: Amount, position: object) -> str:
    """The class at a position of `value_counts()`."""
    return MAJOR if (position == 0) != amount.smallest_first else MINOR


def _one(amount: Amount, label: str) -> Value:
    if amount.numbers and label in amount.numbers and not amount.powers:
        return Const(amount.numbers[label])
    powers = amount.powers
    if powers and EACH in powers:
        powers = {label: powers[EACH]}
    return changed(amount, shape="one", powers=powers, numbers=None, by_size=False, order=None)


def item(run: Run, amount: Amount, index: Value, node: n.Expr) -> Value:
    """`counts[1]` is one number, and `weights[y]` has one for each example."""
    by = meaning(index)
    if amount.shape == "example" and amount.rows and isinstance(by, Data):
        added = by.rows.beyond(amount.rows)
        return changed(amount, rows=amount.rows.then(*added))
    if amount.shape == "example":
        return amount if isinstance(by, Const) else changed(amount, rows=None)
    if amount.shape != "class" and not isinstance(by, Data):
        return amount
    key = constant(index)
    if key is not None:
        if amount.by_size and amount.positional:
            return _one(amount, _ranked(amount, key))
        return _one(amount, label_of(key))
    ordered, amount = amount, changed(amount, order=None)
    if isinstance(by, Data) and by.role is CLASSES:
        return changed(amount, shape="each" if by.single else "class", by_size=False)
    if isinstance(by, Data | Seq) and (data := seen_data(run, by)) and data.role is not INDICES:
        if data.of_one_class:  # `counts[1 - y]` is the other class's
            amount = changed(amount, powers=None, numbers=None)
        orders.note_reading(run, ordered, run.flow.site(node))
        return changed(amount, shape="example", rows=data.rows, labels=amount.labels or data.labels)
    if ordered.positional and isinstance(by, Unknown) and by in run.flow.open_loops:
        amount = ordered  # `[1 / counts[i] for i in range(n)]`
    if isinstance(by, Seq) and not by.exact:
        return changed(amount, shape="example", rows=None)  # labels whose rows were not traced
    if isinstance(by, Seq) or (isinstance(by, Slice) and by.step):
        # `counts[::-1]` and `counts[[1, 0]]` give each class another's.
        return changed(some_classes(run, amount), powers=None, numbers=None)
    amount = changed(amount, of_two_classes=False)
    return some_classes(run, amount) if isinstance(by, Slice) else changed(amount, shape="unknown")


def entry_of_class(run: Run, table: Dict, index: Value) -> Value | None:
    """`dict(zip(classes, weights))[1]` is that class's number, and not any class's."""
    keys = [meaning(key) for key, _ in table.others]
    are_classes = keys and all(isinstance(key, Data) and key.role is CLASSES for key in keys)
    are_positions = keys and all(isinstance(key, Unknown) and key.is_position for key in keys)
    if table.entries or not (are_classes or are_positions) or constant(index) not in (0, 1):
        return None
    amount = as_amount(run, table)
    if amount is None or amount.shape != "class" or amount.by_size:
        return None
    if are_positions and amount.order:
        return None
    return _one(amount, label_of(constant(index)))


def some_classes(run: Run, amount: Amount) -> Amount:
    """What is printed of these counts leaves classes out, so it is no evidence."""
    for counts in run.facts.counted if amount.counted_at else ():
        if amount.counted_at and counts.site.node is amount.counted_at.node:
            counts.labels = None
    return amount


def element(amount: Amount) -> Value:
    return changed(amount, shape="each") if amount.shape == "class" else amount


def unpack(amount: Amount, count: int) -> list[Value]:
    if amount.shape != "class":
        return [amount] * count
    if amount.by_size:
        return [_one(amount, _ranked(amount, i)) for i in range(count)]
    return [_one(amount, str(i)) for i in range(count)]


def stored(amount: Amount, index: Value | None) -> Amount:
    """The array that results from filling one in with this amount."""
    if amount.shape == "example":
        return amount if isinstance(index, Unknown) else changed(amount, rows=None)
    by_class = isinstance(index, Data) and index.role is CLASSES and amount.shape == "each"
    powers = amount.powers if amount.shape != "one" else None
    shape = "class" if by_class else "unknown"
    return changed(amount, shape=shape, powers=powers, numbers=None, order=None)


def levelled(run: Run, amount: Amount) -> Amount:
    """Give every entry the same value, in place."""
    run.escape(amount)
    run.overwrite(amount, **vars(Amount("unknown", {})))
    return amount


def is_scalar(value: Value | None) -> bool:
    return isinstance(value, Const | Unknown) or (
        isinstance(value, Amount) and value.shape in ("one", "each")
    )


def positions_in(size: Value | None) -> Data | None:
    """`range(len(X))`."""
    if isinstance(size, Amount) and size.rows and size.share == 1:
        return Data(size.rows, role=INDICES)
    return None
