"""Spells out the cells that span rows or columns, so that a cell's position is its column."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

CELLS = ("td", "th")
_WIDEST, _LONGEST_REPEATED, _MOST_ADDED = 50, 1000, 200_000


def spell_out_spans(tree: LexborHTMLParser) -> None:
    spanning = tree.css("td[rowspan], th[rowspan], td[colspan], th[colspan]")
    groups = {group.mem_id: group for cell in spanning if cell.parent and (group := cell.parent.parent)}
    room = _MOST_ADDED
    for group in groups.values():
        room -= _spell_out(group, tree.create_node("td"), room)


def _spell_out(group: LexborNode, empty: LexborNode, room: int) -> int:
    """Returns how many cells it added."""
    hanging: dict[int, tuple[LexborNode, int]] = {}  # by column: a cell from above, and its last row
    added = 0
    for number, row in enumerate(row for row in group.iter() if row.tag == "tr"):
        cells, column = [cell for cell in row.iter() if cell.tag in CELLS], 0
        hanging = {at: above for at, above in hanging.items() if above[1] >= number}
        for cell in cells if added < room else ():
            while column in hanging:
                cell.insert_before(hanging[column][0])
                column, added = column + 1, added + 1
            # A last cell shifts nothing, and an advert across a table must not look like its rows.
            width = 1 if cell is cells[-1] and cell.tag == "td" else min(_span(cell, "colspan"), _WIDEST)
            height = _span(cell, "rowspan")
            # In a table that lays out a page, a cell may hold the whole list.
            repeated = cell if max(width, height) > 1 and len(cell.html or "") <= _LONGEST_REPEATED else empty
            for extra in range(width):
                stand_in = repeated if cell.tag == "th" or not extra else empty
                if extra:
                    cell.insert_after(stand_in)
                if height > 1:
                    hanging[column + extra] = stand_in, number + height - 1
            column, added = column + width, added + width - 1
        while cells and column in hanging and added < room:
            row.insert_child(hanging[column][0])
            column, added = column + 1, added + 1
    return added


def _span(cell: LexborNode, name: str) -> int:
    text = cell.attrs.sget(name).strip()
    return max(int(text), 1) if text.isdecimal() and len(text) < 6 else 1
