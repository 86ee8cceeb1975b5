"""GitHub's Markdown."""

from __future__ import annotations

import re
from collections.abc import Sequence

from nlgbench.formats.document import Block, Grid, Heading, Notes, Number, Paragraph, one_line, tabulated

_SIGNS = {ord(sign): f"\\{sign}" for sign in "\\`*_[]|~$#"} | {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"}
# What would start a list, a rule or a link with no other markup.
_IMPLICIT = re.compile(r"^[-+=]|^\d+[.)](?= |$)|:(?=//)|www\.", re.IGNORECASE)


def escape(text: str) -> str:
    return _IMPLICIT.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", one_line(text).translate(_SIGNS))


def write(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Paragraph(text, strong):
            return f"**{escape(text)}**" if strong else escape(text)
        case Notes(lines):
            return "\n".join(f"- {escape(line)}" for line in lines)
        case Grid():
            title = f"**{escape(block.title)}**" if block.title else ""
            return "\n\n".join(filter(None, [title, _table(block), escape(block.styled_note)]))


def _table(grid: Grid) -> str:
    columns = range(len(grid.header))
    rows = [list(map(_cell, row)) for row in (*grid.rows, *grid.controls)]
    if grid.controls:
        rows.insert(len(grid.rows), ["" if index else "*Controls*" for index in columns])
    return tabulated(rows, "pipe", grid.alignment(columns), headers=list(map(escape, grid.header)))


def _cell(cell: str | Number) -> str:
    if isinstance(cell, str):
        return escape(cell)
    text = f"**{cell.text}**" if cell.top else cell.text
    # A no-break space keeps a score and its margin on one line.
    return text + (f"\u00a0±{cell.margin}" if cell.margin else "") + escape(cell.marks)
