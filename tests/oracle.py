"""Every distance in slow, plain NumPy. Nothing here comes from nearwise."""

import numpy as np
from scipy.stats import rankdata


def _over(top, bottom):
    return np.where(top == 0, 0.0, top / bottom)


def _larger(a, b):
    return np.maximum(abs(a), abs(b))


def _hassanat(a, b):
    """The paper's two branches, equations 2 and 3."""
    gap = abs(a - b)
    return np.where(np.minimum(a, b) >= 0, gap / (1 + np.maximum(a, b)), gap / (1 + gap))


TERMS = {
    "shasd": lambda a, b, c=1, alpha=1: abs(a - b) / (1 + c * _larger(a, b) ** alpha),
    "shasd_log": lambda a, b: abs(a - b) / (1 + np.log1p(_larger(a, b))),
    "shasd_r": lambda a, b: abs(a - b) / (1 + np.maximum(_larger(a, b), abs(a - b))),
    "shasd_sum": lambda a, b: abs(a - b) / (1 + (abs(a) + abs(b))),
    "hassanat": _hassanat,
    "lorentzian": lambda a, b: np.log1p(abs(a - b)),
    "canberra": lambda a, b: _over(abs(a - b), abs(a) + abs(b)),
    "wave_hedges": lambda a, b: _over(abs(a - b), _larger(a, b)),
    "chisquare": lambda a, b: abs(a - b) * _over(abs(a - b), abs(a) + abs(b)),
    "sqeuclidean": lambda a, b: (a - b) ** 2,
    "manhattan": lambda a, b: abs(a - b),
}
RATIOS = {
    "braycurtis": lambda a, b: (abs(a - b), abs(a + b)),
    "soergel": lambda a, b: (abs(a - b), _larger(a, b)),
    "jaccard": lambda a, b: (1.0 * ((a != 0) ^ (b != 0)), 1.0 * ((a != 0) | (b != 0))),
}


def _length(rows):
    top = abs(rows).max(axis=-1, keepdims=True)
    return top * np.sqrt((_over(rows, top) ** 2).sum(axis=-1, keepdims=True))


def _cosine(a, b):
    a, b = _over(a, _length(a)), _over(b, _length(b))
    both_zero = ~a.any(axis=-1) & ~b.any(axis=-1)
    return np.where(both_zero, 0.0, 1 - (a * b).sum(axis=-1))


def _centred(rows, w):
    mean = np.average(rows, axis=-1, weights=w, keepdims=True)
    return np.where(np.ptp(rows[..., w > 0], axis=-1, keepdims=True) == 0, 0.0, rows - mean)


@np.errstate(all="ignore")
def distances(queries, rows, spelling, weights=None, training=None):
    """Queries by rows. A NaN leaves its feature out, and sums are scaled up to match."""
    name, _, rest = spelling.partition(":")
    params = {key: float(v) for key, v in (pair.split("=") for pair in rest.split(",") if pair)}
    a, b = np.asarray(queries, float)[:, None], np.asarray(rows, float)[None]
    w = np.ones(a.shape[-1]) if weights is None else np.asarray(weights, float)
    training = np.asarray(rows if training is None else training, float)
    if name == "seuclidean":
        name, w = "euclidean", w / np.nanvar(training, axis=0, ddof=1)
    used = ~np.isnan(a - b) & (w > 0)
    present = (used * w).sum(axis=-1)

    def total(terms):
        return np.where(used, terms * w, 0).sum(axis=-1)

    def rescaled(terms):
        return total(terms) * (w.sum() / present)

    def norm(gaps, p):
        top = np.where(used, gaps, 0).max(axis=-1, keepdims=True)
        return top[..., 0] * (1 if p == np.inf else rescaled(_over(gaps, top) ** p) ** (1 / p))

    def augmented(x):
        return np.concatenate([x, _length(x), _over(x, _length(x))], axis=-1)

    def mahalanobis():  # By QR, since inverting the covariance would lose twice as many digits.
        root = np.linalg.qr(training - training.mean(axis=0), mode="r")
        return norm(abs((a - b) @ np.linalg.inv(root)), 2) * np.sqrt(len(training) - 1)

    others = {
        "euclidean": lambda: norm(abs(a - b), 2),
        "minkowski": lambda: norm(abs(a - b), params.get("p", 2)),
        "chebyshev": lambda: norm(abs(a - b), np.inf),
        "hellinger": lambda: norm(abs(np.sqrt(a) - np.sqrt(b)), 2) / np.sqrt(2),
        "clark": lambda: norm(TERMS["canberra"](a, b), 2),
        "hamming": lambda: total(a != b) / present,
        "cosine": lambda: _cosine(a * np.sqrt(w), b * np.sqrt(w)),
        "correlation": lambda: _cosine(_centred(a, w) * np.sqrt(w), _centred(b, w) * np.sqrt(w)),
        "spearman": lambda: _cosine(*(_centred(rankdata(x, axis=-1), w) for x in (a, b))),
        "shasd_nd": lambda: TERMS["shasd"](augmented(a), augmented(b), **params).sum(axis=-1),
        "mahalanobis": mahalanobis,
    }
    if name in TERMS:
        result = rescaled(TERMS[name](a, b, **params))
    elif name in RATIOS:
        result = _over(*map(total, RATIOS[name](a, b)))
    else:
        result = others[name]()
    return np.where(present == 0, np.inf, result)


def tolerance(spelling):
    """The oracle's 1 − cos, and its directions, are only good to an absolute error."""
    if spelling == "mahalanobis":  # Nearly dependent columns cost digits, whatever the method.
        return {"rtol": 1e-10, "atol": 1e-13}
    angular = spelling.startswith(("cosine", "correlation", "spearman", "shasd_nd"))
    return {"rtol": 1e-12, "atol": 1e-13 if angular else 1e-305}
