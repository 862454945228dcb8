"""What a model's cosines mean. Unrelated texts score about 0 with some models, and 0.7 with others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Embed = Callable[[Sequence[str]], NDArray[np.float32]]


class CosineScale(NamedTuple):
    """The mean cosine of a question with a passage on another subject, and with one that answers it."""

    unrelated: float
    related: float


USUAL_SCALE = CosineScale(0.05, 0.45)

_ANSWERS = {
    "Why was the release delayed?": "We moved the launch to June because the payment tests kept failing.",
    "How do bees tell each other where food is?": "A returning forager dances, and its angle points to the flowers.",
    "Where did Anna go on holiday?": "Anna: We spent two weeks hiking in Portugal last summer, it was lovely.",
    "How long should bread dough rise?": "Leave the dough in a warm place for about two hours, until it has doubled.",
    "What limits the speed of the database?": "Most query time goes on disk reads, since the index outgrew memory.",
    "Does exercise lower blood pressure?": "In the trial, daily walking reduced systolic pressure by five points.",
    "When is the rent due?": "The tenant pays the landlord on the first working day of each month.",
    "Who won the chess match?": "After five hours Petrov resigned, which gave Lindqvist the title.",
}
SAMPLE_TEXTS = (*_ANSWERS, *_ANSWERS.values())


def measure_scale(embed_questions: Embed, embed_passages: Embed) -> CosineScale:
    cosines = embed_questions(list(_ANSWERS)) @ embed_passages(list(_ANSWERS.values())).T
    count = len(_ANSWERS)
    unrelated = float(cosines.sum() - cosines.trace()) / (count * count - count)
    return CosineScale(round(unrelated, 3), round(max(float(cosines.trace()) / count, unrelated + 0.02), 3))
