"""Natural logic on English: its proofs, and what it does for a classifier."""

from keras_entail.networks.onednn import use_onednn

use_onednn()  # for int8, before these modules import TensorFlow
