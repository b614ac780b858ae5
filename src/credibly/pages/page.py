"""A page of sections, as one file with no script and nothing to fetch."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import resources

import altair as alt
import jinja2
from markupsafe import Markup

from credibly._version import __version__
from credibly.plot.saving import svg
from credibly.text.files import PAGE_SUFFIXES, PathName, check_writable, write_atomically
from credibly.text.layout import TextTable, printable

# A table with more rows than this scrolls on a screen. It prints in full.
_LONG_TABLE = 25


@dataclass(frozen=True)
class Picture:
    """A chart with its caption. Pictures in a row sit side by side where there is room."""

    chart: alt.TopLevelMixin
    caption: str


@dataclass(frozen=True)
class Facts:
    """Pairs of a term and what there is to say about it."""

    items: Sequence[tuple[str, str]]


Part = str | TextTable | Picture | Facts


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs, tables, pictures and facts. With no parts it is left out."""

    heading: str
    parts: Sequence[Part]


def write_page(path: PathName, title: str, lead: str, sections: Sequence[Section]) -> None:
    """Write a page that opens with `lead`. All text is plain, and is escaped here."""
    target = check_writable(path, PAGE_SUFFIXES)
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    numbers = itertools.count(1)
    page = environment.from_string(template).render(
        title=title,
        lead=lead,
        sections=[(each.heading, _runs(each.parts)) for each in sections if each.parts],
        drawn=lambda picture: _inline(picture, next(numbers)),
        long_table=_LONG_TABLE,
        version=__version__,
    )
    write_atomically(target, page.encode())


def _runs(parts: Sequence[Part]) -> Iterator[tuple[str, list[Part]]]:
    for kind, run in itertools.groupby(parts, type):
        yield kind.__name__, list(run)


def _inline(picture: Picture, number: int) -> Markup:
    """The picture's SVG, with its ids made unique: clips and gradients share the page's names."""

    def rename(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|="url\(#|href="#)', rf"\1chart{number}-", tag.group())

    return Markup(re.sub(r"<[^>]*>", rename, svg(picture.chart)))
