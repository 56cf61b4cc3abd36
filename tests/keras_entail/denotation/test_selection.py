import numpy as np
import pytest

from keras_entail.denotation.selection import DEV, TEST, TRAIN, Selection, evaluation_pairs, pools


@pytest.fixture(scope="module")
def every_pair(small_graph):
    """The paper's selection from a dense table: P(x | y) by (x, y)."""
    table = small_graph.matrix.toarray().astype(float)
    shared, counts = table @ table.T, table.sum(axis=1)
    chosen = (shared > 0) | (np.outer(counts, counts) >= table.shape[1])
    chosen &= np.outer(counts >= 10, counts >= 10) & ~np.eye(len(counts), dtype=bool)
    for y in np.flatnonzero((counts >= 2) & (counts < 10)):
        chosen[small_graph.above(y), y] = True
    return {(x, y): shared[x, y] / counts[y] for x, y in np.argwhere(chosen).tolist()}


def as_dict(pairs):
    return dict(
        zip(zip(pairs.x.tolist(), pairs.y.tolist(), strict=True), pairs.gold[:, 3], strict=True)
    )


@pytest.mark.parametrize("pool", [TRAIN, DEV, TEST])
def test_each_pair_is_in_the_later_pool_of_its_phrases(small_graph, every_pair, pool):
    pool_of = pools(small_graph.phrases)
    assert np.bincount(pool_of) / len(pool_of) == pytest.approx([0.9, 0.05, 0.05], abs=0.015)
    pairs = evaluation_pairs(small_graph, pool_of, pool, 10**6)
    expected = {xy: p for xy, p in every_pair.items() if pool_of[list(xy)].max() == pool}
    assert len(pairs) == len(expected)
    assert as_dict(pairs) == expected
    sample = evaluation_pairs(small_graph, pool_of, pool, 1000)
    assert len(sample) == 1000
    assert sample.gold[:, 3].mean() == pytest.approx(np.mean(list(expected.values())), abs=0.04)


@pytest.mark.parametrize("kind", ["block", "ancestry"])
def test_the_weights_undo_the_sampling(small_graph, every_pair, kind):
    allowed = pools(small_graph.phrases) == TRAIN
    selection, rng = Selection(small_graph, allowed), np.random.default_rng(0)
    draws = [getattr(selection, kind)(64, rng) for _ in range(150)]
    own = {
        (x, y): p
        for (x, y), p in every_pair.items()
        if allowed[x] and allowed[y] and (small_graph.counts[y] >= 10) == (kind == "block")
    }
    assert all(as_dict(draw.pairs).items() <= own.items() for draw in draws)
    p_x = np.concatenate([draw.pairs.gold[:, 0] for draw in draws])
    weighted = np.average(p_x, weights=np.concatenate([draw.weights for draw in draws]))
    expected = np.mean([small_graph.counts[x] for x, _ in own]) / len(small_graph.images)
    assert weighted == pytest.approx(expected, rel=0.03)
    assert p_x.mean() != pytest.approx(expected, rel=0.03)
