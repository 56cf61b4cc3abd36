# TF Serving for what `python -m serving.export RUN --to VOLUME/entail` wrote. It needs a
# PersistentVolumeClaim named entail-models, which all pods can read.
#
#   kubectl apply -f serving/deploy/kubernetes.yaml
#   kubectl scale deployment entail-gpu --replicas 1     # to add a GPU
#
# Each probe asks the model about a pair, since a server that is blocked still has its ports open.
apiVersion: v1
kind: Service
metadata:
  name: entail
spec:
  type: ClusterIP # the server has no authentication
  selector: {app: entail}
  ports:
    - {name: grpc, port: 8500, targetPort: grpc}
    - {name: http, port: 8501, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: entail-cpu
spec:
  replicas: 2
  selector:
    matchLabels: {app: entail, device: cpu}
  template:
    metadata:
      labels: {app: entail, device: cpu}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8501"
        prometheus.io/path: /monitoring/prometheus/metrics
    spec:
      automountServiceAccountToken: false
      containers:
        - name: server
          image: tensorflow/serving:2.19.1
          args:
            - --model_config_file=/models/entail/models.config
            - --model_config_file_poll_wait_seconds=10
            - --allow_version_labels_for_unavailable_models=true # or it cannot start with a label
            - --rest_api_timeout_in_ms=30000 # as serving.client's default timeout
            - --rest_api_num_threads=64 # 16 clients exhaust the default pools
            - --grpc_max_threads=64
            - --enable_batching=true
            - --batching_parameters_file=/models/entail/batching.config
            - --monitoring_config_file=/models/entail/monitoring.config
          env:
            - {name: TF_ENABLE_ONEDNN_OPTS, value: "1"} # for int8 or bfloat16; in a mixed cluster, add a node selector
          ports:
            - {name: grpc, containerPort: 8500}
            - {name: http, containerPort: 8501}
          startupProbe:
            exec:
              command: &ask
                - bash
                - -c
                - >-
                  b='{"inputs":{"premise":["a"],"hypothesis":["a"]}}' &&
                  exec 3<>/dev/tcp/127.0.0.1/8501 &&
                  printf 'POST /v1/models/entail:predict HTTP/1.0\r\nContent-Length: 47\r\n\r\n%s' "$b" >&3 &&
                  head -n 1 <&3 | grep -q ' 200 '
            timeoutSeconds: 10
            failureThreshold: 30
          readinessProbe:
            exec: {command: *ask}
            timeoutSeconds: 10
          livenessProbe:
            exec: {command: *ask}
            timeoutSeconds: 30
            periodSeconds: 30
            failureThreshold: 4
          resources:
            requests: {cpu: "2", memory: 2Gi} # nli-small holds 1.4 GiB after two rollouts
            limits: {memory: 3Gi}
          securityContext:
            runAsUser: 65534
            runAsNonRoot: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: entail-models, readOnly: true}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: entail-gpu
spec:
  replicas: 0
  selector:
    matchLabels: {app: entail, device: gpu}
  template:
    metadata:
      labels: {app: entail, device: gpu}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8501"
        prometheus.io/path: /monitoring/prometheus/metrics
    spec:
      automountServiceAccountToken: false
      containers:
        - name: server
          image: tensorflow/serving:2.19.1-gpu
          args:
            - --model_config_file=/models/entail/models.config
            - --model_config_file_poll_wait_seconds=10
            - --allow_version_labels_for_unavailable_models=true # or it cannot start with a label
            - --rest_api_timeout_in_ms=30000 # as serving.client's default timeout
            - --rest_api_num_threads=64 # 16 clients exhaust the default pools
            - --grpc_max_threads=64
            - --enable_batching=true
            - --batching_parameters_file=/models/entail/batching.config
            - --monitoring_config_file=/models/entail/monitoring.config
          env:
            - {name: TF_ENABLE_ONEDNN_OPTS, value: "1"} # for int8 or bfloat16; in a mixed cluster, add a node selector
          ports:
            - {name: grpc, containerPort: 8500}
            - {name: http, containerPort: 8501}
          startupProbe:
            exec:
              command: &ask
                - bash
                - -c
                - >-
                  b='{"inputs":{"premise":["a"],"hypothesis":["a"]}}' &&
                  exec 3<>/dev/tcp/127.0.0.1/8501 &&
                  printf 'POST /v1/models/entail:predict HTTP/1.0\r\nContent-Length: 47\r\n\r\n%s' "$b" >&3 &&
                  head -n 1 <&3 | grep -q ' 200 '
            timeoutSeconds: 10
            failureThreshold: 30
          readinessProbe:
            exec: {command: *ask}
            timeoutSeconds: 10
          livenessProbe:
            exec: {command: *ask}
            timeoutSeconds: 30
            periodSeconds: 30
            failureThreshold: 4
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi, nvidia.com/gpu: 1}
          securityContext:
            runAsUser: 65534
            runAsNonRoot: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: entail-models, readOnly: true}
