"""The built-in cells of `TreeComposition`."""

from keras_entail.layers.cells.gated import GatedCell
from keras_entail.layers.cells.lstm import TreeLSTMCell
from keras_entail.layers.cells.rnn import TreeRNNCell
from keras_entail.layers.cells.rntn import TreeRNTNCell
from keras_entail.layers.cells.sum import SumCell
from keras_entail.layers.cells.worlds import WorldsCell

CELLS = {
    "sum": SumCell,
    "rnn": TreeRNNCell,
    "rntn": TreeRNTNCell,
    "lstm": TreeLSTMCell,
    "gated": GatedCell,
    "worlds": WorldsCell,
}
