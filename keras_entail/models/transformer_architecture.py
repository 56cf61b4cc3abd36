"""The shape of a transformer, which its checkpoint decides. Nothing here imports TensorFlow."""

import dataclasses
from typing import Any


@dataclasses.dataclass(frozen=True)
class Architecture:
    """What the `transformer` model's builder needs to know. The defaults are BERT's.

    Attributes:
        layers: The encoder's layers.
        units: The width of a token's state.
        heads: The attention's heads.
        inner_units: The width inside a feed-forward block.
        activation: The activation there, by its name in `transformers`.
        head_activation: That of the classifier's hidden layer, by its name in Keras.
        epsilon: Of the layer norms.
        positions: The longest sequence.
        segments: Whether an embedding tells the hypothesis from the premise.
        start: The id that comes first.
        separator: The id that follows each sentence.
        separators: How often it stands between the two.
        absolute: Whether each position has an embedding.
        span: With DeBERTa's relative attention, half the number of relative embeddings.
        max_distance: The distance at which their logarithmic buckets end; 0 for no buckets.
        to_position: Whether a token's query attends to the relative position of each key.
        from_position: Whether each key is scored against the query of its relative position.
        shared_projections: Whether positions use the tokens' query and key weights.
        relative_norm: Whether the relative embeddings go through a layer norm.
        convolution: The width of DeBERTa-v2's convolution beside the first layer, if any.
        convolution_activation: The activation after it.
        decoder_layers: BART's further layers, whose last token is judged in place of the first.
        decoder_heads: Their heads.
        decoder_inner_units: Their inner width.
        decoder_start: The id that comes first in the decoder.
        longest: The tokenizer's own limit on a sequence, if it is below `positions`.
        cuts_left: Whether a sentence that is cut loses its start.
    """

    layers: int
    units: int
    heads: int
    inner_units: int
    activation: str
    head_activation: str
    epsilon: float
    positions: int
    segments: bool
    start: int
    separator: int
    separators: int
    absolute: bool = True
    span: int = 0
    max_distance: int = 0
    to_position: bool = False
    from_position: bool = False
    shared_projections: bool = False
    relative_norm: bool = False
    convolution: int = 0
    convolution_activation: str = "tanh"
    decoder_layers: int = 0
    decoder_heads: int = 0
    decoder_inner_units: int = 0
    decoder_start: int = 0
    longest: int = 0
    cuts_left: bool = False

    @property
    def room(self) -> int:
        """How many ids the two sentences of a pair may have together."""
        return (self.longest or self.positions) - self.separators - 2

    @property
    def last_norm(self) -> str:
        """The name of the layer whose output, `[batch, 1, units]`, the classifier reads."""
        if self.convolution and self.layers == 1:
            return "convolved"
        return f"layer_{self.layers + self.decoder_layers - 1}_output"

    def record(self) -> dict[str, Any]:
        """Returns what `config.json` says of it: the fields that are not at their default."""
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {field.name: value for field, value in values if value != field.default}
