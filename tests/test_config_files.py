"""A project's config decides its paths, weights and switches."""

import json
from textwrap import dedent

import pytest

from imblint.analysis import run, variants
from imblint.checking.check import Options, check
from imblint.sources import configs

TRAINING = """
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.linear_model import LogisticRegression

def train(even, weigh):
    table = pd.read_csv("events.csv")
    X, y = table.drop(columns="flag"), table["flag"]
    if even:
        X, y = SMOTE().fit_resample(X, y)
    LogisticRegression(class_weight={0: 1, 1: 20} if weigh else None).fit(X, y)

"""
UNTRAINED = TRAINING.rpartition("LogisticRegression(")[0]
LOAD = "import yaml\nraw = yaml.safe_load(open('conf/run.yaml'))\n"
USE = "\ntrain(cfg.fit.even, cfg.fit.weigh)"
ITEMS = "\ntrain(cfg['fit']['even'], cfg['fit']['weigh'])"


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)

    def checked(files, paths=(".",), **options):
        for name, text in {"pyproject.toml": "[tool.imblint]\n", **files}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(dedent(text))
        result = check(paths, Options(**{"cache": False, "jobs": 1, **options}))
        assert not result.failures
        return [found for found in result.findings if found.severity != "note"]

    return checked


def test_a_switch_that_changes_nothing_is_not_cited(project):
    code = """
        import yaml
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import recall_score

        cfg = yaml.safe_load(open("run.yaml"))
        if cfg["sparse"]:
            model = LogisticRegression(penalty="l1").fit(X, y)
        else:
            model = LogisticRegression().fit(X, y)
        print(recall_score(model.predict(X), y))
    """
    for value in ("true", "false"):
        (found,) = project({"train.py": code, "run.yaml": f"sparse: {value}"})
        assert (found.code, found.paths) == ("IMB015", {found.path})


def test_the_remedy_in_use_is_blamed_before_one_that_is_off(project):
    code = """
        import yaml
        from imblearn.over_sampling import SMOTE
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import brier_score_loss

        cfg = yaml.safe_load(open("run.yaml"))
        rows, labels = SMOTE().fit_resample(X, y) if cfg["smote"] else (X, y)
        model = LogisticRegression(class_weight="balanced").fit(rows, labels)
        print(brier_score_loss(y_test, model.predict_proba(X_test)[:, 1]))
    """
    (found,) = project({"train.py": code, "run.yaml": "smote: false"})
    assert "class-weighted" in found.message
    assert not found.is_switched_off


def test_two_settings_that_no_config_sets_do_not_combine(project):
    code = TRAINING + LOAD + "fit = raw['fit']\nif fit['even']:\n    train(True, fit['weigh'])"
    assert not project({"train.py": code, "conf/run.yaml": "fit: {even: false, weigh: false}"})
    assert project({"conf/run.yaml": "fit: {even: true, weigh: true}"})


def test_each_of_many_configs_is_parsed_once(project, monkeypatch):
    parsed, parse = [], configs._yaml
    monkeypatch.setattr(configs, "_yaml", lambda *given: parsed.append(given[1]) or parse(*given))
    start = "import sys, yaml\ncfg = yaml.safe_load(open(sys.argv[1]))\n"
    files = {f"conf/table_{number}.yaml": "rows: 1" for number in range(300)}
    project(files | {f"{name}.py": TRAINING + start + ITEMS for name in ("first", "second")})
    assert len(parsed) == len(files)


def switches(even=True, weigh=True):
    fit = {"even": even, "weigh": weigh}
    even, weigh = json.dumps(even), json.dumps(weigh)
    return {
        "conf/run.yaml": f"seed: 1\nfit:\n  even: {even}\n  weigh: {weigh}\n",
        "conf/run.json": json.dumps({"fit": fit}, indent=1),
        "conf/run.toml": f"[fit]\neven = {even}\nweigh = {weigh}\n",
        "conf/run.ini": f"[fit]\neven = {even}\nweigh = {weigh}\n",
    }


