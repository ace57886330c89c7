"""What the effects share during one run: the flow, the facts, and what was read or saved."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from imblint.core.picture import GapKind
from imblint.core.record import changed
from imblint.core.settings import Settings
from imblint.domain import escapes
from imblint.domain.configuration import Configuration
from imblint.domain.exchange import Exchange
from imblint.domain.hosts import Hosts
from imblint.domain.values import BATCHES, OPAQUE, Amount, Cells, Data, Estimator, meaning
from imblint.facts.events import Model, Prediction, Weighting
from imblint.facts.gaps import Gap, Lead
from imblint.facts.networks import BatchLoop
from imblint.facts.questions import Facts
from imblint.facts.rows import Filter, Origin, Rebalance, Remedy, Rows, Split
from imblint.flow import calls
from imblint.flow.domain import Invocation, Limit
from imblint.flow.machine import Flow
from imblint.flow.site import Site
from imblint.flow.values import Instance, Seq, Thing, Unknown, Value, contents
from imblint.syntax import nodes as n

Operation = tuple[str, Data, Value, Site]
"""An operator, the data that its result takes after, and the other operand."""


class Example(NamedTuple):
    """One that was read from a folder, or written to it."""

    site: Site
    data: Data
    path: Value | None
    leaf: str | None
    source: Example | None
    """The reading that a written one comes from."""


class LabelTerm(NamedTuple):
    """A product that may be zero but for one class, and the number that weights it."""

    labels: Data | None
    label: str | None
    factor: Value | None


class Run:
    flow: Flow

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.facts = Facts()
        self.sources: dict[object, Origin] = {}
        self.chosen_configs: dict[object, Path] = {}
        self.exchange = Exchange(self.facts, self.chosen_configs)
        self.hosts = Hosts()
        self.loaded: set[Value] = set()
        """Unknown values that were read from a file, and so are no other value in disguise."""
        self.parsed: set[Value] = set()
        """Those among them that are JSON data."""
        self.cuts: dict[object, tuple[Split, set[bool]]] = {}
        self.folders: dict[str, list[Example]] = {}
        self.latest_read: Example | None = None
        self.ranges: dict[object, Amount] = {}
        """The length of each range that a count gave."""
        self.redrawing: dict[object, Value] = {}
        """The file that a loop's pass picked at random, and that another may meet again."""
        self.thinning: set[object] = set()
        """The passes of loops that draw the files which a folder has too many."""
        self.pickings: dict[object, Filter] = {}
        """By the unknown index or mask that picks the rows."""
        self.stand_ins: dict[Value, Unknown] = {}
        self.data_sets: dict[Data, Instance] = {}
        """The user's object behind each data set."""
        self.switches: dict[Instance, dict[str, object]] = {}
        """What each network's `forward` was last read with."""
        self.endings: dict[Instance, Value] = {}
        """The last layer of each module, with the options of its latest call."""
        self.callees: dict[Value, Model] = {}
        self.judges: list[tuple[Model, Model]] = []
        """Unseen callables, each with a model whose predictions it got."""
        self.supplies: dict[n.FunctionDef, dict[str, Value]] = {}
        """What the decorators of each function pass to it."""
        self.batch_loops: dict[Value, BatchLoop | None] = {}
        self.label_terms: dict[Value, LabelTerm] = {}
        self.compared: dict[object, Value] = {}
        """The threshold behind each mask of values that are not known to be a model's scores."""
        self.taken_for_labels: dict[tuple[Data, str], Site] = {}
        """Each value, with its name, that went to a metric which raises on scores."""
        self.curves: dict[Value, Value] = {}
        """What `compute()` gives for each metric object of a curve, after its latest update."""
        self.cells: dict[Value, Cells] = {}
        self.operations: list[Operation] | None = None
        """The arithmetic on data, while a loss that a framework calls is being run."""
        self.criteria: set[Model] = set()
        self.candidates: dict[Value, list[Value]] = {}
        """What each value that is left to a search may turn out to be; empty if not known."""
        self.searched_from_one: set[Value] = set()
        """Those whose range starts at 1, which as a weight favours no class."""
        self.leads: dict[Value, Lead] = {}
        """Where each unknown value came from."""
        self.limits: list[tuple[Site, Limit, Remedy]] = []
        """Where a limit kept a remedy from being followed."""

    @cached_property
    def configuration(self) -> Configuration:
        return Configuration(self.flow, self.chosen_configs)

    def finish(self) -> Facts:
        for judge, model in self.judges:
            model.escaped = model.escaped or judge not in self.criteria
        if self.limits:
            self._note_lost_remedies()
        self._turn_cuts()
        for split in self.facts.splits:
            if split.unstratified and split.site.entry == self.flow.entry:
                split.last_resort = self.facts.is_last_resort(split)
        self.facts.impossible = self.flow.impossible
        return self.facts

    def _turn_cuts(self) -> None:
        """`train, val = rows[cut:], rows[:cut]`: the part that is not trained on is held out."""
        trained = {part for fit in self.facts.fits for part in fit.rows.parts}
        cut = (part.split for part in trained if part.split.name == "slicing")
        # Another script may train on a large head, while this one calibrates or stacks on the tail.
        loaded = (split for split in cut if not split.head_is_larger)
        for split in {*loaded, *(split for split, _ in self.cuts.values())}:
            if split.held_out in trained and split.training not in trained:
                split.training, split.held_out = split.held_out, split.training
                split.training.held_out, split.held_out.held_out = False, True

    def _note_lost_remedies(self) -> None:
        """Lost rows show in the training that lacks them. A lost remedy would leave no trace."""
        used = {one for fit in self.facts.fits for one in (*fit.rebalances, *fit.weightings)}
        for site, cause, remedy in self.limits:
            if isinstance(remedy, Rebalance | Weighting) and remedy not in used:
                used.add(remedy)
                why = f"a remedy is not followed from here, because {cause.value}"
                self.gap(site, "limit", why, "apply the remedy nearer to the training")

    def gap(
        self, site: Site, kind: GapKind, cause: str, advice: str, about: Unknown | None = None
    ) -> None:
        """Record that something was lost here. `advice` reads on from "to close it, ".

        A gap `about` a value counts only if a training's rows, path, model, weights or loss come
        from that value, or from an attribute or item of it.
        """
        gap = Gap(site, kind, cause, advice)
        if about is None:
            self.facts.gaps.append(gap)
        else:
            self.leads[about] = Lead(site, "(not traced)", gap)

    def lead_of(self, value: Value | None) -> Lead | None:
        while isinstance(value, Unknown) and value not in self.leads:
            value = value.parent
        return self.leads.get(value) if isinstance(value, Unknown) else None

    def here(self) -> Site:
        return self.flow.site(n.Expr())

    def uses(self, library: str) -> bool:
        return library in self.flow.imported

    def rebalanced(self, event: Rebalance) -> Rows:
        if event.kind == "filter":
            return event.before.then(Filter())
        function = self.flow.frames[-1].function
        if event.name is None and function and function.owner and function.owner.find("__iter__"):
            event.escaped = True  # a sampler may draw positions only to tell its own length
        self.facts.rebalances.append(event)
        return event.before.then(event)

    def current_batch(self) -> Data | None:
        return next(iter(self.current_batches()), None)

    def current_batches(self) -> list[Data]:
        """What the loops under way take from loaders in this branch, innermost first."""
        flow = self.flow
        looped = (
            item
            for loop in reversed(flow.open_loops)
            for part in (loop.items if isinstance(loop, Seq) else [loop])
            for _, option in flow.options(part)
            for item in contents(option)
        )
        loaded = (d for d in map(meaning, looped) if isinstance(d, Data) and d.base is not None)
        # `for train_loader, val_loader in folds` takes no batch from either.
        return [data for data in loaded if data.role is not BATCHES]

    def guessed_prediction(self, data: Data, node: n.Expr) -> Data:
        """What goes into a softmax or a loss is some network's output."""
        if data.role is not OPAQUE and not data.rows.origin.unseen and data.rows.origin.site:
            return data
        model = Model(None, None, [], is_network=True, escaped=True)
        return changed(data, role=Prediction(self.flow.site(node), model, [], "raw", sure=False))

    def overwrite(self, thing: Thing, **fields: object) -> None:
        """Change a value in place: its aliases see that, and a branch's other arms do not."""
        for name, value in fields.items():
            if getattr(thing, name) is not value:
                self.flow.set_field(thing, name, value)

    def set_parameter(self, made: Estimator, name: str, value: Value, site: Site) -> None:
        made.set_at = {**(made.set_at or {}), value: site}  # each arm's value keeps its place
        self.overwrite(made, parameters={**made.parameters, name: value})

    def call_method(self, receiver: Value | None, name: str, node: n.Expr, *args: Value) -> Value:
        return calls.call_method(
            self.flow, receiver or Unknown(), name, Invocation(node, [*args], {})
        )

    def escape(self, value: Value, models: bool = True) -> None:
        escapes.escape(self.facts, value, models, set())
