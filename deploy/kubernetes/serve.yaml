# The HTTP API and the console.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidings-serve
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: tidings
      app.kubernetes.io/component: serve
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      shareProcessNamespace: true # as process 1, Python would ignore SIGTERM while it starts
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: *labels }
      containers:
        - name: serve
          image: tidings
          args: [serve]
          envFrom:
            - configMapRef: { name: tidings }
            - secretRef: { name: tidings-servers }
            - secretRef: { name: tidings-keys }
          env:
            - { name: TIDINGS_HOST, value: 0.0.0.0 }
            - { name: TIDINGS_PORT, value: "8000" }
          ports:
            - { name: http, containerPort: 8000 }
          startupProbe: # a new pod compiles its kernels
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # until the Service has stopped sending requests
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: cache, mountPath: /var/cache/tidings }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: cache, emptyDir: { sizeLimit: 4Gi } }
        - { name: tmp, emptyDir: { sizeLimit: 2Gi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tidings-serve
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # an outage of Kafka or Redis must not block a node's drain
  selector:
    matchLabels:
      app.kubernetes.io/name: tidings
      app.kubernetes.io/component: serve
---
apiVersion: v1
kind: Service
metadata:
  name: tidings
spec:
  selector:
    app.kubernetes.io/name: tidings
    app.kubernetes.io/component: serve
  ports:
    - { name: http, port: 80, targetPort: http }
