"""The two regressions that the weights come from, by Newton's method."""

import numpy as np

RIDGE = 1e-3


def softmax_regression(tables, targets, ridge=RIDGE):
    """Weights under which each table's softmax comes closest to its target, which sums to at most 1."""
    rows, target = np.concatenate(tables), np.concatenate(targets)
    sizes = [len(table) for table in tables]
    starts = np.cumsum([0, *sizes[:-1]])
    masses = np.add.reduceat(target, starts)

    def model(weights):
        scores = rows @ weights
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        scores -= np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), sizes)
        shares = np.exp(scores)
        expected, means = shares * np.repeat(masses, sizes), np.add.reduceat(rows * shares[:, None], starts)
        curvature = (rows.T * expected) @ rows - (means.T * masses) @ means
        return [part / len(tables) for part in (-target @ scores, rows.T @ (expected - target), curvature)]

    return _minimise(model, rows.shape[1], ridge)


def logistic_regression(rows, labels, importance):
    importance = importance / importance.sum()

    def model(weights):
        scores = rows @ weights
        chance = sigmoid(scores)
        loss = importance @ (np.logaddexp(0, scores) - labels * scores)
        return loss, rows.T @ (importance * (chance - labels)), (rows.T * importance * chance * (1 - chance)) @ rows

    return _minimise(model, rows.shape[1], RIDGE / 100)


def sigmoid(scores):
    return 0.5 + 0.5 * np.tanh(scores / 2)


def _minimise(model, size, ridge):
    def with_ridge(weights):
        loss, gradient, curvature = model(weights)
        return loss + ridge * weights @ weights / 2, gradient + ridge * weights, curvature + ridge * np.eye(size)

    weights = np.zeros(size)
    loss, gradient, curvature = with_ridge(weights)
    while gradient @ (step := np.linalg.solve(curvature, gradient)) > 1e-7:
        while (trial := with_ridge(weights - step))[0] > loss:
            step /= 2
        weights, (loss, gradient, curvature) = weights - step, trial
    return weights
