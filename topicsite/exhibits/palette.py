"""One colour for each topic or label number, the same on every page."""

import colorsys

# Okabe and Ito's colours, then Paul Tol's: both sets stay apart under the usual colour blindnesses.
BASE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
    "#999933", "#aa4499", "#44aa99", "#cc6677", "#7766cc", "#ddcc77",
)  # fmt: skip
LIGHTNESS_BY_LAP = (0.0, 0.16, -0.12, 0.08, -0.06)
ACCENT = BASE[0]
GREY = "#8a9099"


def colour(number: int) -> str:
    """Numbers count from 0; a negative one means "none" and is grey."""
    if number < 0:
        return GREY
    lap, place = divmod(number, len(BASE))
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(BASE[place][1:])))
    lightness += LIGHTNESS_BY_LAP[lap % len(LIGHTNESS_BY_LAP)]
    return "#" + bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, saturation)).hex()
