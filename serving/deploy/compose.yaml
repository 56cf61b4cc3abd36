# TF Serving for what `python -m serving.export RUN --to models/entail` wrote:
#
#   MODELS=$PWD/models docker compose -f serving/deploy/compose.yaml up --detach --wait cpu
#
# Say gpu in place of cpu for the GPU image, and set MODEL for another folder than entail.
# The server has no authentication, so its ports are published to this machine alone.
name: keras-entail

x-server: &server
  command:
    - --model_config_file=/models/${MODEL:-entail}/models.config
    - --model_config_file_poll_wait_seconds=10
    - --allow_version_labels_for_unavailable_models=true # or it cannot start with a label
    - --rest_api_timeout_in_ms=30000 # as serving.client's default timeout
    - --rest_api_num_threads=64 # 16 clients exhaust the default pools
    - --grpc_max_threads=64
    - --enable_batching=true
    - --batching_parameters_file=/models/${MODEL:-entail}/batching.config
    - --monitoring_config_file=/models/${MODEL:-entail}/monitoring.config
  environment:
    TF_ENABLE_ONEDNN_OPTS: "1" # for an export in int8 or bfloat16
  volumes:
    - type: bind
      source: ${MODELS:?set MODELS to the absolute path of the folder above the model's}
      target: /models
      read_only: true
  ports:
    - 127.0.0.1:8500:8500 # gRPC
    - 127.0.0.1:8501:8501 # REST, and Prometheus metrics
  healthcheck:
    # It asks the model, since a server that is blocked still has its ports open. There is no curl.
    test:
      - CMD
      - bash
      - -c
      - >-
        exec 3<>/dev/tcp/127.0.0.1/8501 &&
        printf 'POST /v1/models/${MODEL:-entail}:predict HTTP/1.0\r\nContent-Length: 47\r\n\r\n%s'
        '{"inputs":{"premise":["a"],"hypothesis":["a"]}}' >&3 &&
        head -n 1 <&3 | grep -q ' 200 '
    interval: 10s
    timeout: 10s
    start_period: 60s
  restart: unless-stopped

services:
  cpu:
    <<: *server
    image: tensorflow/serving:2.19.1
  gpu:
    <<: *server
    image: tensorflow/serving:2.19.1-gpu
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
