"""Groups requests that ask for the same, and ranks the groups by how surely each is a rule."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from bethink.core.lazy import lazy_property
from bethink.rules.requests import Force, Request, points_at_something, requests_in
from bethink.rules.topics import Topic
from bethink.store.tables.prompts import Prompt

# What one session's asking is worth. A group is proposed from `_ENOUGH`.
_WORTH = {Force.COMPLAINT: 1.0, Force.REQUEST: 1.0, Force.RIDER: 1.5, Force.CORRECTION: 2.5, Force.STANDING: 5.0}
_FOR_SAYING_HOW = 0.5
_FOR_LOOSENESS = 1.0  # where no two sessions asked for quite the same
_ENOUGH = 2.0
_MOST_COMPARED = 40  # topics of one subject
_COPIED_CHARACTERS, _COPIED_SECONDS = 100, 3600


class Asking(NamedTuple):
    request: Request
    prompt: Prompt

    @property
    def worth(self) -> float:
        return _WORTH[self.request.force] + _FOR_SAYING_HOW * self.request.topic.says_how


# Whether a note has since put something else in the place of what was asked for.
IsOutdated = Callable[[Asking], bool]


@dataclass(frozen=True)
class Group:
    topic: Topic
    askings: Sequence[Asking]  # in the order in which they were stored
    alike: Collection[Topic]  # also those that a stronger group took

    @lazy_property
    def ids(self) -> list[str]:
        """One for each wording. The first is the rule's, so that it stays when more is said."""
        return list(dict.fromkeys(each.request.topic.id for each in self.askings))

    @lazy_property
    def score(self) -> float:
        sessions_of = defaultdict(set)
        for request, prompt in self.askings:
            sessions_of[request.topic.essence].add(prompt.session_id)
        is_loose = self.force < Force.CORRECTION and not self.topic.says_how and max(map(len, sessions_of.values())) < 2
        return _score(self.askings) - _FOR_LOOSENESS * is_loose

    @property
    def sessions(self) -> int:
        return len({each.prompt.session_id for each in self.askings})

    @property
    def force(self) -> Force:
        return max(each.request.force for each in self.askings)

    @property
    def is_worth_proposing(self) -> bool:
        if not self.askings or self.score < _ENOUGH:
            return False
        fewest = 3 if self.topic.is_repair else 2  # One fault can take two sessions to mend.
        return self.force >= Force.CORRECTION or (self.sessions >= fewest and _stands_alone(self.best.request))

    @lazy_property
    def best(self) -> Asking:
        """The latest standing instruction, or else the wording that has most in common with the others."""
        if self.force >= Force.CORRECTION:
            return max(self.askings, key=lambda each: (each.request.force, each.prompt.time))
        usage = Counter(stem for each in self.askings for stem in each.request.topic.stems)
        wordings = Counter(each.request.words.lower() for each in self.askings)

        def typicality(asking: Asking) -> tuple[bool, float, int, int]:
            words, topic = asking.request.words, asking.request.topic
            shared = sum(usage[stem] / len(self.askings) - 0.4 for stem in topic.stems)
            return (
                _stands_alone(asking.request),
                round(shared + topic.says_how / 2, 6),
                wordings[words.lower()],
                -len(words),
            )

        return max(self.askings, key=typicality)


def mine(prompts: Iterable[Prompt], is_outdated: IsOutdated = lambda _: False) -> list[Group]:
    """Best first."""
    by_topic: defaultdict[Topic, list[Asking]] = defaultdict(list)
    for prompt in _without_copies(prompts):
        # A project's own name is in every other request, and says nothing.
        name = Topic.of(PurePath(prompt.project or "").name).stems
        for request in requests_in(prompt.text):
            is_telling = request.force >= Force.CORRECTION or not request.topic.without(name).is_chore
            if is_telling and not is_outdated(asking := Asking(request, prompt)):
                by_topic[request.topic].append(asking)
    groups = (group for group in _grouped(by_topic) if group.is_worth_proposing)
    return sorted(groups, key=lambda group: (-group.score, -max(each.prompt.time for each in group.askings)))


def _stands_alone(request: Request) -> bool:
    """Whether it is an order that would be understood outside its conversation."""
    return request.force > Force.COMPLAINT and not points_at_something(request.words)


def _without_copies(prompts: Iterable[Prompt]) -> Iterator[Prompt]:
    """One long prompt that was given to two agents at once was asked for once."""
    last_sent: dict[str, float] = {}
    for prompt in prompts:
        earlier, last_sent[prompt.text] = last_sent.get(prompt.text), prompt.time
        if earlier is None or len(prompt.text) < _COPIED_CHARACTERS or abs(prompt.time - earlier) > _COPIED_SECONDS:
            yield prompt


def _grouped(by_topic: Mapping[Topic, Sequence[Asking]]) -> Iterator[Group]:
    """The strongest topic takes those that are like it, then the strongest of the rest, and so on."""
    alike = _alike(by_topic)
    own = {topic: _score(askings) for topic, askings in by_topic.items()}

    def strength(topic: Topic) -> tuple[Force, float, float]:
        force = max(Force.RIDER, *(each.request.force for each in by_topic[topic]))
        return force, own[topic] + sum(map(own.__getitem__, alike[topic])), own[topic]

    taken: set[Topic] = set()
    for leader in sorted(by_topic, key=strength, reverse=True):
        if leader not in taken:
            members = [topic for topic in (leader, *alike[leader]) if topic not in taken]
            taken.update(members)
            askings = (each for topic in members for each in by_topic[topic])
            yield Group(leader, sorted(askings, key=lambda each: (each.prompt.row, each.request.words)), alike[leader])


def _alike(topics: Iterable[Topic]) -> defaultdict[Topic, set[Topic]]:
    by_subject: defaultdict[frozenset[str], list[Topic]] = defaultdict(list)
    for topic in topics:
        by_subject[topic.subject].append(topic)
    alike = defaultdict(set)
    for topic in topics:
        for subject in topic.broader_subjects():
            others = (other for other in by_subject.get(subject, ()) if not other.stems.isdisjoint(topic.stems))
            for other in islice(others, _MOST_COMPARED):
                if other != topic and topic.is_like(other):
                    alike[topic].add(other)
                    alike[other].add(topic)
    return alike


def _score(askings: Iterable[Asking]) -> float:
    by_session: defaultdict[int, float] = defaultdict(float)
    for each in askings:
        by_session[each.prompt.session_id] = max(by_session[each.prompt.session_id], each.worth)
    return sum(by_session.values())
