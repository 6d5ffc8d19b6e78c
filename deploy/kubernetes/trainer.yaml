# One is enough. The limit leaves room for the child process that trains.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidings-trainer
spec:
  replicas: 1
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: tidings
      app.kubernetes.io/component: trainer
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
      containers:
        - name: trainer
          image: tidings
          args: [trainer]
          envFrom:
            - configMapRef: { name: tidings }
            - secretRef: { name: tidings-servers }
          env:
            - { name: TIDINGS_STATUS_HOST, value: 0.0.0.0 }
            - { name: TIDINGS_STATUS_PORT, value: "8000" }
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
          resources:
            requests: { cpu: 500m, memory: 2Gi }
            limits: { memory: 6Gi }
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
