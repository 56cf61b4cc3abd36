"""What must hold for the export of any kind of model."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_text
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from keras_entail.prediction.answers import answers_in
from serving import ops
from serving.verifying.verification import read_graph

MAX_TOKENS = 24
PAIRS = [
    ("A cheerful girl is jogging in a park.", "A child is moving."),
    ("Dog", "Zorb\u2019s caf\u00e9 (unknown) isn't here"),
    ("A man feeds dogs. " * 20, "Man"),
    ("( ( A dog ) ( is running ) )", "( An animal )"),
    ("", "A cat is there."),
    ("A cat is there.", "word " * 513),
]
PREMISES, HYPOTHESES = map(list, zip(*PAIRS, strict=True))
INPUTS = {"premise": PREMISES, "hypothesis": HYPOTHESES}
VALID = [True] * 4 + [False] * 2
FITTING = [True, True, False, True, False, False]

DEEP = b"( " * 511 + b"a " + b"a ) " * 511
AWKWARD = {
    **dict.fromkeys(
        [b"", b" \n", b"\0", b"a" * 10**7, b"a " * 16000, b"( a " + DEEP + b")"], False
    ),
    **dict.fromkeys([b"\xff\xfe a\xc3", b"( ( a b )", b") (", b"( )", b"( a b c )", b"The."], True),
    **dict.fromkeys([b"a" * 32000, b"dog " * 512], True),
}


def valid_for(model):
    """The third pair is longer than the tiny transformers can read."""
    return [own and not (row == 2 and model.preprocessor.subwords) for row, own in enumerate(VALID)]


def numbers(answers):
    return np.array([list(getattr(a, "probabilities", vars(a)).values()) for a in answers], float)


def check_export(model, version, session):
    check_answers(model, session)
    check_awkward_rows(model, session)
    check_core(model, version, session)
    check_files(model, version)
    check_under_the_oldest_release(version)


def check_under_the_oldest_release(version):
    if python := os.environ.get("KERAS_ENTAIL_OLD_PYTHON"):
        command = [python, "-m", "serving.check", version]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert "with the recorded answers" in result.stdout


def check_answers(model, session):
    served, expected = answers_in(session.run(INPUTS)), model.predict(PREMISES, HYPOTHESES)
    np.testing.assert_allclose(numbers(served), numbers(expected), atol=1e-5)
    assert [answer.valid for answer in served] == valid_for(model)
    for name in ("serving_default", "prepare", "accelerated"):
        assert all(len(a) == 0 for a in session.run({k: [] for k in INPUTS}, name).values())


def check_awkward_rows(model, session):
    usual, rows = session.run(INPUTS), len(PAIRS)
    awkward = {**AWKWARD, DEEP: "premise_transitions" in session.signatures["core"].inputs}
    if model.preprocessor.subwords:  # these have over 512 pieces
        awkward |= dict.fromkeys([b"a" * 32000, b"dog " * 512], False)
    odd, plain = list(awkward), ["A dog."] * len(awkward)
    inputs = {"premise": PREMISES + odd + plain, "hypothesis": HYPOTHESES + plain + odd}
    outputs = session.run(inputs)
    assert outputs["valid"][rows:].tolist() == [*awkward.values()] * 2
    assert np.isfinite(numbers(answers_in(outputs))).all()
    np.testing.assert_allclose(
        numbers(answers_in(outputs))[:rows], numbers(answers_in(usual)), atol=1e-5
    )
    assert np.isfinite(numbers(answers_in(session.run(inputs, "accelerated")))).all()
    if "embed" in session.signatures:
        embedded = session.run({"text": odd}, "embed")
        assert embedded["valid"].tolist() == [*awkward.values()]
        assert np.isfinite(embedded["embedding"]).all()
    assert not session.run({name: [""] for name in INPUTS})["valid"].any()


def check_core(model, version, session):
    fitting = FITTING
    if pieces := model.preprocessor.subwords:
        longest = np.max(
            [pieces(tf.constant(side)).row_lengths() for side in INPUTS.values()], axis=0
        )
        fitting = ((longest <= MAX_TOKENS) & VALID).tolist()
        assert any(fitting)
    expected, prepared = session.run(INPUTS), session.run(INPUTS, "prepare")
    assert prepared["premise_ids"].shape == (len(PAIRS), MAX_TOKENS)
    for outputs in (session.run(prepared, "core"), session.run(INPUTS, "accelerated")):
        assert outputs["valid"].tolist() == fitting
        for name in (name for name, array in expected.items() if array.dtype == np.float32):
            np.testing.assert_allclose(outputs[name][fitting], expected[name][fitting], atol=1e-4)
            assert not outputs[name][np.logical_not(fitting)].any()
    rng = np.random.default_rng(0)
    for low, high in ((-1, 2), (-(10**6), 10**6)):
        noise = {
            name: rng.integers(low, high, a.shape) if a.dtype == np.int32 else np.ones_like(a)
            for name, a in prepared.items()
        }
        outputs = session.run(noise, "core")
        assert not outputs["valid"].any()
        assert all(np.isfinite(array).all() for array in outputs.values())

    (meta,) = SavedModel.FromString((version / "saved_model.pb").read_bytes()).meta_graphs
    functions = {function.signature.name: function for function in meta.graph_def.library.function}
    ((name, alias),) = meta.meta_info_def.function_aliases.items()
    assert alias == "core"
    signature = functions[name].signature
    assert tf.string not in {arg.type for arg in (*signature.input_arg, *signature.output_arg)}
    for function in (called := [name]):
        for node in functions[function].node_def:
            assert not node.op.startswith(("Ragged", "Lookup", "String", "Assert"))
            assert all(value.type != tf.string for value in node.attr.values())
            called += [value.func.name for value in node.attr.values() if value.func.name]
    for tensor in session.signatures["core"].inputs.values():
        assert all(dim.size > 0 for dim in tensor.tensor_shape.dim[1:])


def check_files(model, version):
    manifest = json.loads((version / "assets.extra" / "manifest.json").read_text())
    assert manifest["labels"] == list(model.labels)
    assert (manifest["oldest_server"], manifest["max_tokens"]) == ("2.19", MAX_TOKENS)
    assert "UnicodeTranscode" in manifest["ops"]
    assert not [op for op in manifest["ops"] if "Random" in op]
    assert not [n for n in ops.nodes_of(read_graph(version)) if "_XlaMustCompile" in n.attr]
    stored = tf.train.list_variables(str(version / "variables" / "variables"))
    sizes = sorted(tuple(shape) for name, shape in stored if name.endswith("VARIABLE_VALUE"))
    assert sizes == sorted(tuple(weight.shape) for weight in model.model.weights)


def check_without_python(model, version, native):
    output = "probabilities" if model.labels else "p_premise"
    folder = Path(tensorflow_text.__file__).parent / "python" / "ops"
    text_ops = [folder / f"_{name}.so" for name in ("normalize_ops", "sentencepiece_tokenizer")]
    result = subprocess.run(
        [native, version, "serving_default", output, *text_ops],
        input="".join(f"{premise}\t{hypothesis}\n" for premise, hypothesis in PAIRS),
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    found = np.array(result.stdout.split(), float).reshape(len(PAIRS), -1)
    expected = numbers(model.predict(PREMISES, HYPOTHESES))[:, : found.shape[1]]
    np.testing.assert_allclose(found, expected, atol=1e-5)
