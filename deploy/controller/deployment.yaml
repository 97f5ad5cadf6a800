apiVersion: apps/v1
kind: Deployment
metadata:
  name: overlay-controller
  labels:
    app.kubernetes.io/name: overlay-controller
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: overlay-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: overlay-controller
    spec:
      serviceAccountName: overlay-controller
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          # Built from the Dockerfile. Set yours under images: in a kustomization.
          image: overlay-controller:dev
          args:
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
