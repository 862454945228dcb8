"""Says which projects and speakers exist, when a filter names none of them. Only trusted text is drawn on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from bethink.core.projects import short_name
from bethink.core.trust import Audience
from bethink.core.wording import NO_SUCH
from bethink.store.database import Transaction
from bethink.store.search.filters import Filter, condition
from bethink.store.tables import projects

_MOST_NAMED = 20


def about_unknown_names(db: Transaction, wanted: Filter, audience: Audience) -> Iterator[str]:
    """The owner is also told of the names in untrusted text: every other speaker's words are that."""
    seen = f"class <= {int(audience.clearance)}"
    told = seen + " AND untrusted = 0" * (not audience.is_owner)

    def matches_nothing(part: Filter) -> bool:
        where, values = condition(db, part)
        return not db.run(f"SELECT 1 FROM passages WHERE {seen} AND {where} LIMIT 1", values)

    def values_of(column: str) -> list[str]:
        sql = (
            f"SELECT {column} FROM passages WHERE {told} AND {column} IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1"
        )
        return [value for (value,) in db.run(sql)]

    if wanted.project and matches_nothing(Filter(project=wanted.project, projects=wanted.projects)):
        of_documents = projects.of_sources(db, [int(each) for each in values_of("source_id")]).values()
        yield no_such("project", map(short_name, (*values_of("coalesce(project, only_in)"), *of_documents)))
    if wanted.who and matches_nothing(Filter(who=wanted.who)):
        yield no_such("speaker", (*values_of("who"), *values_of("role")))


def no_such(noun: str, existing: Iterable[str]) -> str:
    names = list(dict.fromkeys(existing))
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    known = f"The {noun}s are {', '.join(names[:_MOST_NAMED])}{more}." if names else f"No {noun} is known."
    return f"{NO_SUCH} {noun}. {known}"
