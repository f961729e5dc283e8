# Two hosts train and infer one partitioned graph, whose tables and output_dir are URLs. First:
#   kubectl create configmap gigl-like --from-file job.yaml
#   kubectl create secret generic gigl-like --from-env-file s3.env
apiVersion: v1
kind: Service
metadata: {name: gigl-like}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {job-name: gigl-like}
---
# Ranks trust each other, so nothing else may reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gigl-like}
spec:
  podSelector: {matchLabels: {job-name: gigl-like}}
  ingress: [{from: [{podSelector: {matchLabels: {job-name: gigl-like}}}]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: gigl-like}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    spec:
      subdomain: gigl-like
      restartPolicy: OnFailure
      terminationGracePeriodSeconds: 330  # Longer than torchrun waits.
      containers:
        - name: rank
          image: gigl-like  # Built from deploy/Dockerfile, and pushed to your registry.
          command:
            - torchrun
            - --nnodes=2
            - --max-restarts=3
            - --rdzv-backend=c10d
            - --rdzv-id=gigl-like
            - --rdzv-endpoint=gigl-like-0.gigl-like:29400
            - --no-python
            - gigl-like
            - run
            - --gbml-config=/config/job.yaml
            - --set=dataset_config.num_partitions=2
            - --set=shared_config.cache_dir=/cache
          # After SIGTERM, the seconds that ranks get to save a checkpoint. torchrun's default is 30.
          env: [{name: TORCH_ELASTIC_SHUTDOWN_TIMEOUT, value: "300"}]
          envFrom: [{secretRef: {name: gigl-like}}]
          resources: {requests: {cpu: "8", memory: 32Gi}, limits: {cpu: "8", memory: 32Gi}}
          volumeMounts: [{name: config, mountPath: /config}, {name: cache, mountPath: /cache}]
      volumes: [{name: config, configMap: {name: gigl-like}}, {name: cache, emptyDir: {}}]
