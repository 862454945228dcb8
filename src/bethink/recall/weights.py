"""Every weight. benchmarks/fit_weights.py writes the values; docs/ranking.md says what each signal is."""

# A passage's score is the sum of its signals, each times its weight.
TURNS = {
    "nearby_words": 0.19,
    "closest_words": 0.77,
    "meaning": 0.15,
    "nearby_meaning": 0.4,
    "reply": 0.13,
    "speaker": 2.53,
    "date": 4.76,
    "length": 0.36,
    "tells_when": 2.13,
    "all_words": 3.0,
    "identifier": 12.0,
}
WORK = {
    "closest_words": 0.51,
    "meaning": 0.43,
    "opening": 1.03,
    "length": 0.58,
    "speaker": 1.52,
    "owner": 0.33,
    "commit": 1.3,
    "report": -1.09,
    "call": -0.78,
    "output": 0.85,
    "conclusion": 0.45,
    "exchange": 0.46,
    "episode": 0.75,
    "latest": 0.83,
    "date": 4.76,
    "fix": 1.0,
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
BY_SORT = {"chat": TURNS, "work": WORK, "writing": DOCUMENTS}

# What a passage of work loses for each better one from the same hours, where the present is asked for. Chosen.
SAME_HOURS = 0.3

# The points that one standard deviation of the reranker's scores is worth. Chosen: 0.5 to 1.5 do equally well.
RERANKER = 1.0

# Confidence is the logistic function of such a sum: with vectors, and where there are none to trust.
CONFIDENCE = {
    "base": -4.54,
    "turn": -0.43,
    "workspace_size": -0.16,
    "coverage": 2.09,
    "rare_words": 1.39,
    "date": 1.05,
    "behind": -0.5,
    "similarity": 1.89,
}
CONFIDENCE_BY_WORDS = {
    "base": -4.79,
    "turn": -0.78,
    "workspace_size": -0.16,
    "coverage": 3.55,
    "rare_words": 2.62,
    "date": 0.87,
    "behind": -0.35,
}

# The confidence that few prompts on other subjects reach, and most answers do.
WORTH_SHOWING = 0.13
