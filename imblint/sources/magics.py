"""Turn IPython's syntax into plain Python with the same lines and columns.

Only a logical line that Python would reject is ever changed.
"""

from __future__ import annotations

import keyword
import re

from imblint.sources.lexing import is_code, parses, statement_end

CELL_MAGICS_THAT_RUN_PYTHON = ("%%time", "%%capture", "%%prun", "%python", "%pyspark")
_CELL_MAGICS_OF_OTHER_CODE = {
    "bash", "cmd", "comment", "cython", "disable", "file", "html", "ignore", "ipytest",
    "javascript", "js", "julia", "latex", "markdown", "perl", "powershell", "r", "ruby", "scala",
    "script", "sh", "shell", "skip", "sparksql", "sql", "svg", "sx", "system", "timeit",
    "writefile",
}  # fmt: skip
"""Their body may parse as Python, but it is another language or does not run as the notebook's."""
# On Databricks a single `%` claims the whole cell.
_OTHER_LANGUAGES = ("%sql", "%r", "%scala", "%md", "%md-sandbox", "%sh", "%fs")

_AUTOMAGICS = "cat|cd|conda|cp|env|load_ext|ls|mamba|mkdir|mv|pip3?|python3?|rm|run|unzip"
_MAGIC = rf"""(?mx: ^[ \t]*+ (?:
      (?P<escape> [%!?] | [/,;]\w | [\w.*\[\]()]++ \?\?? [ \t]*$ )
    | (?: [\w.,*() \t]++ | \[ (?: \w* | "\w*" | '\w*' ) \] )++ = [ \t]*+ (?P<value> [%!] )
    | (?P<automagic> {_AUTOMAGICS} ) [ \t]++ [\w./~"'$-]
) )"""
_TIMED = r"%(?:time|prun)[ \t]+(?=(\w+)|[(\[])"
_CONTINUED_LINE = r"(?:[^\n]*\\\n)*[^\n]*"
_MAY_GO_ON = r"""[(\[{]|["']{3}"""
_PROSE = r"\A\s*@\w+\s*\{|\w \w+ \w"
_STATEMENT = r"""(?mx) ^[ \t]*+ (?:
      (?: import | def | class | print | from [ ] \S+ [ ] import ) \b
    | (?: for | if | while | with | try ) \b .* : [ \t]* $
    | [\w.]++ [(\[]
    | [\w.,() \t]++ [-+*/]? = (?! [ \t]* (?: [{"] | \w+ [ \t]* , [ \t]* $ ) )
)"""
"""The start of a statement, sound or broken. BibTeX's `title = {...},` is none."""
_PROMPT = r"(?:>>>|\.\.\.)(?: |$)"


def mask_lines(code: str) -> str:
    """Mask line magics, shell commands and help requests. `%time f()` keeps its `f()`."""
    magic = re.compile(_MAGIC)
    # A search for a line end is several times quicker than one for `^`.
    candidates = re.finditer(f"\n(?={_MAGIC})", f"\n{code}")
    last_candidate = max((match.start() for match in candidates), default=-1)
    statements = []
    start = 0
    while start <= last_candidate:
        match = magic.match(code, start)
        masked, end = _mask(match) if match else _keep(code, start)
        statements.append(masked)
        start = end + 1
    return "\n".join([*statements, code[start:]] if start <= len(code) else statements)


def _keep(code: str, start: int) -> tuple[str, int]:
    end = statement_end(code, start)
    return code[start:end], end


def _mask(match: re.Match[str]) -> tuple[str, int]:
    """The Python for the statement at `match`, and where the statement ends."""
    code, kind = match.string, str(match.lastgroup)
    begin = match.start(kind)
    head = code[match.start() : begin]

    timed = re.compile(_TIMED).match(code, begin)
    if timed and not keyword.iskeyword(timed[1]):
        filler = "" if kind == "value" else "pass;"
        statement, end = _keep(code, timed.end())
        return head + filler.ljust(len(timed[0])) + statement, end

    command = next(re.compile(_CONTINUED_LINE).finditer(code, begin))
    if kind == "automagic" and _may_be_python(command[0]):
        return _keep(code, match.start())
    filler = "get_ipython()" if kind == "value" else "pass"
    return head + filler + "\n" * command[0].count("\n"), command.end()


def _may_be_python(command: str) -> bool:
    """`pip install x` cannot be, `ls -la` is, and `run if (` is only the start of a statement."""
    second_word = re.split(r"\W", command.split()[1])[0]
    if second_word and not keyword.iskeyword(second_word):
        return False
    return re.search(_MAY_GO_ON, command) is not None or parses(command)


def mask_cell(text: str) -> tuple[str, tuple[int, ...]]:
    """A notebook cell's Python, and the columns that each line lost (`Cell.margins`)."""
    lines = text.split("\n")
    empty = "\n" * (len(lines) - 1), ()
    is_in_doubt = False
    for index, line in enumerate(lines):
        if not is_code(line):
            continue
        first_word, *arguments = line.split(maxsplit=1)
        if first_word in _OTHER_LANGUAGES and not arguments:
            return empty
        if first_word not in CELL_MAGICS_THAT_RUN_PYTHON:
            if not first_word.startswith("%%"):
                break
            if first_word[2:].lower() in _CELL_MAGICS_OF_OTHER_CODE:
                return empty
            is_in_doubt = True  # `%%wandb` wraps Python, `%%bigquery` does not.
        lines[index] = ""

    first = next(filter(is_code, lines), "")
    indent = first[: len(first) - len(first.lstrip(" \t"))]
    prompt = f"(?:{_PROMPT})?" if first.lstrip().startswith(">>>") else ""
    margins: tuple[int, ...] = ()
    if indent or prompt:
        margin = re.compile(f"(?:{indent})?{prompt}")
        margins = tuple(next(margin.finditer(line)).end() for line in lines)
        lines = [line[width:] for line, width in zip(lines, margins, strict=True)]
    code = mask_lines("\n".join(lines))
    is_in_doubt = is_in_doubt or _looks_like_prose(code)
    return empty if is_in_doubt and not parses(code) else (code, margins)


def _looks_like_prose(code: str) -> bool:
    """A citation or a remark that was typed into a code cell."""
    return not re.search(_STATEMENT, code) and re.search(_PROSE, code) is not None
