"""The outlier map: how far each sample lies along the axes and off them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordina.interpret.artefacts import DEPTH, technical_variables
from ordina.interpret.associations.variables import Variable, sheet_of
from ordina.interpret.outliers.cells import by_few_cells
from ordina.interpret.outliers.cloud import Cloud, cloud_of
from ordina.interpret.outliers.residuals import residual_limit
from ordina.interpret.outliers.strays import Strays, find_strays
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map, serial_blas, shares
from ordina.result import Result

_LIMIT_TAIL = 0.05
_BLOCK = 1024


@serial_blas()
def outliers(fit: Result, *, seed: int = 0) -> pd.DataFrame:
    """For each sample: `t2`, `residual`, and whether it is an `outlier`.

    `t2` is Hotelling's T² on the axes that the fit holds, and `residual` the squared distance from
    them. A fit that holds more than half as many axes as samples leaves neither any meaning, so
    there only the real axes are used. The calls do not rest on these two, which several outliers
    can mask, nor on k. `attrs` holds `n_axes`, `t2_limit` and `residual_limit`.
    """
    return outlier_map(fit, sheet_of(fit).variables, seed).frame


@dataclass(frozen=True, eq=False)
class OutlierMap:
    frame: pd.DataFrame
    strays: Strays
    cloud: Cloud


def outlier_map(fit: Result, variables: Sequence[Variable], seed: int) -> OutlierMap:
    from scipy.special import betaincinv

    cloud = cloud_of(fit, seed)
    depth = next((v.values for v in technical_variables(fit) if v.name == DEPTH), None)
    strays = find_strays(cloud, variables, depth)
    called = strays.outliers
    if len(called) and fit.require_data("outliers").prepared is not None:
        strays = replace(strays, outliers=called[~by_few_cells(fit, cloud, called)])
    n, k = fit.scores.shape
    if 2 * k > n:
        k = min(k, max(cloud.n_real, 2), max(n - 2, 1))
    residual = fit.details["sample_stress"] if fit.method == "mds" else cloud.beyond(k)
    frame = pd.DataFrame(
        {
            "t2": _hotelling(np.asarray(fit.scores)[:, :k]),
            "residual": np.asarray(residual),
            "outlier": np.isin(np.arange(n), strays.outliers),
        },
        index=fit.scores.index.rename("sample"),
    )
    share = betaincinv(k / 2, (n - k - 1) / 2, 1 - _LIMIT_TAIL / n) if n > k + 1 else 1
    frame.attrs = {
        "n_axes": k,
        "t2_limit": float(share * (n - 1) ** 2 / n),
        "residual_limit": residual_limit(np.asarray(residual), _LIMIT_TAIL / n),
    }
    return OutlierMap(frame, strays, cloud)


def _hotelling(scores: Array) -> Array:
    """The squared Mahalanobis distance from the mean. Not every method's axes are uncorrelated."""
    n = len(scores)
    parts = [scores[span] for span in shares(n, _BLOCK)]
    mean = sum(parallel_map(lambda part: np.ones(len(part)) @ part, parts)) / n
    products = sum(parallel_map(lambda part: part.T @ part, parts))
    covariance = (products - n * np.outer(mean, mean)) / (n - 1)
    units = np.sqrt(np.maximum(np.diag(covariance), np.finfo(float).tiny))
    precision = np.linalg.pinv(covariance / units / units[:, None], 1e-10, hermitian=True)
    precision = precision / units / units[:, None]

    def of_block(span: slice) -> Array:
        block = scores[span] - mean
        return np.einsum("ij,ij->i", block @ precision, block)

    return np.concatenate(parallel_map(of_block, chunks(n, _BLOCK)))
