"""Every fitted weight. benchmarks/fit_weights.py writes this file; docs/ranking.md says what each signal is."""

# A passage's score is the sum of its signals, each times its weight.
TURNS = {
    "nearby_words": 0.72,
    "session_words": 0.27,
    "meaning": 0.42,
    "nearby_meaning": 0.53,
    "reply": 0.15,
    "speaker": 2.81,
    "date": 4.69,
    "length": 0.72,
    "tells_when": 2.29,
    "identifier": 12.0,
    "all_words": 3.0,
}
DOCUMENTS = {
    "words": 0.25,
    "nearby_words": 0.25,
    "meaning": 0.39,
    "nearby_meaning": 0.39,
    "like_the_best": 0.39,
    "all_words": 3.0,
    "identifier": 12.0,
    "date": 1.0,
}

# The points that one standard deviation of the reranker's scores is worth.
RERANKER = 1.0

# Confidence is the logistic function of such a sum: with vectors, and where there are none to trust.
CONFIDENCE = {
    "base": -4.68,
    "turn": -0.72,
    "workspace_size": -0.17,
    "coverage": 1.72,
    "rare_words": 1.51,
    "behind": -0.44,
    "similarity": 2.04,
}
CONFIDENCE_BY_WORDS = {
    "base": -4.89,
    "turn": -0.52,
    "workspace_size": -0.16,
    "coverage": 2.96,
    "rare_words": 2.88,
    "behind": -0.39,
}

# The confidence that few prompts on other subjects reach, and most answers do.
WORTH_SHOWING = 0.12
