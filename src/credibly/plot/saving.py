"""Charts as pictures, with no browser and no network."""

from pathlib import Path

import altair as alt
import vl_convert

from credibly.text.files import CHART_SUFFIXES, PathName, check_writable, write_atomically

# Over 300 dots an inch when a chart is printed 12 cm wide.
_PNG_SCALE = 4


def svg(chart: alt.TopLevelMixin) -> str:
    """A chart as the text of an SVG picture."""
    # Altair has checked each piece as it was made, and checking the whole again is slow.
    return vl_convert.vegalite_to_svg(chart.to_dict(validate=False), allowed_base_urls=[])


def save(chart: alt.TopLevelMixin, path: PathName) -> None:
    """Write a chart to a ``.png``, ``.svg`` or ``.pdf`` file, whole or not at all."""
    target = check_writable(path, CHART_SUFFIXES)
    picture = svg(chart)
    match Path(path).suffix.lower():
        case ".png":
            content = vl_convert.svg_to_png(picture, scale=_PNG_SCALE)
        case ".pdf":
            content = vl_convert.svg_to_pdf(picture)
        case _:
            content = picture.encode()
    write_atomically(target, content)
