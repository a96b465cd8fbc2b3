"""Kernels work under threads, after a fork, and where no cache can be written."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from scipy.sparse import random_array
from threadpoolctl import threadpool_info

import ordina
from ordina.linalg.jit import kernel
from ordina.linalg.threads import parallel_map
from ordina.progress import listening
from support import assert_close


def eigenvalues(seed):
    table = random_array((3000, 1200), density=0.04, rng=seed)
    return ordina.pca(table, 3).eigenvalues.to_numpy()


def blas_threads():
    return [library["num_threads"] for library in threadpool_info()]


def test_calls_from_many_threads_agree_and_leave_blas_as_it_was():
    expected, before = eigenvalues(0), blas_threads()
    with ThreadPoolExecutor(4) as pool:
        for values in pool.map(eigenvalues, [0] * 6):
            assert_close(values, expected, 1e-9)
    assert blas_threads() == before


@pytest.mark.skipif(sys.platform != "linux", reason="fork is only safe on Linux")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_can_solve():
    expected = eigenvalues(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_close(pool.apply_async(eigenvalues, [1]).get(120), expected, 1e-9)


def test_a_kernel_runs_with_nowhere_to_cache_it():
    # A function typed at the prompt has no folder, just as a read-only install has no writable one.
    code = "from ordina.linalg.jit import kernel; print(kernel(lambda x: x + 1)(2))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "3"


def test_compiling_is_announced_once_for_a_kernel_and_its_helpers():
    labels = []

    def listener(label, total):
        labels.append(label)
        return nullcontext()

    helper = kernel(eval("lambda x: x + 1"))  # with no file, so that nothing is cached
    outer = kernel(eval("lambda x: 2 * helper(x)", {"helper": helper}))
    with listening(listener):
        assert (outer(1), outer(2)) == (4, 6)
    assert labels == ["Compiling, on first use only"]


def test_an_error_on_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda number: 1 / (number - 57), range(100))
