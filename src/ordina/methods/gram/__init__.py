"""From a symmetric matrix of inner products to principal axes: the core of PCoA and kernel PCA."""

from ordina.methods.gram.axes import Axes, GramMap, choose_landmarks, exact_axes, landmark_axes
from ordina.methods.gram.matrix import (
    USE_LANDMARKS,
    WORTH_COMPILING,
    Gram,
    gram_of_distances,
    inner_products,
)

__all__ = [
    "USE_LANDMARKS",
    "WORTH_COMPILING",
    "Axes",
    "Gram",
    "GramMap",
    "choose_landmarks",
    "exact_axes",
    "gram_of_distances",
    "inner_products",
    "landmark_axes",
]
