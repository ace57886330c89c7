"""A limit is either out of reach of real code, or the domain hears of it."""

import pytest
from revealing import run

from imblint.flow import demand, functions, machine, operators


def outcome(main, **modules):
    """What the probes showed, and the limits that were met."""
    files = {name.replace("_", "/", 1) + ".py": text for name, text in modules.items()}
    domain = run({"main.py": main, **files}).domain
    shown = [value for values in domain.revealed.values() for value in values]
    return shown, {cause for causes in domain.losses.values() for cause in causes}


def chain(depth):
    calls = "".join(f"def f{i + 1}(): return f{i}()\n" for i in range(depth))
    return f"def f0(): return even(rows())\n{calls}reveal(f{depth}())\n"


def test_calls_forty_deep():
    assert outcome(chain(40)) == (["even rows"], set())


def test_calls_too_deep(monkeypatch):
    monkeypatch.setattr(functions, "DEEPEST_CALL", 10)
    assert outcome(chain(12)) == (["?"], {"DEPTH"})


def test_a_hundred_modules():
    modules = {f"m{i}": f"value = {i}\n" for i in range(100)}
    main = "".join(f"import {name}\nlast = {name}.value\n" for name in modules)
    assert outcome(main + "reveal(last)\n", **modules) == (["99"], set())


def test_repeated_call_runs_again_for_a_new_remedy():
    helper = "def keep(X):\n" + " a = 1\n" * 50 + " return X\n"
    loops = "for a in 'a', 'b', 'c', 'd', 'e':\n for b in 'a', 'b', 'c', 'd', 'e':\n  step(X)\n"
    main = helper + "def step(X): return keep(X)\nX = rows()\n" + loops * 5
    shown = outcome(main + "reveal(X)\nreveal(step(even(X)))\n")
    assert shown == (["escaped rows", "even rows"], {"REPEATS"})


def test_repeated_method_loses_only_the_fields_that_it_names():
    box = "class Box:\n def open(self):\n" + "  a = 1\n" * 50 + "  return self.read\n"
    fill = "box = Box()\nbox.read = rows()\nbox.spare = rows()\ndef step(): return box.open()\n"
    loops = "for a in 'a', 'b', 'c', 'd', 'e':\n for b in 'a', 'b', 'c', 'd', 'e':\n  step()\n"
    shown = outcome(box + fill + loops * 5 + "reveal(box.read)\nreveal(box.spare)\n")
    assert shown == (["escaped rows", "rows"], {"REPEATS"})


def test_too_many_options_leave_room_for_the_rest():
    count = machine.MOST_OPTIONS + 4
    choice = "".join(f"if args.is{i}: size = {i}\n" for i in range(count))
    tests = "".join(f"if size == {i}: reveal({i})\n" for i in range(count))
    shown, limits = outcome(choice + tests)
    assert shown == [str(i) for i in range(count)]
    assert "OPTIONS" in limits


def test_item_without_room_escapes():
    main = f"kept = [{'0, ' * operators.MOST_ITEMS}]\nX = rows()\nkept.append(X)\nreveal(X)\n"
    assert outcome(main) == (["escaped rows"], {"ITEMS"})


def test_too_many_conditions():
    guards = "".join(f"if args.bad{i}: raise\n" for i in range(machine.MOST_ASSUMPTIONS + 1))
    assert outcome(guards + "reveal(1)\n") == (["1"], {"CONDITIONS"})


@pytest.mark.parametrize(
    ("argument", "expected"), [("rows()", (["?"], {"EFFORT"})), ("even(X)", (["even rows"], set()))]
)
def test_long_function_of_a_library_is_followed_for_a_remedy(argument, expected):
    fit = "def fit(X):\n" + " a = 1\n" * demand.STEPS_IN_A_LIBRARY + " return X\n"
    main = f"from big.model import fit\nreveal(fit({argument}))\n"
    assert outcome(main, big_model=fit) == expected


def test_long_helper_still_reaches_what_can_matter():
    long = " a = 1\n" * (demand.STEPS_OF_A_HELPER + 1)
    main = (
        "def layer():\n a = 1\n b = a\n return b\ndef balance(): return even(X)\n"
        f"def build(step):\n{long} return [layer(), step()]\nreveal(build(balance))\n"
    )
    assert outcome(main) == (["[?, even rows]"], {"EFFORT"})


def test_step_handed_to_a_long_helper_keeps_its_own_helpers():
    long = " a = 1\n" * (demand.STEPS_OF_A_HELPER + 1)
    main = (
        "def first(parts):\n a = parts\n b = a[0]\n return b\n"
        "def balance(): return first([even(X)])\n"
        f"def start(step):\n{long} return step()\nreveal(start(balance))\n"
    )
    assert outcome(main) == (["even rows"], set())


def test_long_helper_still_follows_a_short_wrapper():
    long = " a = 1\n" * (demand.STEPS_OF_A_HELPER + 1)
    main = f"def layer(): return 1\ndef build():\n{long} return layer()\nreveal(build())\n"
    assert outcome(main) == (["1"], set())


def test_steps_grow_linearly_with_config_branches():
    def steps(count):
        branch = "if cfg.get('use{0}'):\n X = rows()\n size = size + 1\nelse:\n kept.append(X)\n"
        start = "X, size, kept = rows(), 0, []\n"
        return run({"main.py": start + "".join(map(branch.format, range(count)))}).steps

    assert steps(240) < 5 * steps(60)
