import copy
import inspect
import re
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from google.protobuf import text_format
from server_double import serve
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import serving
from serving.ops import SERVERS
from serving.writing.configs import write_missing_configs

DEPLOY = Path(serving.__file__).with_name("deploy")
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
OBJECTS = list(yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text()))
PODS = [found["spec"]["template"] for found in OBJECTS if found["kind"] == "Deployment"]


def test_the_compose_file_meets_its_schema(write):
    def status(path):
        command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "compose-spec"]
        return subprocess.run([*command, path], capture_output=True).returncode

    assert status(DEPLOY / "compose.yaml") == 0
    misspelt = (DEPLOY / "compose.yaml").read_text().replace("healthcheck", "health")
    assert status(write("compose.yaml", misspelt)) == 1


@pytest.mark.parametrize("found", OBJECTS, ids=lambda found: found["metadata"]["name"])
def test_the_kubernetes_objects_meet_their_schemas(found):
    assert kubernetes_validate.validate(found, "1.34", strict=True)
    misspelt = copy.deepcopy(found)
    misspelt["spec"]["selectors"] = {}
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(misspelt, "1.34", strict=True)


def test_images_are_pinned_and_flags_name_the_files_that_an_export_writes(tmp_path):
    (base := tmp_path / "entail").mkdir()
    write_missing_configs(base)
    servers = [(s["image"], s["command"]) for s in SERVICES.values()]
    servers += [(c["image"], c["args"]) for pod in PODS for c in pod["spec"]["containers"]]
    assert [image.endswith("-gpu") for image, _ in servers] == [False, True] * 2
    for image, flags in servers:
        assert re.fullmatch(r"tensorflow/serving:(\d+\.\d+)\.\d+(-gpu)?", image)[1] in SERVERS
        named = re.findall(
            r"=/models/entail/(\S+)", " ".join(flags).replace("${MODEL:-entail}", "entail")
        )
        assert set(named) == {path.name for path in base.iterdir()}
        assert "--enable_batching=true" in flags
        assert "--allow_version_labels_for_unavailable_models=true" in flags
        timeout = inspect.signature(serving.Client).parameters["timeout"].default
        assert f"--rest_api_timeout_in_ms={1000 * timeout:.0f}" in flags
    assert SERVICES["cpu"]["environment"] == {"TF_ENABLE_ONEDNN_OPTS": "1"}
    for pod in PODS:
        assert pod["spec"]["containers"][0]["env"] == [
            {"name": "TF_ENABLE_ONEDNN_OPTS", "value": "1"}
        ]
        path = pod["metadata"]["annotations"]["prometheus.io/path"]
        assert f'path: "{path}"' in (base / "monitoring.config").read_text()
    assert all(port.startswith("127.0.0.1:") for s in SERVICES.values() for port in s["ports"])


def test_the_canary_lines_of_the_config_label_versions_that_it_loads(tmp_path):
    write_missing_configs(tmp_path)
    text = (tmp_path / "models.config").read_text()
    edited = re.sub(r"model_version_policy { latest.*", "", text).replace("#   ", "")
    (model,) = text_format.Parse(edited, ModelServerConfig()).model_config_list.config
    assert model.version_labels == {"stable": 1, "canary": 2}
    assert model.model_version_policy.specific.versions == [1, 2]


@pytest.mark.parametrize(("model", "status"), [("entail", 0), ("other", 1)])
def test_the_health_check_asks_for_the_model(model, status, tmp_path):
    _, *command, script = SERVICES["cpu"]["healthcheck"]["test"]
    containers = (container for pod in PODS for container in pod["spec"]["containers"])
    probes = [
        c[f"{kind}Probe"] for c in containers for kind in ("startup", "readiness", "liveness")
    ]
    (theirs,) = {probe["exec"]["command"][-1] for probe in probes}
    write_missing_configs(tmp_path)
    with serve(tmp_path / "1", None) as double:
        port = double.urls["rest"].rpartition(":")[2]
        double.faults = [{}, {}] * (1 - status)  # answers, in place of a model's
        for each in (script.replace("${MODEL:-entail}", "entail"), theirs):
            each = each.replace("/entail:", f"/{model}:").replace("8501", port)
            assert subprocess.run([*command, each]).returncode == status
        assert double.requests == [1, 1]
