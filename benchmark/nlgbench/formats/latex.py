"""LaTeX tables that need only the booktabs package. Headings, verdicts and notes become comments."""

from __future__ import annotations

from collections.abc import Sequence

from nlgbench.formats.document import Block, Grid, Heading, Notes, Number, Paragraph, one_line, tabulated

_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # After a row's end, a bracket or a star would be read as an argument.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "–": "--",
        "−": "$-$",
        "±": r"$\pm$",
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "ρ": r"$\rho$",
        "τ": r"$\tau$",
        "α": r"$\alpha$",
        "\ufffd": "?",
    }
)
#: About as many characters and lines as fit on a page in small type.
_ROOM, _LINES = 96, 50


def escape(text: str) -> str:
    return one_line(text).replace("--", "-\0-").translate(_SIGNS).replace("\0", "{}")


def write(blocks: Sequence[Block]) -> str:
    parts, heading = [r"% Needs \usepackage{booktabs}"], ""
    for block in blocks:
        match block:
            case Heading(text):
                heading = text
                parts.append(f"% {one_line(text)}")
            case Paragraph(text):
                parts.append(f"% {one_line(text)}")
            case Notes(lines):
                parts.append("\n".join(f"% {one_line(line)}" for line in lines))
            case Grid(header=["Score", "Signature"]):
                parts.append("\n".join(f"% {one_line(': '.join(map(str, row)))}" for row in block.rows))
            case Grid():
                parts.append(_table(block, heading))
    return "\n\n".join(parts)


def _table(grid: Grid, heading: str) -> str:
    rows = [grid.header, *grid.rows, *grid.controls]
    widths = [2 + max(_width(row[index]) for row in rows) for index in range(len(grid.header))]
    tabulars = [_tabular(grid, part) for part in grid.split(widths, _ROOM)]
    caption = " ".join(filter(None, [*(f"{name}." for name in (heading, grid.title) if name), grid.styled_note]))
    together = max(1, _LINES // (len(rows) + 2))
    lines = []
    for start in range(0, len(tabulars), together):
        lines += [r"\begin{table*}", r"\centering\small\setlength{\tabcolsep}{4pt}"]
        lines.append("\n\n\\medskip\n".join(tabulars[start : start + together]))
        lines += [rf"\caption{{{'Continued. ' * bool(start)}{escape(caption)}}}", r"\end{table*}"]
    return "\n".join(lines)


def _tabular(grid: Grid, part: Sequence[int]) -> str:
    rows = [[_cell(row[index]) for index in part] for row in (grid.header, *grid.rows, *grid.controls)]
    # tabulate's own booktabs format would escape the cells a second time, so these lines get the rules put in.
    begin, _, head, *body, _, end = tabulated(rows, "latex_raw", grid.alignment(part)).split("\n")
    if grid.controls:
        body.insert(len(grid.rows), rf"\midrule\multicolumn{{{len(part)}}}{{l}}{{\emph{{Controls}}}} \\")
    return "\n".join([begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", end])


def _cell(cell: str | Number) -> str:
    if isinstance(cell, str):
        return escape(cell)
    text = escape(cell.text.replace("-", "−"))
    text = rf"\textbf{{{text}}}" if cell.top else text
    marks = cell.marks.replace("†", r"\dagger").replace("‡", r"\ddagger")
    scripts = (f"^{{{marks}}}" if marks else "") + (rf"_{{\pm {cell.margin}}}" if cell.margin else "")
    return f"{text}${scripts}$" if scripts else text


def _width(cell: str | Number) -> int:
    return len(cell) if isinstance(cell, str) else len(cell.text) + len(cell.margin) + bool(cell.margin)