SPELLINGS = {
    "items": LOAD + "cfg = raw" + ITEMS,
    "get": LOAD + "fit = raw.get('fit', {})\ntrain(fit.get('even', False), bool(fit.get('weigh')))",
    "spread": LOAD + "train(**raw['fit'])",
    "text": "import yaml, pathlib\npath = pathlib.Path(__file__).parent / 'conf' / 'run.yaml'\n"
    "cfg = yaml.safe_load(path.read_text()) or {}" + ITEMS,
    "unknown folder": "import os, yaml\n"
    "cfg = yaml.load(open(os.path.join(os.getcwd(), 'conf/run.yaml')).read())" + ITEMS,
    "ruamel": "from ruamel.yaml import YAML\ncfg = YAML().load(open('conf/run.yaml'))" + ITEMS,
    "json": "import json\ncfg = json.load(open('conf/run.json'))" + ITEMS,
    "json text": "import json\ncfg = json.loads(open('conf/run.json').read())" + ITEMS,
    "toml": "import tomllib\ncfg = tomllib.load(open('conf/run.toml', 'rb'))" + ITEMS,
    "ini": "import configparser\nini = configparser.ConfigParser()\nini.read('conf/run.ini')\n"
    "train(ini.getboolean('fit', 'even'), ini['fit'].getboolean('weigh'))",
    "ini text": "import configparser\nini = configparser.ConfigParser()\nini.read('conf/run.ini')\n"
    "train(ini.get('fit', 'even') == 'true', ini['fit']['weigh'].lower() == 'true')",
    "box": LOAD + "from box import ConfigBox\ncfg = ConfigBox(raw)" + USE,
    "easydict": LOAD + "from easydict import EasyDict as edict\ncfg = edict(raw)" + USE,
    "munch": LOAD + "from munch import munchify\ncfg = munchify(raw)" + USE,
    "namespace": LOAD + "from types import SimpleNamespace\ncfg = SimpleNamespace(**raw)" + USE,
    "recursive namespace": LOAD
    + dedent("""
        from argparse import Namespace
        def convert(value):
            if isinstance(value, dict):
                return Namespace(**{key: convert(item) for key, item in value.items()})
            return value
        cfg = convert(raw)""")
    + USE,
    "own class": LOAD
    + dedent("""
        class Options:
            def __init__(self, content):
                for key, item in content.items():
                    setattr(self, key, Options(item) if isinstance(item, dict) else item)
        cfg = Options(raw)""")
    + USE,
    "own __dict__": LOAD
    + dedent("""
        class Options:
            def __init__(self, **content):
                self.__dict__.update(content)
        cfg = Options(**raw)""")
    + USE,
    "dict subclass": LOAD + "class Dots(dict):\n  __getattr__ = dict.get\ncfg = Dots(raw)" + USE,
    "own merge": LOAD
    + dedent("""
        def merge(base, more):
            for key, item in more.items():
                if isinstance(item, dict) and key in base:
                    merge(base[key], item)
                else:
                    base[key] = item
            return base
        cfg = merge({"fit": {"even": False, "weigh": True}}, raw)""")
    + ITEMS,
    "yacs": dedent("""
        from yacs.config import CfgNode as CN
        _C = CN()
        _C.fit = CN()
        _C.fit.even = False
        _C.fit.weigh = True
        cfg = _C.clone()
        cfg.merge_from_file("conf/run.yaml")
        cfg.freeze()""")
    + USE,
    "omegaconf": "from omegaconf import OmegaConf\n"
    "cfg = OmegaConf.merge(OmegaConf.load('conf/run.yaml'), OmegaConf.from_cli())" + USE,
    "hydra": "import hydra\n@hydra.main(config_path='conf', config_name='run')\n"
    "def main(cfg): train(cfg.fit.even, cfg.fit.weigh)\nmain()",
    "compose": "from hydra import compose, initialize\nwith initialize(config_path='conf'):\n"
    "  cfg = compose(config_name='run')" + USE,
    "dataclass": LOAD
    + dedent("""
        from dataclasses import dataclass, field
        @dataclass
        class Fit:
            even: bool = False
            weigh: bool = field(default=True)
        fit = Fit(**raw["fit"])
        train(fit.even, fit.weigh)"""),
    "pydantic": LOAD
    + dedent("""
        from pydantic import BaseModel
        class Run(BaseModel):
            fit: dict
        cfg = Run.model_validate(raw)""")
    + USE,
    "argparse default": "import argparse, yaml\nap = argparse.ArgumentParser()\n"
    "ap.add_argument('--config', default='conf/run.yaml')\n"
    "cfg = yaml.safe_load(open(ap.parse_args().config))" + ITEMS,
    "no default": "import sys, yaml\ncfg = yaml.safe_load(open(sys.argv[1]))" + ITEMS,
    "optional": dedent("""
        import argparse, yaml
        ap = argparse.ArgumentParser()
        ap.add_argument("--config")
        ap.add_argument("--even", action="store_true")
        ap.add_argument("--weigh", action="store_true")
        args = ap.parse_args()
        if args.config is not None:
            for key, value in yaml.safe_load(open(args.config))["fit"].items():
                if hasattr(args, key):
                    setattr(args, key, value)
        train(args.even, args.weigh)"""),
    "overridden": LOAD
    + dedent("""
        import argparse
        ap = argparse.ArgumentParser()
        ap.add_argument("--even", type=bool)
        ap.add_argument("--weigh", type=bool)
        args, cfg = ap.parse_args(), raw
        for key, value in {"even": args.even, "weigh": args.weigh}.items():
            if value is not None:
                cfg["fit"][key] = value""")
    + ITEMS,
    "another machine": "import yaml\ncfg = yaml.safe_load(open('/srv/x/conf/run.yaml'))" + ITEMS,
    "named in part": "import sys, yaml\ncfg = yaml.safe_load(open(f'conf/{sys.argv[1]}.yaml'))"
    + ITEMS,
    "fallback path": "import os, yaml\n"
    "cfg = yaml.safe_load(open(os.getenv('RUN') or 'conf/run.yaml'))" + ITEMS,
    "set_defaults": LOAD + "import argparse\nap = argparse.ArgumentParser()\n"
    "ap.set_defaults(**raw['fit'])\nargs = ap.parse_args()\ntrain(args.even, args.weigh)",
    "onto arguments": LOAD + "import argparse\nargs = argparse.ArgumentParser().parse_args()\n"
    "vars(args).update(raw['fit'])\ntrain(args.even, args.weigh)",
}


