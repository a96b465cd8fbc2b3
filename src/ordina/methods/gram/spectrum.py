"""The rest of a matrix's spectrum: every eigenvalue, or an estimate of the negative ones' sum."""

from collections.abc import Callable

import numpy as np

from ordina.linalg.solve.eigen import Eigenpairs
from ordina.linalg.storage import Array
from ordina.linalg.threads import serial_blas

_WORTH_TRIDIAGONAL = 70
_LAPACK_BLOCK = 16
_PROBES = 16
_STEPS = 14
_CONVERGED = 0.015
_FLOAT32_NOISE = 1e-6


def whole_spectrum(matrix: Array, k: int) -> tuple[Eigenpairs, Array]:
    """The top `k` pairs, and every eigenvalue, descending."""
    if len(matrix) > max(_WORTH_TRIDIAGONAL, 6 * k):
        values, vectors = _by_tridiagonal(matrix, k)
    else:
        values, vectors = np.linalg.eigh(matrix)
    values, vectors = values[::-1], vectors[:, ::-1][:, :k]
    return Eigenpairs.direct(values, vectors, "every eigenvalue is wanted, or costs little"), values


def _by_tridiagonal(matrix: Array, k: int) -> tuple[Array, Array]:
    """All values and the last `k` vectors. LAPACK's drivers would reduce the matrix for each."""
    from scipy.linalg import lapack

    n = len(matrix)
    reflectors, *bands, scales, _ = lapack.dsytrd(matrix.T, lower=True, lwork=_LAPACK_BLOCK * n)
    values, unfound_values = lapack.dsterf(*bands)
    as_one_block = np.ones(n), np.full(n, n)
    vectors, unfound_vectors = lapack.dstein(*bands, values[-k:], *as_one_block)
    if unfound_values or unfound_vectors:
        return np.linalg.eigh(matrix)
    vectors[1:] = lapack.dormqr("L", "N", reflectors[1:, :-1], scales, vectors[1:], n * k)[0]
    return values, vectors


def estimate_negative_sum(size: int, times32: Callable[[Array], Array], seed: int) -> float:
    """The size of that sum, by block Lanczos quadrature on random probes."""
    basis = np.empty((_STEPS * _PROBES, size), np.float32)
    projected = np.zeros((len(basis), len(basis)))
    block = np.random.default_rng(seed).standard_normal((_PROBES, size), np.float32)
    with serial_blas():
        for start in range(0, len(basis), _PROBES):
            new = slice(start, start + _PROBES)
            basis[new] = _orthonormal(block)
            known = basis[: new.stop]
            for _ in range(2):  # past the rank the block is rounding, which one sweep only shrinks
                basis[new] = _orthonormal(basis[new] - basis[new] @ known[:start].T @ known[:start])
            block = times32(basis[new].T).T
            projected[new, : new.stop] = amounts = block @ known.T
            block = block - amounts @ known
        values, vectors = np.linalg.eigh(projected)
    # Each Ritz value stands for a number of eigenvalues, which the probes tell only roughly. Where
    # one has converged it stands for itself, and those are the large ones that would add the noise.
    counts = (vectors[:_PROBES] ** 2).sum(axis=0) * size / _PROBES
    overlaps = block.astype(float) @ block.T
    residuals = np.sqrt(np.abs((vectors[new] * (overlaps @ vectors[new])).sum(axis=0)))
    counts[(residuals < _CONVERGED * np.abs(values)) & (counts < 3)] = 1
    negative = values < -_FLOAT32_NOISE * np.abs(values).max()
    return float(-values[negative] @ counts[negative])


def _orthonormal(rows: Array) -> Array:
    """Rows that span the same space. Those that would be only rounding come out near zero."""
    wide = rows.astype(float)
    squares, axes = np.linalg.eigh(wide @ wide.T)
    floor = 1e-14 * squares[-1] + np.finfo(float).tiny
    return (axes / np.sqrt(np.maximum(squares, floor))).T @ wide
