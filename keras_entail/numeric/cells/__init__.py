"""The built-in cells of the tree layers."""

from keras_entail.numeric.cells.child_sum_gru import ChildSumGRUCell
from keras_entail.numeric.cells.child_sum_lstm import ChildSumLSTMCell
from keras_entail.numeric.cells.gated import GatedCell
from keras_entail.numeric.cells.lstm import TreeLSTMCell
from keras_entail.numeric.cells.rnn import TreeRNNCell
from keras_entail.numeric.cells.rntn import TreeRNTNCell
from keras_entail.numeric.cells.sum import SumCell
from keras_entail.numeric.cells.worlds import WorldsCell

CELLS = {
    "sum": SumCell,
    "rnn": TreeRNNCell,
    "rntn": TreeRNTNCell,
    "lstm": TreeLSTMCell,
    "gated": GatedCell,
    "worlds": WorldsCell,
}
HEAD_CELLS = {"sum": SumCell, "lstm": ChildSumLSTMCell, "gru": ChildSumGRUCell}
