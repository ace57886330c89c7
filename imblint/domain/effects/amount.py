"""What array libraries do to class counts, and to the weights that are computed from them."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts, arithmetic, indexing
from imblint.domain.call import Arg, Call
from imblint.domain.values import CLASSES, EACH, MAJOR, MINOR, Amount, Data, meaning
from imblint.facts.orders import Order
from imblint.flow.containers import pair
from imblint.flow.values import Const, Seq, Unknown, Value, is_none, number

_OUT_OF_REACH = 1000
"""A ceiling this high only guards against an empty class."""


def length(call: Call, amount: Amount) -> Amount:
    """`len(weights)`."""
    if amount.shape == "example":
        return Amount("one", {}, amount.labels, amount.rows, share=1)
    return Amount("one", {})


def shape(call: Call, amount: Amount) -> Value:
    """`weights.shape`."""
    return Seq([length(call, amount), Unknown()], kind="shape")


def tiled(call: Call, amount: Amount) -> Value | None:
    """`weights.repeat(len(batch), 1)`: the same weights in every row or column."""
    return amount if len(call.args) == 2 and 1 in map(number, call.args) else None


def total(call: Call, amount: Amount, *, axis: Arg = None, adds: bool = False) -> Value:
    """`counts.sum()` or `counts.mean()`, which favours no class."""
    if amount.shape == "example" and number(axis) in (1, -1):
        return amount  # `(one_hot * weights).sum(1)`
    if amount.numbers and amount.shape == "class" and adds:
        return Const(sum(amount.numbers.values()))
    # `1 / y.sum(axis=0)` holds a weight for each label.
    are_weights = amount.may_be_array and amount.divides_by_a_count
    return amount if amount.shape == "one" and not are_weights else Amount("one", {}, amount.labels)


def extreme(
    call: Call, amount: Amount, *, other: Arg, largest: bool, elementwise: bool = False
) -> Value:
    """`counts.max()` is the common class's count, and so is `max(n_rare, n_common)`."""
    if other and not largest and _is_a_weight(amount):
        return changed(amount, softened=True, numbers=None)
    if other and amount.shape in ("one", "each"):
        known = meaning(other)
        if isinstance(known, Amount) and known.share == amount.share == 1 and known.powers:
            return changed(amount, powers={MAJOR if largest else MINOR: 1})
        is_other_size = isinstance(known, Amount) and bool(known.powers) and known.share != 1
        is_limit = is_other_size or not (elementwise or isinstance(known, Amount))
        is_cap = is_limit and not largest and amount.share == 1  # `min(len(common), 3 * len(rare))`
        return other if is_cap else amount
    if other and elementwise:
        return amount
    power = (amount.powers or {}).get(EACH)
    powers = {MAJOR if largest == (power > 0) else MINOR: power} if power else None
    return changed(amount, shape="one", powers=powers, numbers=None)


def bound(call: Call, limit: Const, *, other: Arg, caps: bool = False) -> Value | None:
    """`max(1, count)` is the count, and `min(500, count)` is at most 500."""
    amount = meaning(other)
    if not isinstance(amount, Amount):
        return None
    if caps and _is_a_weight(amount):
        return changed(amount, softened=True, numbers=None)
    return limit if caps and amount.share == 1 else amount


def _is_a_weight(amount: Amount) -> bool:
    """Under a cap, the rarest classes may not get their due."""
    return amount.divides_by_a_count and amount.share is None


def filled(call: Call, amount: Amount) -> Value:
    """`weights.fill_(1)` makes them all equal."""
    return amounts.levelled(call.run, amount)


def which_class(call: Call, *, largest: bool) -> Value:
    """`counts.idxmax()`."""
    return Const(MAJOR if largest else MINOR)


def inverse(call: Call, amount: Amount) -> Value:
    """`counts.reciprocal()`."""
    return amounts.arithmetic("/", Const(1), amount)


def operator(call: Call, left: Value, *, other: Arg, op: str) -> Value | None:
    """`np.power(counts, -0.5)` or `np.divide(1, counts)`."""
    right = meaning(other) or Unknown()
    if not isinstance(left, Amount) and not isinstance(right, Amount):
        return arithmetic.binary(call.run, op, left, right, call.node)
    return changed(amounts.arithmetic(op, left, right), made_at=call.site())


def monotone(call: Call, amount: Amount, *, softens: bool = False) -> Value:
    """`np.sqrt(counts)` keeps their order."""
    return changed(amount, share=None, numbers=None, softened=amount.softened or softens)


def rounded(call: Call, amount: Amount) -> Value | None:
    """`round(n_common / n_rare, 2)` is still that ratio."""
    if amount.in_proportion and not amount.divides_by_a_count:
        return amount
    return monotone(call, amount) if amount.divides_by_a_count else None


def clipped(call: Call, amount: Amount, *, ceiling: Arg) -> Value:
    """`weights.clip(0.5, 2)`: with a `ceiling`, the rarest classes may not get their due."""
    caps = not is_none(ceiling) and (number(ceiling) or 0) < _OUT_OF_REACH
    return monotone(call, amount, softens=amount.falls_with_frequency and caps)


def tensor(call: Call, amount: Amount) -> Value:
    """`torch.tensor(1 / counts)`: inverse counts in a tensor are meant as weights."""
    return changed(amounts.meant_as_weights(call.run, amount, call.site()), positional=True)


def by_label(call: Call, amount: Amount, *, inplace: Arg, keeps_order: bool = False) -> Value:
    """`counts.sort_index()`."""
    order = amount.order if keeps_order else None
    if inplace:
        call.run.overwrite(amount, by_size=False, order=None)
    return changed(amount, by_size=False, positional=False, order=order, of_keys=keeps_order)


def reindexed(call: Call, amount: Amount, *, index: Arg) -> Value:
    """`counts.reindex(classes)` orders them, and `weights.reindex(y)` looks each example's up."""
    by = meaning(index)
    if isinstance(by, Data) and by.role is None and by.column.name is not None:
        return amounts.item(call.run, amount, by, call.node)
    return by_label(call, amount, inplace=None)


def by_position(call: Call, amount: Amount) -> Value:
    """`counts.values`."""
    return changed(amount, positional=True, of_keys=False)


def keys(call: Call, amount: Amount) -> Value:
    """`counts.keys()`."""
    labels = amount.labels
    return Data(labels.rows, labels.column, CLASSES, order=amount.order) if labels else Unknown()


def items(call: Call, amount: Amount, *, by_size: bool = False) -> Value:
    """`for label, count in counts.items()`."""
    if by_size and amount.labels:
        amount = changed(amount, order=Order(call.site(), "frequency", amount.labels))
    label = indexing.element(call.run, keys(call, amount)) or Unknown()
    return Seq([pair(label, amounts.element(amount))], False)


def item(call: Call, amount: Amount, *, index: Arg) -> Value:
    """`counts.get(1)` or `weights.gather(0, labels)`."""
    return amounts.item(call.run, amount, index, call.node) if index else amount


def head(call: Call, amount: Amount) -> Value:
    """`counts.head()`."""
    return amounts.some_classes(call.run, amount)


def positions(call: Call, size: Value) -> Value | None:
    """`np.random.permutation(len(X))`."""
    return amounts.positions_in(meaning(size))
