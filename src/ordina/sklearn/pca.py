"""scikit-learn's PCA, fitted by ordina's solvers."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import decomposition
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted

from ordina.errors import InputError
from ordina.linalg.memory import require_memory
from ordina.linalg.operator import Operator, as_operator
from ordina.linalg.solve import axis_signs, svd
from ordina.linalg.storage import Array
from ordina.sklearn.conventions import padded, seed_from, validated


class PCA(decomposition.PCA):
    """Takes the place of `sklearn.decomposition.PCA`, with the same arguments and attributes.

    The axes are always exact, and X is never changed. So `copy`, `svd_solver`, `iterated_power`,
    `n_oversamples` and `power_iteration_normalizer` have no effect, and `tol` can only tighten.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self._decompose(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self._finished(self._decompose(X), self.components_.dtype)

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validated(self, X, fitting=False, ensure_all_finite=False)
        dtype = np.result_type(X.dtype, self.components_.dtype)
        samples, axes = as_operator(X), self.components_.T
        with np.errstate(invalid="ignore"):
            if self._is_near_origin:
                scores = samples.times(axes.astype(dtype, copy=False))
                scores -= (self._mean @ axes).astype(scores.dtype)
            else:
                scores = samples.minus(columns=self._mean).times(axes.astype(float))
        if not np.isfinite(scores).all():
            assert_all_finite(X, input_name="X", estimator_name="PCA")
        return self._finished(scores, dtype)

    def _decompose(self, X: Any) -> Array:
        self._validate_params()
        X = validated(self, X, fitting=True, ensure_all_finite=False)
        n_samples, most = X.shape[0], min(X.shape)
        count = int(self.n_components) if isinstance(self.n_components, Integral) else most
        if count > most:
            raise InputError(
                f"n_components={count} must be between 0 and min(n_samples, n_features)={most}."
            )
        centred, moments = as_operator(X).centred(count)
        if not moments.finite:
            assert_all_finite(X, input_name="X", estimator_name="PCA")
            raise InputError("X has values so large that their squares overflow. Rescale it.")
        total = float(np.square(moments.sd).sum())
        if not isinstance(self.n_components, Integral | None):
            count = self._choose_count(centred, total)

        seed = seed_from(self.random_state)
        found = svd(centred, max(count, 1), tol=self.tol or None, seed=seed)
        singular_values = padded(found.singular_values[:count], count)
        variances = singular_values**2 / (n_samples - 1)
        self._mean = moments.mean  # in float64, which float32 data with an offset needs
        # Centring after the product saves a pass, and is safe while it cancels only a few digits.
        self._is_near_origin = np.square(moments.mean).sum() <= 500**2 * variances[-1:].sum()
        self.mean_ = moments.mean.astype(X.dtype)
        self.components_ = _completed(found.vectors[:, :count], count).T.astype(X.dtype, copy=False)
        self.singular_values_ = singular_values.astype(X.dtype)
        self.explained_variance_ = variances.astype(X.dtype)
        self.explained_variance_ratio_ = (variances / (total or 1)).astype(X.dtype)
        unexplained = max(total - float(variances.sum()), 0.0)
        self.noise_variance_ = unexplained / (most - count) if count < most else 0.0
        self.n_components_, self.n_samples_ = count, n_samples
        return padded(found.scores[:, :count], count)

    def _choose_count(self, centred: Operator, total: float) -> int:
        """The number of axes that a share of the variance, or "mle", stands for."""
        n_samples, n_features = centred.shape
        if self.n_components == "mle" and n_samples < n_features:
            raise InputError("n_components='mle' is only supported if n_samples >= n_features.")
        upright = centred if centred.is_upright else centred.T
        job = f"n_components={self.n_components!r}"
        require_memory(24 * upright.shape[1] ** 2, job, "Give a number of components instead.")
        variances = np.maximum(np.linalg.eigvalsh(upright.gram())[::-1], 0) / (n_samples - 1)
        if self.n_components == "mle":
            return int(decomposition._pca._infer_dimension(variances, n_samples))
        return 1 + int((variances.cumsum()[:-1] <= self.n_components * total).sum())

    def _finished(self, scores: Array, dtype: Any) -> Array:
        if self.whiten:
            scores /= np.sqrt(np.where(self.explained_variance_, self.explained_variance_, np.inf))
        return scores.astype(dtype, copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.array_api_support = True, False
        return tags


def _completed(vectors: Array, count: int) -> Array:
    """`count` orthonormal columns: past the rank, any that are orthogonal to the real ones."""
    if vectors.shape[1] == count:
        return vectors
    extra = np.random.default_rng(0).standard_normal((len(vectors), count - vectors.shape[1]))
    for _ in range(2):
        extra = np.linalg.qr(extra - vectors @ (vectors.T @ extra))[0]
    return np.hstack([vectors, extra * axis_signs(extra)])
