"""What the standardised Euclidean and Mahalanobis distances learn from training rows."""

from typing import Any

import numpy as np

from nearwise.arrays import Floats


def _standardised(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Centred rows over each column's deviation, the centres, and the deviations (1 if none)."""
    if len(rows) < 2:
        raise ValueError(f"This distance needs 2 or more training rows; n_samples = {len(rows)}.")
    present = ~np.isnan(rows)
    count = present.sum(axis=0)
    origin = np.nan_to_num(np.fmin.reduce(rows))  # A constant column then is exactly zero.
    shifted = np.where(present, rows - origin, 0)
    top = shifted.max(axis=0)
    top[top == 0] = 1
    mean = shifted.sum(axis=0) / np.maximum(count, 1)
    centred = np.where(present, shifted - mean, 0)
    deviation = top * np.sqrt(((centred / top) ** 2).sum(axis=0) / np.maximum(count - 1, 1))
    deviation[deviation == 0] = 1
    return centred / deviation, origin + mean, deviation


def inverse_variances(rows: Floats) -> Floats:
    return from_variances(_standardised(rows)[2] ** 2)


def from_variances(variances: Any) -> Floats:
    variances = np.asarray(variances, np.float64)
    if variances.ndim != 1 or not ((variances >= 1e-300) & (variances < np.inf)).all():
        raise ValueError("seuclidean needs one finite variance per feature, each 1e-300 or more.")
    return 1 / variances


def _matrix_power(matrix: Floats, power: float) -> Floats:
    """Of a symmetric matrix. Directions in which it is zero, up to rounding, stay zero."""
    values, vectors = np.linalg.eigh(matrix)
    if values[0] < -1e-8 * abs(values[-1]):
        raise ValueError("VI, the inverse covariance matrix, must be positive semi-definite.")
    kept = values > 1e-14 * len(values) * values[-1]
    result: Floats = (vectors[:, kept] * values[kept] ** power) @ vectors[:, kept].T
    return result


def whitening(rows: Floats) -> Floats:
    """The centre, above the matrix that whitens rows and keeps each column nearest its feature."""
    scores, centre, deviation = _standardised(rows)
    constant = np.diag(~scores.any(axis=0))

    def covariance(centred: Floats) -> Floats:
        result: Floats = centred.T @ centred / (len(rows) - 1) + constant
        return result

    matrix = _matrix_power(covariance(scores), -0.5)
    # With nearly dependent columns, a covariance loses twice the digits that the rows do. One
    # Newton step, on the rows as whitened so far, wins them back.
    matrix = 1.5 * matrix - matrix @ covariance(scores @ matrix) / 2
    return np.vstack([centre, matrix / deviation[:, None]])


def from_inverse_covariance(inverse: Any) -> Floats:
    inverse = np.asarray(inverse, np.float64)
    if inverse.ndim != 2 or len(inverse) != inverse.shape[1] or not np.isfinite(inverse).all():
        raise ValueError(f"VI must be a finite square matrix, but its shape is {inverse.shape}.")
    scale = np.sqrt(np.abs(inverse.diagonal()))
    scale[scale == 0] = 1
    root = _matrix_power((inverse + inverse.T) / 2 / np.outer(scale, scale), 0.5)
    return np.vstack([np.zeros(len(root)), root * scale[:, None]])