def codes(findings):
    return [found.code for found in findings]


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("weigh", [True, False])
def test_two_remedies_combine_only_if_the_config_turns_both_on(project, name, weigh):
    code = TRAINING + dedent(SPELLINGS[name])
    assert codes(project({"train.py": code, **switches(weigh=weigh)})) == ["IMB003"] * weigh


DEFAULTS = {
    "click": """
        import click
        @click.command()
        @click.option("--even/--no-even", default=True)
        @click.option("-w", "--use-weights", "weigh", is_flag=True, default=WEIGH)
        def main(even, weigh): train(even, weigh)
        main()""",
    "typer": """
        import typer
        def main(even: bool = True, weigh: bool = typer.Option(WEIGH, "--weigh")):
            train(even, weigh)
        typer.run(main)""",
    "transformers": """
        from dataclasses import dataclass, field
        from transformers import HfArgumentParser, TrainingArguments
        @dataclass
        class Remedies:
            even: bool = True
            weigh: bool = field(default=WEIGH, metadata={"help": "weights"})
        own, _ = HfArgumentParser((Remedies, TrainingArguments)).parse_args_into_dataclasses()
        train(own.even, own.weigh)""",
    "getenv": """
        import os
        train(os.getenv("EVEN", "1") == "1", os.getenv("WEIGH", "WEIGH").lower() == "true")""",
    "pydantic settings": """
        from pydantic import Field
        from pydantic_settings import BaseSettings
        class Settings(BaseSettings):
            even: bool = True
            weigh: bool = Field(WEIGH, description="weights")
        settings = Settings()
        train(settings.even, settings.weigh)""",
}


@pytest.mark.parametrize("name", DEFAULTS)
@pytest.mark.parametrize("weigh", [True, False])
def test_defaults_in_the_code(project, name, weigh):
    code = TRAINING + dedent(DEFAULTS[name]).replace("WEIGH", str(weigh))
    assert codes(project({"train.py": code})) == ["IMB003"] * weigh


@pytest.mark.parametrize(
    ("name", "cited"),
    [("items", [3, 4]), ("json", [3, 4]), ("toml", [2, 3]), ("ini", [2, 3])],
)
def test_the_trace_shows_the_lines_of_the_config(project, name, cited):
    [found] = project({"train.py": TRAINING + SPELLINGS[name], **switches()})
    assert [step.span.line for step in found.trace if "conf" in step.span.path] == cited


