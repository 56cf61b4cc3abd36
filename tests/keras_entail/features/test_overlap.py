from keras_entail.features.overlap import OverlapFeature

# Covered share, all, all but one, none; new number, same number; swapped, twice; passive, swapped.
ROWS = {
    ("Zorb met Quux in 1990.", "Zorb met Quux in 1990."): [1, 1, 0, 0, 0, 1, 0, 0, 0, 0],
    ("Zorb met Quux in 1990.", "Zorb met Quux in 1991."): [0.75, 0, 1, 0, 1, 0, 0, 0, 0, 0],
    ("Zorb met Quux in 1990.", "Quux met Zorb."): [1, 1, 0, 0, 0, 0, 1, 1, 0, 0],
    ("Zorb helped Quux.", "Quux was helped by Zorb."): [1, 1, 0, 0, 0, 0, 1, 1, 1, 1],
    ("Quux helped.", "Zorb sang."): [0, 0, 0, 1, 0, 0, 0, 0, 0, 0],
}


def test_it_counts_each_row_by_itself():
    found = OverlapFeature()(*map(list, zip(*ROWS, strict=True)))["overlap"]
    assert found.numpy().tolist() == list(ROWS.values())
