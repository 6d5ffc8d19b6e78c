# Set the image and the brokers, and create the two Secrets: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - worker.yaml
  - trainer.yaml
  - serve.yaml
images:
  - name: tidings
    newName: registry.example/tidings
    newTag: latest
configMapGenerator: # a change here restarts the pods
  - name: tidings
    literals:
      - TIDINGS_KAFKA=kafka-1.example:9092,kafka-2.example:9092,kafka-3.example:9092
      - TIDINGS_PARTITIONS=4