def test_a_switch_that_is_off_still_shows_a_mistake_of_its_own(project):
    code = UNTRAINED + "cross_val_score(LogisticRegression(), X, y, scoring='f1')\n"
    code = "from sklearn.model_selection import cross_val_score\n" + code + SPELLINGS["items"]
    [found] = project({"train.py": code, **switches(even=False)})
    assert found.code == "IMB007"
    assert "another value here would" in found.trace[0].message


@pytest.mark.parametrize(
    ("weights", "model"),
    [
        ("[1, 20]", "LogisticRegression(class_weight=dict(enumerate(weigh)))"),
        ("{0: 1, 1: 20}", "LogisticRegression(class_weight=weigh)"),
        ("20", "xgboost.XGBClassifier(scale_pos_weight=weigh)"),
    ],
)
@pytest.mark.parametrize("even", [True, False])
def test_weights_in_the_config_are_a_switch_too(project, weights, model, even):
    code = f"import xgboost{UNTRAINED}{model}.fit(X, y)\n"
    files = {"conf/run.yaml": f"even: {even}\nweights: {weights}\n"}
    found = project({"train.py": code + LOAD + "train(raw['even'], raw['weights'])", **files})
    assert codes(found) == ["IMB003"] * even


@pytest.mark.parametrize("name", ["argparse default", "no default"])
def test_a_finding_names_the_config_that_makes_it(project, name):
    files = {
        "train.py": TRAINING + SPELLINGS[name],
        "conf/run.yaml": "fit: {even: true, weigh: false}",
        "conf/weights.yaml": "fit: {even: false, weigh: true}",
        "conf/logging.yaml": "version: 1\nhandlers: {}",
    }
    assert not project(files)
    [found] = project({"conf/both.yaml": "fit:\n  even: true\n  weigh: true\n"})
    assert found.message.endswith("(with `conf/both.yaml`)")
    assert {step.span.path for step in found.trace} == {"conf/both.yaml", "train.py"}


def test_in_a_collection_a_program_gets_no_config_of_another_project(project):
    code = TRAINING + SPELLINGS["no default"]
    both = switches()["conf/run.yaml"]
    files = {f"study{number}/train.py": code for number in range(10)}
    found = project({**files, "study3/conf/run.yaml": both})
    assert [finding.path for finding in found] == ["study3/train.py"]
    assert len(project({"shared/run.yaml": both})) == 10


def test_a_sample_stands_in_for_a_missing_config(project):
    files = {"conf/run.example.yaml": switches()["conf/run.yaml"]}
    assert project({"train.py": TRAINING + SPELLINGS["items"], **files})


def test_configs_that_differ_in_nothing_of_note_run_once(project, monkeypatch):
    runs, real = [], run.run_entry
    monkeypatch.setattr(run, "run_entry", lambda *given: runs.append(1) or real(*given))
    both = switches()["conf/run.yaml"]
    files = {f"conf/seed{n}.yaml": both.replace("seed: 1", f"seed: {n}") for n in range(2, 8)}
    code = TRAINING + SPELLINGS["argparse default"]
    [found] = project({"train.py": code, **switches(weigh=False), **files})
    assert found.message.endswith("`conf/seed4.yaml` and 3 more)")
    assert len(runs) == 2


LONG = "".join(f"stage{n} = {n}\n" for n in range(variants.STEPS_BEFORE_THRIFT))


def test_a_long_program_runs_again_only_for_other_remedies(project, monkeypatch):
    runs, real = [], run.run_entry
    monkeypatch.setattr(run, "run_entry", lambda *given: runs.append(1) or real(*given))
    config = "net: {}\nfit: {{even: true, tilt: {}}}"
    files = {f"conf/{net}.yaml": config.format(net, "false") for net in ("run", "deep", "wide")}
    files["conf/both.yaml"] = config.format("run", "true")
    code = LONG + TRAINING + SPELLINGS["argparse default"]
    [found] = project({"train.py": code.replace("'weigh'", "'tilt'"), **files})
    assert found.message.endswith("(with `conf/both.yaml`)")
    assert len(runs) == 2


def test_a_fixed_path_reads_no_other_config(project):
    files = {**switches(weigh=False), "conf/old.yaml": switches()["conf/run.yaml"]}
    assert not project({"train.py": TRAINING + SPELLINGS["items"], **files})


