"""Every weight. benchmarks/fit_weights.py writes the values; docs/ranking.md says what each signal is."""

# A passage's score is the sum of its signals, each times its weight.
TURNS = {
    "nearby_words": 0.73,
    "meaning": 0.33,
    "nearby_meaning": 0.59,
    "reply": 0.13,
    "speaker": 2.62,
    "date": 4.81,
    "length": 0.33,
    "tells_when": 2.22,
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
    "base": -4.6,
    "turn": -0.54,
    "workspace_size": -0.16,
    "coverage": 2.16,
    "rare_words": 1.41,
    "date": 1.15,
    "behind": -0.5,
    "similarity": 1.92,
}
CONFIDENCE_BY_WORDS = {
    "base": -4.83,
    "turn": -0.75,
    "workspace_size": -0.16,
    "coverage": 3.55,
    "rare_words": 2.65,
    "date": 0.93,
    "behind": -0.33,
}

# The confidence that few prompts on other subjects reach, and most answers do.
WORTH_SHOWING = 0.13
