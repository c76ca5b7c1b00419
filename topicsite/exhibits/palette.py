"""One colour for each topic or label number, the same on every page."""

# Okabe and Ito's colours, then Paul Tol's: both sets stay apart under the usual colour blindnesses.
BASE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
    "#999933", "#aa4499", "#44aa99", "#cc6677", "#7766cc", "#ddcc77",
)  # fmt: skip
SHADES = (0.0, 0.32, 0.18, 0.42, 0.1)
ACCENT = BASE[0]
GREY = "#8a9099"


def colour(number: int) -> str:
    """Numbers count from 0; a negative one means "none" and is grey."""
    if number < 0:
        return GREY
    lap, place = divmod(number, len(BASE))
    return shade(BASE[place], lap)


def topic_colour(number: int, theme: int | None, count: int) -> str:
    """Its theme's, where the `count` of topics is too many to tell apart by colour."""
    return colour(theme if theme is not None and count > len(BASE) else number)


def shade(base: str, step: int) -> str:
    """A dark colour made lighter or a light one darker, so that it still shows on white and on black."""
    parts, share = bytes.fromhex(base[1:]), SHADES[step % len(SHADES)]
    is_dark = luminance(base) < 0.275
    return "#" + bytes(round(part + share * (255 * is_dark - part)) for part in parts).hex()


def luminance(hex_colour: str) -> float:
    red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(hex_colour[1:]))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
