apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: {app: web, tier: front, helm.sh/chart: web-1.0.0, app.kubernetes.io/managed-by: Helm}
  annotations: {example.com/team: shop, meta.helm.sh/release-name: web}
spec:
  replicas: 2
  strategy: {type: RollingUpdate}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web, tier: front}
      annotations: {checksum/config: abc, example.com/scrape: "true"}
    spec:
      initContainers:
        - {name: wait, image: "example.invalid/wait@sha256:0000000000000000000000000000000000000000000000000000000000000000"}
        - name: proxy
          image: example.invalid:5000/proxy
          restartPolicy: Always
          env: [{name: MODE, value: init}]
          ports: [{name: proxy, containerPort: 65535}]
          resources: {limits: {cpu: 250m}}
      containers:
        - name: app
          image: example.invalid/web:1.0.0
          args: [--listen=:8080]
          ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 8081}]
          env:
            - {name: APP_VERSION, value: 1.0.0}
            - {name: PASSWORD, value: pasted-secret}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: web, key: token}}}
          resources: {limits: {memory: 128Mi, cpu: "1"}, requests: {cpu: 100m}}
          livenessProbe: {exec: {command: [check, pasted-secret]}}
          volumeMounts: [{name: config, mountPath: /etc/web}]
        - name: logs
          image: example.invalid/logs:hotfix
          env: [{name: DEBUG, value: edited}]
          ports: [{name: edited, containerPort: 6060}]
          resources: {limits: {memory: 1Gi}}
      volumes: [{name: config, configMap: {name: web}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec:
  selector: {matchExpressions: [{key: app, operator: Exists}]}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      containers:
        - name: agent
          image: example.invalid/agent:1
          ports: [{containerPort: 9100, hostPort: 9100}]
          readinessProbe: {tcpSocket: {port: 9100}}
      volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: shop}
spec:
  schedule: 0 4 1 1 *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: report, image: example.invalid/report:1}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: example.invalid/migrate:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: shop}
spec:
  containers: [{name: bare, image: example.invalid/bare:1, env: [{name: MODE, value: bare}]}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  type: ClusterIP
  selector: {app: web}
  ports: [{name: http, port: 8080, targetPort: http}, {name: metrics, port: 8081}]
---
apiVersion: v1
kind: Service
metadata: {name: headless, namespace: shop}
spec:
  type: ClusterIP
  clusterIP: None
  ports: [{port: 80}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: shop}
data: {greeting: hello, hotfix: taken}
---
apiVersion: v1
kind: Secret
metadata: {name: web, namespace: shop}
data: {token: cGFzdGVkLXNlY3JldA==}
---
apiVersion: v1
kind: Secret
metadata: {name: registry, namespace: shop}
type: kubernetes.io/dockerconfigjson
data: {.dockerconfigjson: e30=}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "it's $(web)", namespace: shop}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web, namespace: shop}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: shop
  annotations: {nginx.ingress.kubernetes.io/rewrite-target: /}
spec:
  tls: [{hosts: [shop.example.com], secretName: web}]
  rules:
    - host: shop.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 3
  maxReplicas: 3
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  maxUnavailable: 25%
  selector: {matchLabels: {app: web}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: web, namespace: shop}
spec: {size: 1, total: 9007199254740993}
