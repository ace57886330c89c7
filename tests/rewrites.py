"""Rewrite a script without changing what it does.

Each rewrite gives the new program as a text for each file name. Comments stay with their lines.
"""

import ast
import json
from textwrap import indent

IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def renamed_variables(random, text):
    tree = ast.parse(text)
    # A name in a class body is also an attribute, and a parameter may be passed by keyword.
    attributes = [item for node in _nodes([tree], ast.ClassDef) for item in node.body]
    fixed = _assigned(item for item in attributes if not isinstance(item, DEFINITIONS))
    names = sorted(_assigned([tree]) - fixed - _declared(tree) - _imported(tree))
    new = {name: f"v{number}" for number, name in enumerate(random.sample(names, len(names)))}
    return {"train.py": _replace(text, _uses(tree, new))}


def aliased_imports(random, text):
    tree = ast.parse(text)
    names = sorted(_imported(tree) - _assigned([tree]) - _declared(tree))
    aliases = {name: f"lib{number}" for number, name in enumerate(names)}
    through_module = random.random() < 0.5
    new, edits = {}, []
    for node in _nodes([tree], IMPORTS):
        statements = []
        for item in node.names:
            name = item.asname or item.name
            start = "import" if isinstance(node, ast.Import) else f"from {node.module} import"
            if name not in aliases:
                statements.append(f"{start} {ast.unparse(item)}")
            elif through_module and isinstance(node, ast.ImportFrom):
                statements.append(f"import {node.module} as {aliases[name]}")
                new[name] = f"{aliases[name]}.{item.name}"
            else:
                statements.append(f"{start} {item.name} as {aliases[name]}")
                new[name] = aliases[name]
        edits.append((node, "; ".join(statements)))
    return {"train.py": _replace(text, edits + _uses(tree, new))}


def is_flat(text):
    """Whether the script is named imports followed by steps, so that any steps can be moved."""
    tree = ast.parse(text)
    count = len(_nodes([tree], IMPORTS))
    return (
        all(isinstance(node, IMPORTS) for node in tree.body[:count])
        and not _nodes([tree], DEFINITIONS)
        and all(item.name != "*" for item in _nodes([tree], ast.alias))
    )


def moved_steps(random, text, *, to_module):
    """Some consecutive steps of a flat script become a function."""
    body, chunks = ast.parse(text).body, _statement_texts(text)
    first = len(_nodes(body, IMPORTS))
    start = random.randint(first, len(body) - 1)
    stop = random.randint(start + 1, len(body))

    inputs = ", ".join(sorted(_variables(body[:start]) & _mentioned(body[start:stop])))
    outputs = ", ".join(sorted(_variables(body[start:stop]) & _mentioned(body[stop:])))
    steps = "".join(chunks[start:stop]) + (f"return {outputs}\n" if outputs else "")
    helper = f"def moved({inputs}):\n{indent(steps, '    ')}"
    call = f"{outputs} = moved({inputs})\n" if outputs else f"moved({inputs})\n"

    imports = "".join(chunks[:first])
    rest = "".join([*chunks[first:start], call, *chunks[stop:]])
    if to_module:
        return {
            "steps.py": imports + helper,
            "train.py": f"{imports}from steps import moved\n{rest}",
        }
    return {"train.py": imports + helper + rest}


def as_notebook(random, text):
    sources = [""]
    for chunk in _statement_texts(text):
        sources[-1] += chunk
        if random.random() < 0.5:
            sources.append(random.choice(["", "%matplotlib inline\n", "%%time\n"]))
    cells = [{"cell_type": "markdown", "metadata": {}, "source": "# Experiment"}]
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells += [{**blank, "source": source} for source in sources]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return {"train.ipynb": json.dumps(notebook)}


def _nodes(roots, kind):
    return [node for root in roots for node in ast.walk(root) if isinstance(node, kind)]


def _mentioned(roots):
    return {node.id for node in _nodes(roots, ast.Name)}


def _assigned(roots):
    return {node.id for node in _nodes(roots, ast.Name) if isinstance(node.ctx, ast.Store)}


def _variables(statements):
    """The names that are still bound after `statements`, which a comprehension's are not."""
    inner = _nodes([node.target for node in _nodes(statements, ast.comprehension)], ast.Name)
    return _assigned(node for node in _nodes(statements, ast.Name) if node not in inner)


def _declared(tree):
    parameters = {node.arg for node in _nodes([tree], ast.arg)}
    return parameters | {node.name for node in _nodes([tree], DEFINITIONS)}


def _imported(tree):
    names = {item.asname or item.name for item in _nodes([tree], ast.alias)}
    return set(filter(str.isidentifier, names))


def _uses(tree, new_names):
    return [(node, new_names[node.id]) for node in _nodes([tree], ast.Name) if node.id in new_names]


def _replace(text, edits):
    lines = text.encode().split(b"\n")  # `ast` counts columns in bytes.
    for node, new in sorted(edits, key=lambda edit: (-edit[0].lineno, -edit[0].col_offset)):
        before = lines[node.lineno - 1][: node.col_offset]
        after = lines[node.end_lineno - 1][node.end_col_offset :]
        lines[node.lineno - 1 : node.end_lineno] = [before + new.encode() + after]
    return b"\n".join(lines).decode()


def _statement_texts(text):
    """The lines of each top-level statement, with the blank lines and comments above it."""
    lines = text.splitlines(keepends=True)
    ends = [node.end_lineno for node in ast.parse(text).body]
    return ["".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
