"""Every weight. benchmarks/fit_weights.py writes the values; docs/ranking.md says what each signal is."""

# A passage's score is the sum of its signals, each times its weight.
TURNS = {
    "nearby_words": 0.74,
    "session_words": 0.25,
    "meaning": 0.43,
    "nearby_meaning": 0.53,
    "reply": 0.14,
    "speaker": 2.82,
    "date": 4.7,
    "length": 0.72,
    "tells_when": 2.3,
    "all_words": 3.0,
    "identifier": 12.0,
}
DOCUMENTS = {
    "words": 0.24,
    "nearby_words": 0.24,
    "meaning": 0.39,
    "nearby_meaning": 0.39,
    "like_the_best": 0.39,
    "all_words": 3.0,
    "identifier": 12.0,
    "date": 1.0,
}

# The points that one standard deviation of the reranker's scores is worth. Chosen: 0.5 to 1.5 do equally well.
RERANKER = 1.0

# Confidence is the logistic function of such a sum: with vectors, and where there are none to trust.
CONFIDENCE = {
    "base": -4.69,
    "turn": -0.87,
    "workspace_size": -0.18,
    "coverage": 2.2,
    "rare_words": 1.4,
    "date": 1.05,
    "behind": -0.4,
    "similarity": 2.03,
}
CONFIDENCE_BY_WORDS = {
    "base": -4.86,
    "turn": -0.68,
    "workspace_size": -0.17,
    "coverage": 3.51,
    "rare_words": 2.66,
    "date": 0.93,
    "behind": -0.26,
}

# The confidence that few prompts on other subjects reach, and most answers do.
WORTH_SHOWING = 0.14