BY_NAME = {
    "getattr": "import imblearn.over_sampling as over\nmake = getattr(over, raw['name'])",
    "importlib": "import importlib\nmodule, name = raw['path'].rsplit('.', 1)\n"
    "make = getattr(importlib.import_module(module), name)",
    "local module": "from importlib import import_module\n"
    "make = import_module(f\"remedies.{raw['name'].lower()}\").build",
    "registry": "make = {'SMOTE': SMOTE, 'other': SMOTE}[raw['name']]",
    "eval": "make = eval(raw['name'])",
    "globals": "make = globals()[raw['name']]",
    "instantiate": "from hydra.utils import instantiate\nmake = instantiate(raw['sampler'])",
}


@pytest.mark.parametrize("name", BY_NAME)
def test_code_is_found_by_a_configured_name(project, name):
    target = "imblearn.over_sampling.SMOTE"
    files = {
        "conf/run.yaml": f"name: SMOTE\npath: {target}\n"
        f"sampler: {{_target_: {target}, _partial_: true}}",
        "remedies/smote.py": "import imblearn\ndef build(): return imblearn.over_sampling.SMOTE()",
        "train.py": TRAINING.replace("SMOTE()", "make()") + LOAD + BY_NAME[name] + "\ntrain(1, 1)",
    }
    assert codes(project(files)) == ["IMB003"]


def test_a_hydra_experiment_is_named(project):
    files = {
        "train.py": TRAINING + SPELLINGS["hydra"],
        "conf/run.yaml": "defaults:\n  - fit: evened\n  - _self_\n  - experiment: null\n",
        "conf/fit/evened.yaml": "even: true\nweigh: false\n",
        "conf/fit/weighted.yaml": "even: false\nweigh: true\n",
    }
    assert not project(files)
    both = "# @package _global_\ndefaults:\n  - override /fit: weighted\nfit:\n  even: true\n"
    [found] = project({"conf/experiment/both.yaml": both})
    assert found.message.endswith("(with `conf/experiment/both.yaml`)")
    cited = [(step.span.path, step.span.line) for step in found.trace[:2]]
    assert cited == [("conf/experiment/both.yaml", 5), ("conf/fit/weighted.yaml", 2)]


def test_the_cache_follows_the_configs(project):
    files = {"train.py": TRAINING + SPELLINGS["argparse default"], **switches(weigh=False)}
    assert not project(files, cache=True)
    assert project(switches(), cache=True)
    assert not project(switches(even=False), cache=True)
    assert project({"conf/new.yaml": switches()["conf/run.yaml"]}, cache=True)


def test_naming_a_config_checks_the_programs_that_read_it(project):
    files = {
        "train.py": TRAINING + SPELLINGS["items"],
        "other.py": TRAINING + "train(True, True)",
        "unread.yaml": "a: [b",
        **switches(),
    }
    assert [found.path for found in project(files, ["conf/run.yaml"])] == ["train.py"]
    assert not project({}, ["unread.yaml"])


def test_a_config_outside_the_project_is_not_read(project, tmp_path):
    (tmp_path / "outside.yaml").write_text(switches()["conf/run.yaml"])
    project({"train.py": TRAINING + SPELLINGS["items"], "conf/keep": ""})
    (tmp_path / "project/conf/run.yaml").symlink_to(tmp_path / "outside.yaml")
    assert not project({})


BROKEN = {
    "syntax": ("fit: [a", "line"),
    "aliases": (
        "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(28)),
        "more than 10,000 values",
    ),
    "own alias": ("a: &a [*a]", "refers to itself"),
    "depth": ("[" * 100_000, "nest"),
    "size": ("a: " + "x" * 300_000, "larger than"),
    "cycle": ("a: ${b}\nb: ${a}", "refers to itself"),
    "doubling": (
        "a0: xx\n" + "".join(f"a{i + 1}: ${{a{i}}}${{a{i}}}\n" for i in range(40)),
        "long",
    ),
    "defaults": ("defaults: [run, run]", "refers to itself"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_config_is_a_gap(project, name):
    text, cause = BROKEN[name]
    files = {"train.py": TRAINING + SPELLINGS["hydra"], "conf/run.yaml": text}
    [gap] = project({**files, "pyproject.toml": "[tool.imblint]\nstrict = true\n"})
    assert gap.code == "IMB904"
    assert cause in gap.message


def test_a_tag_is_not_executed(project, tmp_path):
    config = switches()["conf/run.yaml"] + "made: !!python/object/apply:os.mkdir [made]\n"
    assert project({"train.py": TRAINING + SPELLINGS["items"], "conf/run.yaml": config})
    assert not (tmp_path / "project/made").exists()
