"""Draws groups of bars as SVG."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape

_COLOURS = ["#1b6ca8", "#e07b39", "#5b9e5b", "#8d8d8d"]
_WIDTH, _LEFT, _TOP, _SPAN, _BAR, _GAP = 720, 110, 70, 540, 11, 12


def bar_chart(
    title: str,
    groups: Mapping[str, Mapping[str, float]],
    series: Sequence[str],
    mark: tuple[str, float],
) -> str:
    """`groups` has a value for some of the `series`. `mark` is a labelled line across them all."""
    scale = _SPAN / max(mark[1], *(value for each in groups.values() for value in each.values()))
    colours = dict(zip(series, _COLOURS, strict=True))
    shapes = [_text(_LEFT, 22, title, 'font-size="15" font-weight="bold"')]
    for place, name in enumerate(series):
        x = _LEFT + 120 * place
        shapes += [_box(x, 34, _BAR, colours[name]), _text(x + 16, 44, name)]
    y = _TOP
    for label, values in groups.items():
        shapes.append(_text(_LEFT - 8, y + len(values) * _BAR / 2 + 4, label, 'text-anchor="end"'))
        for name, value in values.items():
            shapes.append(_box(_LEFT, y, value * scale, colours[name]))
            shapes.append(
                _text(_LEFT + value * scale + 4, y + 9, f"{value:,.0f}", 'font-size="10"')
            )
            y += _BAR
        y += _GAP
    x = _LEFT + mark[1] * scale
    shapes.append(f'<path d="M{x:.1f} {_TOP - 6}V{y}" stroke="#333" stroke-dasharray="3"/>')
    shapes.append(_text(x, _TOP - 10, mark[0], 'text-anchor="middle"'))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 8}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{_BAR - 1}" fill="{colour}"/>'


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(text)}</text>'
