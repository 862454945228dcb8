"""What sessions were given unasked, which of it they opened, and keeping a line from being given again."""

from __future__ import annotations

from collections import Counter
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from bethink.api.types.oversight import Cost, DailyCost, InjectedLine, Muting, Occasion
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.records import to_datetime
from bethink.memory import inputs
from bethink.memory.recall_history import openings
from bethink.oversight.numbers import whole
from bethink.store.database import Transaction
from bethink.store.tables import deliveries, mutes

_MOST_LINES = 5000


def cost(db: Transaction, days: int, time_zone: str | None, limit: int, *, opened_only: bool) -> Cost:
    """Days are those of the zone, or else of this machine."""
    zone = None if time_zone is None else _zone(time_zone)
    whole(limit, "limit", 1, _MOST_LINES)
    last_day = datetime.now(zone).date()
    first_day = last_day - timedelta(days=whole(days, "days", 1, deliveries.KEPT_DAYS) - 1)
    found = deliveries.since(db, datetime.combine(first_day, time(), zone).timestamp())
    occasions, characters = Counter[tuple[str, str, Occasion]](), Counter[tuple[str, str, Occasion]]()
    for each in found:
        key = datetime.fromtimestamp(each.time, zone).date().isoformat(), each.harness, each.occasion
        occasions[key] += 1
        characters[key] += each.characters

    chosen = [each for each in found if each.occasion != "identity"]
    lines = deliveries.lines_of(db, chosen)
    times, withheld, opened, last = Counter[str](), Counter[str](), Counter[str](), dict[str, float]()
    for each in chosen:
        times.update(lines[each.id].keys())
        withheld.update(passage_id for passage_id, its in lines[each.id].items() if its.withheld)
        opened.update(passage_id for passage_id, its in lines[each.id].items() if its.opened)
        last |= dict.fromkeys(lines[each.id], each.time)

    muted, covered = mutes.latest_first(db), mutes.covered(db)
    known = openings(db, [*times, *muted])
    present = [each for each in times if each in known]
    listed = sorted((each for each in present if opened[each] or not opened_only), key=lambda e: (-times[e], -last[e]))

    def line(passage_id: str) -> InjectedLine:
        when = to_datetime(last[passage_id]) if passage_id in last else None
        counts = times[passage_id], withheld[passage_id], opened[passage_id]
        return InjectedLine(known[passage_id], *counts, when, passage_id in covered)

    return Cost(
        first_day=first_day.isoformat(),
        last_day=last_day.isoformat(),
        days=tuple(DailyCost(*key, occasions[key], characters[key]) for key in sorted(occasions)),
        sessions=len({each.session_id for each in found}),
        lines_given=len(present),
        lines_opened=sum(each in opened for each in present),
        lines=tuple(map(line, listed[:limit])),
        truncated=len(listed) > limit,
        muted=tuple(line(each) for each in muted if each in known),
    )


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, TypeError, OSError):
        raise InvalidRequestError(f"time_zone must be a name such as Europe/Berlin, not {name!r:.80}") from None


def mute(db: Transaction, given: object) -> Muting:
    passage_id = inputs.name(given, "the id")
    if not (passage := openings(db, [passage_id]).get(passage_id)):
        raise NotFoundError(f"no passage has the id {passage_id!r:.80}: `bethink cost` lists those that were given")
    if passage.kind == "identity":
        raise InvalidRequestError(f"every session is given all of {passage.path}: remove the entry from it instead")
    mutes.add(db, passage_id)
    return Muting(passage_id, True, "No session will be given it unasked. A search still finds it.")


def unmute(db: Transaction, given: object) -> Muting:
    passage_id = inputs.name(given, "the id")
    if not mutes.lift(db, passage_id):
        raise NotFoundError(f"{passage_id!r:.80} is not muted: `bethink cost` lists what is")
    return Muting(passage_id, False, "Sessions may be given it again.")
