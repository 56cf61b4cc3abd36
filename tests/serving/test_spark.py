"""Real PySpark, with two executors' processes on this machine."""

import shutil
import sys

import pytest
from extras import skip_unless_required

import keras_entail
from keras_entail import InputError

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("spark")]

ROWS = [
    ("A man plays a guitar.", "A person makes music.", "mine"),
    (None, "A dog runs.", None),
    ("dog " * 600, "A dog runs.", "mine"),
    ("Two dogs sleep.", "The dogs are running.", "mine"),
]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    if not shutil.which("java"):
        skip_unless_required("there is no java")
    import pyspark
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("spark"))
        places = {"SPARK_HOME": pyspark.__path__[0], "PYSPARK_PYTHON": sys.executable}
        for name, value in {
            **places,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_SCALA_VERSION": "2.13",
        }.items():
            patch.setenv(name, value)
        settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config(map=settings)
            .getOrCreate()
        )
        yield session
        session.stop()


def test_each_job_adds_typed_columns_with_the_model_s_answers(session):
    from serving import spark

    model = keras_entail.load("snli-small")
    frame = session.createDataFrame(ROWS, "premise string, hypothesis string, label string")
    premises, hypotheses, _ = zip(*ROWS, strict=True)
    listed = frame.selectExpr("array('It rains.', premise) as document", "hypothesis as claim")
    labels = ["music", "animals"]
    jobs = [
        (spark.predict(frame, "snli-small"), model.predict(premises, hypotheses)),
        (spark.check(listed, model), model.check([["It rains.", p] for p in premises], hypotheses)),
        (spark.classify(frame, model, labels, text="premise"), model.classify(premises, labels)),
    ]
    for answered, expected in jobs:
        rows = answered.collect()
        assert [(row.label, row.valid) for row in rows] == [(a.label, a.valid) for a in expected]
        assert rows[0].probabilities == pytest.approx(expected[0].probabilities, abs=1e-5)
    assert jobs[0][0].columns == [
        "premise",
        "hypothesis",
        "input_label",
        "label",
        "probabilities",
        "valid",
    ]
    assert "evidence:array<struct<text:string,start:bigint" in jobs[1][0].schema.simpleString()
    with pytest.raises(InputError, match="'id' must hold strings"):
        spark.predict(session.range(2), model, "id", "id")
