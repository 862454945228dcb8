"""Every fitted weight. benchmarks/fit_weights.py writes this file; docs/ranking.md says what each signal is."""

# A passage's score is the sum of its signals, each times its weight.
TURNS = {
    "words": 0.15,
    "nearby_words": 0.65,
    "meaning": 0.4,
    "nearby_meaning": 0.45,
    "session_words": 0.3,
    "reply": 0.13,
    "speaker": 2.7,
    "date": 5.0,
    "length": 0.6,
    "tells_when": 2.0,
    "identifier": 12.0,
}
DOCUMENTS = {
    "words": 0.4,
    "nearby_words": 0.4,
    "meaning": 0.4,
    "nearby_meaning": 0.4,
    "like_the_best": 0.45,
    "date": 1.0,
    "identifier": 12.0,
}

# The points that one standard deviation of the reranker's scores is worth.
RERANKER = 1.0

# Confidence is the logistic function of such a sum: with vectors, and where there are none to trust.
CONFIDENCE = {"base": -5.0, "nearby_coverage": 3.0, "similarity": 3.0, "behind": -0.8}
CONFIDENCE_BY_WORDS = {"base": -3.0, "nearby_coverage": 5.0, "behind": -0.8}

# The confidence that few prompts on other subjects reach, and most answers do.
WORTH_SHOWING = 0.15
