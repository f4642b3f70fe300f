"""Draws ophid's time over each peer's, on a logarithmic scale: a bar for the mean, a dot for each program."""

import math
from html import escape
from statistics import geometric_mean

LEFT, WIDTH, ROW, TOP = 350, 440, 28, 40
LEAST, MOST = -2.6, 1.2  # Powers of ten.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1c2128; dominant-baseline: central }
.faint { fill: #656d78; text-anchor: middle } .name { text-anchor: end } .mean { font-weight: bold }
line { stroke: #d5d8de } .even { stroke: #1c2128 } .wins { fill: #7cc793 } .loses { fill: #f0a49a }
circle { fill: #1c2128; opacity: .55 }
"""


def _x(ratio):
    return round(LEFT + WIDTH * (min(max(math.log10(ratio), LEAST), MOST) - LEAST) / (MOST - LEAST), 1)


def draw(comparisons):
    """`comparisons` has the ratios of times, by title."""
    bottom, right = TOP + ROW * len(comparisons), LEFT + WIDTH + 60
    parts = [f'<style>{STYLE}</style><rect width="100%" height="100%" fill="#fff"/>']
    parts.append(f'<text class="faint" x="{_x(0.1)}" y="14">← ophid is faster</text>')
    parts.append(f'<text class="faint" x="{_x(4)}" y="14">slower →</text>')
    for ratio in (0.01, 0.1, 1, 10):
        style, x = "even" if ratio == 1 else "", _x(ratio)
        parts.append(f'<line class="{style}" x1="{x}" x2="{x}" y1="{TOP - 8}" y2="{bottom}"/>')
        parts.append(f'<text class="faint" x="{x}" y="{bottom + 12}">{ratio}</text>')
    for row, (title, ratios) in enumerate(comparisons.items()):
        mean, y = geometric_mean(ratios), TOP + ROW * row + ROW // 2
        start, end = sorted([_x(mean), _x(1)])
        style = "wins" if mean <= 1 else "loses"
        parts.append(f'<text class="name" x="{LEFT - 8}" y="{y}">{escape(title)}</text>')
        parts.append(f'<rect class="{style}" x="{start}" y="{y - 9}" width="{end - start:.1f}" height="18"/>')
        parts += [f'<circle cx="{_x(ratio)}" cy="{y}" r="2.5"/>' for ratio in ratios]
        parts.append(f'<text class="mean" x="{LEFT + WIDTH + 10}" y="{y}">{mean:.3g}</text>')
    caption = "ophid's time over the peer's: the geometric mean, and a dot for each program"
    parts.append(f'<text class="faint" x="{LEFT + WIDTH // 2}" y="{bottom + 34}">{caption}</text>')
    size = f'width="{right}" height="{bottom + 50}" viewBox="0 0 {right} {bottom + 50}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
