"""Finding a table's columns by their usual names."""

from collections.abc import Mapping, Sequence
from typing import Any

from credibly.analyses.dose_response.rows import control_words, tested
from credibly.errors import DataError
from credibly.tables import Table
from credibly.tables.names import listing, loosely_matching

_ROLES = ("dose", "n", "responded", "unaffected", "response", "group")
_DOSE = ("dose", "doses", "dosage", "concentration", "conc", "exposure")
_LOG_DOSE = tuple(f"{log} {name}" for log in ("log", "log10", "log2", "ln") for name in _DOSE)
_N = (
    *("n", "total", "tested", "exposed", "treated", "animals", "subjects", "trials"),
    *("n total", "n tested", "n exposed", "n animals", "number tested", "number exposed"),
)
_DEAD = ("dead", "deaths", "died", "killed", "n dead", "number dead", "no dead")
_ALIVE = (
    *("alive", "survived", "survivors", "surviving", "live"),
    *("n alive", "n surv", "number alive", "no alive"),
)
_IMMOBILE = ("immobile", "immobilised", "immobilized")
_AFFECTED = ("responded", "responders", "responding", "affected")
_OUTCOMES = {
    "responded": (*_DEAD, *_IMMOBILE, *_AFFECTED, "mortality", "y", "r"),
    "unaffected": (*_ALIVE, "mobile", "unaffected"),
    "response": ("response",),
}
# Counts that add up to the number tested. The immobile may be alive, and mortality may be a rate.
_OPPOSITES = (
    {"responded": _DEAD, "unaffected": _ALIVE},
    {"responded": _IMMOBILE, "unaffected": ("mobile",)},
    {"responded": _AFFECTED, "unaffected": ("unaffected",)},
)
_BOTH_COUNTS = {"responded", "unaffected"}


def read_columns(table: Table, headers: Mapping[str, str], log_dose: bool) -> dict[str, Any]:
    """The column for each role. Responders and survivors together give the number tested."""
    zeros = {"dose": control_words(log_dose)}
    values: dict[str, Any] = {
        role: table.labels(name) if role == "group" else table.numbers(name, zeros.get(role, ()))
        for role, name in headers.items()
    }
    if values.keys() >= _BOTH_COUNTS:
        values["n"] = tested(values["responded"], values.pop("unaffected"), values.get("n"))
    return values


def choose_columns(table: Table, named: Mapping[str, Any], log_dose: bool) -> dict[str, str]:
    """The header for each role: the one that is `named`, or else one with a usual name."""
    given = {
        role: table.find(named[role], f"--{role}") for role in _ROLES if named.get(role) is not None
    }
    if len(set(given.values())) < len(given):
        raise DataError(f"One column cannot serve twice, but the options name {given}.")
    found = dict(given)

    def look(role: str, usual: Sequence[str]) -> str | None:
        free = table
        for taken in found.values():
            free = free.drop(taken)
        return found.get(role) or free.recognise(usual, f"--{role}")

    logged = look("dose", _LOG_DOSE) if "dose" not in given else None
    dose = (logged if log_dose else None) or look("dose", _DOSE) or logged
    if dose is None:
        raise _missing(table, "the doses", "--dose")
    if not log_dose and loosely_matching(_LOG_DOSE, [dose]):
        raise DataError(
            f"Column {dose!r} seems to hold logarithms. Add --log-dose, or rename the column."
        )
    found["dose"] = dose
    if "response" not in found and (n := look("n", _N)):
        found["n"] = n
    if not found.keys() & _OUTCOMES.keys():
        outcomes = {role: name for role, usual in _OUTCOMES.items() if (name := look(role, usual))}
        found |= _only_outcome(table, outcomes, "n" in found)
    elif "n" not in found and len(counts := found.keys() & _BOTH_COUNTS) == 1:
        (role,), (other,) = counts, _BOTH_COUNTS - counts
        for pair in _OPPOSITES:
            if loosely_matching(pair[role], [found[role]]) and (name := look(other, pair[other])):
                found[other] = name
    return {role: found[role] for role in _ROLES if role in found}


def _only_outcome(table: Table, outcomes: dict[str, str], has_n: bool) -> dict[str, str]:
    flags = "--responded (counts), --unaffected (counts) or --response (continuous)"
    if not outcomes:
        raise _missing(table, "the response", flags)
    if len(outcomes) > 1 and not _opposite(outcomes):
        raise DataError(
            f"The response could be any of {listing(list(outcomes.values()))}. "
            f"Choose one with {flags}."
        )
    name = outcomes.get("response")
    if name and (has_n or set(table.numbers(name).values.tolist()) <= {0, 1}):
        raise DataError(f"Column {name!r} could be a count or a measurement. Name it with {flags}.")
    return outcomes


def _opposite(outcomes: dict[str, str]) -> bool:
    return outcomes.keys() == _BOTH_COUNTS and any(
        all(loosely_matching(pair[role], [name]) for role, name in outcomes.items())
        for pair in _OPPOSITES
    )


def _missing(table: Table, what: str, flags: str) -> DataError:
    return DataError(
        f"Cannot tell which column holds {what}, among {listing(table.names)}. "
        f"Name it with {flags}."
    )


def unused_labels(table: Table, headers: dict[str, str]) -> list[str]:
    """A note on columns that may tell assays apart, and whose rows were pooled."""
    if "group" in headers:
        return []
    unused = [name for name in table.names if name not in headers.values()]
    varying = [name for name in unused if _varies(table, name)]
    if not varying:
        return []
    return [
        f"One curve was fitted to all rows, without regard to {listing(varying)}. "
        "To fit one for each value of a column, name it with --group."
    ]


def _varies(table: Table, name: str) -> bool:
    try:
        return 1 < len(table.labels(name).levels) <= len(table) / 2
    except DataError:  # a column with gaps holds remarks, not groups
        return False
