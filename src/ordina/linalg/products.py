"""Dense matrix products, shared out over ordina's threads."""

from functools import reduce
from itertools import combinations_with_replacement

import numpy as np

from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, even_chunks, parallel_map, shares

TILE = 640
_ONE_BY_ONE = 3
_WORTH_A_THREAD = 4_000_000  # multiplications


def block_times(block: Array, vectors: Array, out: Array | None = None) -> Array:
    """`block @ vectors` on this thread. BLAS repacks the block unless it gets a single vector."""
    if vectors.shape[1] > _ONE_BY_ONE:
        return np.matmul(block, vectors, out=out)
    product = np.matmul(block, np.ascontiguousarray(vectors.T)[:, :, None])[:, :, 0].T
    return product if out is None else np.positive(product, out=out)


def multiply(left: Array, right: Array) -> Array:
    """`left @ right`, cut along the rows of `left` or, where that is longer, the inner side."""
    (n, inner), width = left.shape, right.shape[1]
    work = n * inner * max(width, 8)
    if work < 2 * _WORTH_A_THREAD:
        return block_times(left, right)
    spans = shares(max(n, inner), _WORTH_A_THREAD * max(n, inner) // work)
    if inner > n:
        return reduce(np.add, parallel_map(lambda s: block_times(left[:, s], right[s]), spans))
    product = np.empty((n, width), np.result_type(left, right))
    parallel_map(lambda span: block_times(left[span], right, product[span]), spans)
    return product


def add_upper_products(gram: Array, block: Array) -> None:
    """Add `block.T @ block` to the tiles of `gram` on and above the diagonal."""
    size = len(gram)
    if size <= TILE:
        gram += block.T @ block
        return

    def add(tile: tuple[slice, slice]) -> None:
        gram[tile] += block[:, tile[0]].T @ block[:, tile[1]]

    tiles = combinations_with_replacement(even_chunks(size, TILE), 2)
    parallel_map(add, sorted(tiles, key=lambda tile: tile[0] == tile[1]))


def mirror_upper(gram: Array, scale: Array | None = None) -> Array:
    """Scale the upper triangle's rows and columns, and fill the lower one from it, in place."""

    def fill(span: slice) -> None:
        if scale is not None:
            gram[span, span.start :] *= scale[span, None] * scale[span.start :]
        corner = gram[span, span]
        np.copyto(corner, corner.T, where=np.tri(len(corner), dtype=bool))
        gram[span.stop :, span] = gram[span, span.stop :].T

    if len(gram) > TILE:
        parallel_map(fill, chunks(len(gram), 128))
    else:
        fill(slice(0, len(gram)))
    return gram


def stacked_triangle(*blocks: Array) -> Array:
    """The R of a QR factorisation of the blocks, one under the other."""
    return np.asarray(np.linalg.qr(np.vstack(blocks), mode="r"))


def rotated(matrix: Array, rotation: Array) -> Array:
    """`matrix @ rotation`; for a square rotation, in the memory of `matrix`."""
    if rotation.shape[0] != rotation.shape[1]:
        return multiply(matrix, rotation)

    def rotate(span: slice) -> None:
        matrix[span] = matrix[span] @ rotation

    parallel_map(rotate, chunks(len(matrix), max(256, 100_000 // len(rotation))))
    return matrix
