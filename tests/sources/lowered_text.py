"""A lowered tree as plain data. As a script, it reads and prints JSON with the stand-ins."""

import json
import sys


def plain(node):
    from imblint.syntax import nodes as n
    from imblint.syntax import positions

    if isinstance(node, list | tuple):
        # Docstrings are left out of some parses, and mean nothing to the interpreter.
        idle = [s for s in node if isinstance(s, n.Evaluate) and isinstance(s.value, n.Literal)]
        return [plain(item) for item in node if item not in idle]
    if isinstance(node, set):
        return sorted(node)
    if not isinstance(node, n.Expr | n.Stmt | n.Parameter):
        return node
    names = [
        name for name in getattr(node, "_fields", ()) if not name.startswith(("line", "read_"))
    ]
    if isinstance(node, n.FunctionDef):
        names += ["parameters", "body"]
    made = {name: plain(getattr(node, name)) for name in names}
    if isinstance(node, n.Expr):
        made["text"] = positions.text(node)
    elif isinstance(node, n.Stmt):
        made["at"] = list(node.line.offsets())
    return {type(node).__name__: made}


def lowered(code, path="a.py"):
    from imblint.sources.reading import load
    from imblint.syntax.parse import parse

    parsed = parse(load(path, code))
    return [plain(body) for _, body in parsed.cells], [f.reason for f in parsed.failures]


if __name__ == "__main__":
    from imblint.syntax import process

    process.take_over()
    json.dump([lowered(code) for code in json.load(sys.stdin)], sys.stdout)
    assert "libcst._nodes" not in sys.modules
