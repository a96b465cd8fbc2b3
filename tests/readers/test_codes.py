"""Groups and missing values that are coded as numbers, under names that say nothing."""

import numpy as np
import pandas as pd
import pytest

import ordina
from ordina import InputError

N = 24
IDS = pd.Index([f"s{i}" for i in range(N)], name="sample")
GROUPS = np.arange(N) % 3


def simulated(draw, *parameters):
    values = getattr(np.random.default_rng(0), draw)(*parameters, (N, 5))
    return pd.DataFrame(values, IDS, ["ash", "birch", "cedar", "elm", "fir"])


@pytest.mark.parametrize("place", [0, 5])
@pytest.mark.parametrize("side", ["rows", "columns"])
@pytest.mark.parametrize(("name", "groups"), [("Sorte", np.sort(GROUPS)), ("Outcome", GROUPS)])
def test_codes_beside_measurements_are_groups(place, side, name, groups, write):
    frame = simulated("normal", 5, 1)
    frame.insert(place, name, groups)
    path = write((frame if side == "rows" else frame.T).to_csv())
    table = ordina.read(path, pd.DataFrame({"diet": "lean"}, IDS))
    assert np.array_equal(table.values, simulated("normal", 5, 1))
    assert table.metadata[name].dtype == "category"
    assert table.metadata[name].tolist() == list(map(str, groups))
    assert any(f"{name}=data" in note for note in table.notes)
    assert np.array_equal(ordina.read(path, samples=side, types={name: "data"}).values, frame)


@pytest.mark.parametrize("side", ["rows", "columns"])
@pytest.mark.parametrize(
    ("draw", "cells"),
    [
        (("normal", 5, 1), GROUPS + 1),
        (("gamma", 1, 5), np.repeat([0, 1], [21, 3])),
        (("poisson", 1), np.repeat([1, 2, 3], [10, 8, 6])),
    ],
)
def test_a_rating_or_a_rare_species_stays_with_a_note(side, draw, cells, write):
    frame = simulated(*draw).assign(yew=cells)
    table = ordina.read(write((frame if side == "rows" else frame.T).to_csv()), samples=side)
    assert np.array_equal(table.values, frame)
    assert any("yew=category" in note for note in table.notes)


def test_numbered_blocks_of_rows_are_groups_among_counts(write):
    frame = simulated("poisson", 1).assign(Becken=np.sort(GROUPS) + 1)
    assert list(ordina.read(write(frame.to_csv())).metadata) == ["Becken"]


@pytest.mark.parametrize("draw", [("integers", 1, 6), ("binomial", 2, 0.4), ("binomial", 1, 0.5)])
def test_ratings_and_genotypes_stay_even_if_sorted(draw, write):
    frame = simulated(*draw).sort_values("ash")
    table = ordina.read(write(frame.to_csv()))
    assert np.array_equal(table.values, frame) and len(table.notes) == 1


def test_a_doubtful_column_stays_with_a_note_and_can_be_set_aside(write):
    path = write(simulated("poisson", 400).assign(Becken=GROUPS).to_csv())
    table = ordina.read(path)
    assert "Becken" in table.features and any("Becken=category" in note for note in table.notes)
    table = ordina.read(path, types={"Becken": "category", "fir": "number"})
    assert table.shape == (N, 4) and table.metadata["Becken"].dtype == "category"
    assert np.array_equal(table.metadata["fir"], simulated("poisson", 400)["fir"])


def test_the_type_data_overrules_a_name(write):
    path = write(simulated("poisson", 400).assign(year=2000 + GROUPS, site="north").to_csv())
    assert "year" in ordina.read(path, types={"year": "data"}).features
    with pytest.raises(InputError, match="no such column of numbers"):
        ordina.read(path, types={"site": "data"})


@pytest.mark.parametrize(("spread", "expected"), [(1, np.nan), (300, -999)])
def test_minus_999_is_missing_unless_other_values_come_near(spread, expected, write):
    frame = simulated("normal", 0, spread)
    frame.iloc[3, 2] = -999
    np.testing.assert_equal(ordina.read(write(frame.to_csv())).values[3, 2], expected)


def test_minus_999_is_missing_in_a_sheet(write):
    sheet = ordina.read_metadata(write("id,age\na,25\nb,-999\nc,31\n"))
    np.testing.assert_array_equal(sheet["age"], [25, np.nan, 31])


def test_the_type_data_keeps_a_true_minus_99(write):
    frame = simulated("gamma", 1, 50)
    frame.iloc[3, 2] = -99
    assert np.array_equal(ordina.read(write(frame.to_csv()), types={"cedar": "data"}).values, frame)
