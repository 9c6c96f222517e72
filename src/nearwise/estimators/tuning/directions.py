"""What labels say about a space: which directions to stretch, and which to shrink.

Each public function takes rows of about unit spread with their class codes.
"""

import numpy as np

from nearwise.data.scaling import column_sums

_LEAST_SHRINKAGE = 1e-4
_LARGEST_CLASSES = 32
_TINY = 1e-12


def feature_strengths(rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The fourth root of each column's F statistic, as a share of the largest."""
    priors, means, residuals = _by_class(rows, codes)
    within = np.einsum("ij,ij->j", residuals, residuals) / len(rows)
    # The constant keeps a column that is the same throughout each class from silencing the rest.
    return _relative(priors @ means**2 / (within + 1e-3)) ** 0.25


def whitening(rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The matrix that makes the classes round while turning the axes as little as it can."""
    variances, axes = np.linalg.eigh(shrunk_covariance(_by_class(rows, codes)[2]))
    return np.asarray(axes / np.sqrt(variances) @ axes.T)


def mean_directions(rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Fisher's discriminants: the whitened directions in which the class means differ."""
    priors, means, _, white = _whitened(rows, codes)
    _, sizes, axes = np.linalg.svd(np.sqrt(priors)[:, None] * means, full_matrices=False)
    kept = max(1, len(priors) - 1)
    return np.asarray(white @ axes[:kept].T * _relative(sizes[:kept] ** 2) ** 0.125)


def shape_directions(rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The whitened directions in which the classes differ in mean or in spread.

    It adds the scatter of the class means to that of the class covariances.
    """
    priors, means, residuals, white = _whitened(rows, codes)
    residuals, width = residuals @ white, len(white)
    pooled = residuals.T @ residuals / len(rows)
    differences = 2 * (means.T * priors) @ means
    present = np.unique(codes)
    for code in np.argsort(-priors, kind="stable")[:_LARGEST_CLASSES]:
        own = residuals[codes == present[code]]
        excess = own.T @ own / len(own) - pooled
        # A class with few rows for its width differs from the rest mostly by chance.
        differences += priors[code] * len(own) / (len(own) + width) * excess @ excess
    sizes, axes = (part[..., ::-1] for part in np.linalg.eigh(differences))
    if width > 2 * len(priors):
        sizes = sizes - np.median(sizes)
    kept = max(1, np.count_nonzero(sizes > _TINY))
    return np.asarray(white @ axes[:, :kept] * _relative(sizes[:kept]) ** 0.35)


def shrunk_covariance(centred: np.ndarray) -> np.ndarray:
    """The estimate of Ledoit and Wolf (2004), kept invertible.

    scikit-learn's spends ten times as long on a small table, and a fit needs dozens.
    """
    count, width = centred.shape
    sample = centred.T @ centred / count
    sphere = max(np.trace(sample) / width, _TINY) * np.eye(width)
    noise = (np.mean(np.einsum("ij,ij->i", centred, centred) ** 2) - np.sum(sample**2)) / count
    gap = np.sum((sample - sphere) ** 2)
    shrinkage = 1.0 if noise >= gap else max(noise / gap, _LEAST_SHRINKAGE)
    return np.asarray((1 - shrinkage) * sample + shrinkage * sphere)


def leading_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """Columns that span about the same space as the first `count` principal axes."""
    sketch = np.random.default_rng(0).standard_normal((len(centred), min(count, len(centred))))
    axes = np.linalg.qr(centred.T @ sketch)[0]
    scores = centred @ (axes := np.linalg.qr(centred.T @ (centred @ axes))[0])
    return np.asarray(axes @ np.linalg.eigh(scores.T @ scores)[1][:, ::-1])


def _by_class(rows: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes' shares of the rows, their centred means, and each row less its class's mean."""
    _, place, counts = np.unique(codes, return_inverse=True, return_counts=True)
    ordered = rows[np.argsort(place, kind="stable")]
    classes = np.split(ordered, np.cumsum(counts)[:-1])
    means = np.array([column_sums(own) for own in classes]) / counts[:, None]
    priors = counts / len(rows)
    return priors, means - priors @ means, rows - means[place]


def _whitened(
    rows: np.ndarray, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """As `_by_class`, with the means whitened, and the matrix that whitens."""
    priors, means, residuals = _by_class(rows, codes)
    white = np.linalg.inv(np.linalg.cholesky(shrunk_covariance(residuals))).T
    return priors, means @ white, residuals, white


def _relative(sizes: np.ndarray) -> np.ndarray:
    """Shares of the largest size. None is zero, and all are 1 if no size stands out from zero."""
    sizes = np.maximum(sizes, _TINY)
    return np.asarray(sizes / sizes.max())
