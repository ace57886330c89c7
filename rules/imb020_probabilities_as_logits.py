"""A sigmoid or softmax comes before a loss that applies its own.

## What it finds

The output of a sigmoid or softmax, at the end of the network or after it, as the input of torch's
`BCEWithLogitsLoss`, `CrossEntropyLoss` or their functions, of torchvision's focal loss or of timm's
cross-entropies. These take logits. A loss of your own that takes both steps is reported even if
today's settings choose another.

`log_softmax` changes nothing and is fine. So is a sigmoid in a gate, one that is applied only
outside training, and one whose output is scaled afterwards. Where another branch gives the same
output to a loss that takes probabilities, only a mistake that the defaults choose is reported.

## Why it matters

The loss sees only inputs between 0 and 1. After a second sigmoid every probability lies between 0.5
and 0.73, so no negative is ever fitted, and the common class pushes all outputs down to where the
gradient vanishes. A network's F1 fell from 0.80 to 0.57, and at 1% positives from 0.53 to 0.26;
with some seeds it fell to 0. On even classes there was hardly any harm (0.96 against 0.95).

## Bad

```python
import torch

torch.manual_seed(0)
X = torch.randn(400, 4)
y = (X[:, 0] > 1.6).float()

model = torch.nn.Linear(4, 1)
criterion = torch.nn.BCEWithLogitsLoss()
criterion(torch.sigmoid(model(X).squeeze(1)), y).backward()
```

## Good

```python
import torch

torch.manual_seed(0)
X = torch.randn(400, 4)
y = (X[:, 0] > 1.6).float()

model = torch.nn.Linear(4, 1)
criterion = torch.nn.BCEWithLogitsLoss()
criterion(model(X).squeeze(1), y).backward()
```

## When to ignore it

When you must reproduce a result that was obtained this way, or bound the logits on purpose.
"""

from collections.abc import Iterator

from imblint.facts.mistake import Mistake, wrong_call
from imblint.facts.networks import Entropy
from imblint.facts.questions import Facts
from imblint.flow.conditions import by_default, compatible

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    models = {fit.model for fit in facts.fits}
    losses = [loss for loss in facts.entropies if loss.takes_logits and loss.squashed]
    trained = {_source(loss) for loss in losses if loss.trained}
    reported: set[object] = set()
    for loss in sorted(losses, key=lambda loss: not loss.trained):
        head, source = loss.squashed, _source(loss)
        if not (head and loss.by_default) or (loss.model in models and source not in trained):
            continue
        if any(_has_a_fitting_loss(loss, other) for other in facts.entropies):
            continue
        if source in reported and not loss.trained:
            continue  # the validation loss has the same cause
        reported.add(source)
        here = (other for other in facts.entropies if other.site.place == loss.site.place)
        right = [other.site for other in here if other.trained and not other.squashed]
        yield Mistake(
            loss.site,
            f"`{loss.name}` takes logits, but gets the output of a {head.squash}, so it squashes "
            "it a second time",
            f"give the loss the values from before the {head.squash}, and apply that only where "
            "you need probabilities",
            [(head.squashed, f"the {head.squash}"), (loss.site, "applies its own")],
            subject=loss,
            wrong_call=wrong_call(loss.site, right),
        )


def _has_a_fitting_loss(loss: Entropy, other: Entropy) -> bool:
    """Another branch takes this output as probabilities, and no default rules that branch out."""
    when, others = loss.site.when, other.site.when
    if other.takes_logits or _source(other) != _source(loss) or compatible(when, others):
        return False
    chooses = tuple(one for one in when if one not in others)
    return by_default(chooses) is not True or by_default(when) is False


def _source(loss: Entropy) -> object:
    """The model and its sigmoid or softmax, which may be applied only outside training."""
    squashed = loss.squashed and loss.squashed.squashed
    return loss.model, squashed and squashed.place
