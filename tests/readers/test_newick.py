"""Newick trees."""

import pytest

import ordina
from ordina import InputError


def test_newick(write):
    tree = ordina.read_tree(write("[&R] ((a_1:1, 'b,''c':2e-1[&x=1])95:0.5,\n d)root;\n"))
    assert tree.names.tolist() == ["a_1", "b,'c", "95", "d", "root"]
    assert tree.parents.tolist() == [2, 2, 4, 4, -1]
    assert tree.lengths.tolist() == [1, 0.2, 0.5, 0, 0]
    deep = ordina.read_tree(write("(" * 5000 + "a" + ",b)" * 5000 + ";"))
    assert deep.is_tip.sum() == 5001


@pytest.mark.parametrize(
    "text", ["((a,b),c", "(a,b));", "(a:x,b);", "(a,b)(c,d);", "a;", "(a:inf,b);"]
)
def test_bad_newick(text, write):
    with pytest.raises(InputError):
        ordina.read_tree(write(text))
