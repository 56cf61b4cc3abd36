"""Natural logic on English: fitting its trust on dev data, and scoring it."""

from keras_entail.networks.onednn import use_onednn

use_onednn()  # for --precision int8, before these modules import TensorFlow
