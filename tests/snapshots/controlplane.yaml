apiVersion: v1
kind: Namespace
metadata:
  name: karmada-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: etcd
  name: karmada-etcd
  namespace: karmada-system
spec:
  clusterIP: None
  ports:
  - name: client
    port: 2379
    protocol: TCP
    targetPort: 2379
  - name: server
    port: 2380
    protocol: TCP
    targetPort: 2380
  selector:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/name: etcd
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: etcd
  name: karmada-etcd-client
  namespace: karmada-system
spec:
  ports:
  - name: client
    port: 2379
    protocol: TCP
    targetPort: 2379
  selector:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/name: etcd
  type: ClusterIP
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: etcd
  name: karmada-etcd
  namespace: karmada-system
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: karmada
      app.kubernetes.io/name: etcd
  serviceName: karmada-etcd
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: karmada
        app.kubernetes.io/name: etcd
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /usr/local/bin/etcd
        - --name=$(KARMADA_ETCD_NAME)
        - --listen-client-urls=https://0.0.0.0:2379
        - --listen-peer-urls=http://0.0.0.0:2380
        - --listen-metrics-urls=http://0.0.0.0:2381
        - --advertise-client-urls=https://karmada-etcd-client.karmada-system.svc.cluster.local:2379
        - --initial-cluster=karmada-etcd-0=http://karmada-etcd-0.karmada-etcd.karmada-system.svc.cluster.local:2380
        - --initial-cluster-state=new
        - --client-cert-auth=true
        - --trusted-ca-file=/etc/karmada/pki/etcd/etcd-ca.crt
        - --cert-file=/etc/karmada/pki/etcd/etcd-server.crt
        - --key-file=/etc/karmada/pki/etcd/etcd-server.key
        - --data-dir=/var/lib/etcd
        - --snapshot-count=10000
        - --log-level=debug
        - --cipher-suites=TLS_AES_128_GCM_SHA256,TLS_AES_256_GCM_SHA384,TLS_CHACHA20_POLY1305_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256
        env:
        - name: KARMADA_ETCD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        image: registry.k8s.io/etcd:3.6.6-0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /livez
            port: 2381
            scheme: HTTP
          initialDelaySeconds: 60
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 5
        name: etcd
        ports:
        - containerPort: 2379
          name: client
          protocol: TCP
        - containerPort: 2380
          name: server
          protocol: TCP
        - containerPort: 2381
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 30
          httpGet:
            path: /readyz
            port: 2381
            scheme: HTTP
          initialDelaySeconds: 10
          periodSeconds: 5
          successThreshold: 1
          timeoutSeconds: 5
        volumeMounts:
        - mountPath: /var/lib/etcd
          name: etcd-data
        - mountPath: /etc/karmada/pki/etcd
          name: etcd-cert
      priorityClassName: system-node-critical
      volumes:
      - name: etcd-cert
        secret:
          secretName: karmada-etcd-cert
      - emptyDir: {}
        name: etcd-data
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-apiserver
  name: karmada-apiserver
  namespace: karmada-system
spec:
  ports:
  - name: client
    port: 5443
    protocol: TCP
    targetPort: 5443
  selector:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/name: karmada-apiserver
  type: ClusterIP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/depends-on: apps/namespaces/karmada-system/StatefulSet/karmada-etcd
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-apiserver
  name: karmada-apiserver
  namespace: karmada-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: karmada
      app.kubernetes.io/name: karmada-apiserver
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: karmada
        app.kubernetes.io/name: karmada-apiserver
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - kube-apiserver
        - --allow-privileged=true
        - --authorization-mode=Node,RBAC
        - --client-ca-file=/etc/karmada/pki/ca.crt
        - --disable-admission-plugins=StorageObjectInUseProtection,ServiceAccount
        - --enable-admission-plugins=NodeRestriction
        - --enable-bootstrap-token-auth=true
        - --bind-address=0.0.0.0
        - --secure-port=5443
        - --service-account-issuer=https://kubernetes.default.svc.cluster.local
        - --service-account-key-file=/etc/karmada/pki/karmada.key
        - --service-account-signing-key-file=/etc/karmada/pki/karmada.key
        - --service-cluster-ip-range=10.96.0.0/12
        - --proxy-client-cert-file=/etc/karmada/pki/front-proxy-client.crt
        - --proxy-client-key-file=/etc/karmada/pki/front-proxy-client.key
        - --requestheader-allowed-names=front-proxy-client
        - --requestheader-client-ca-file=/etc/karmada/pki/front-proxy-ca.crt
        - --requestheader-extra-headers-prefix=X-Remote-Extra-
        - --requestheader-group-headers=X-Remote-Group
        - --requestheader-username-headers=X-Remote-User
        - --tls-cert-file=/etc/karmada/pki/apiserver.crt
        - --tls-private-key-file=/etc/karmada/pki/apiserver.key
        - --tls-min-version=VersionTLS13
        - --max-requests-inflight=1500
        - --max-mutating-requests-inflight=500
        - --v=2
        - --etcd-cafile=/etc/karmada/pki/etcd-client/etcd-ca.crt
        - --etcd-certfile=/etc/karmada/pki/etcd-client/etcd-client.crt
        - --etcd-keyfile=/etc/karmada/pki/etcd-client/etcd-client.key
        - --etcd-servers=https://karmada-etcd-client.karmada-system.svc.cluster.local:2379
        image: registry.k8s.io/kube-apiserver:v1.35.2
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 8
          httpGet:
            path: /livez
            port: 5443
            scheme: HTTPS
          initialDelaySeconds: 10
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 15
        name: kube-apiserver
        ports:
        - containerPort: 5443
          name: http
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 5443
            scheme: HTTPS
          initialDelaySeconds: 10
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 15
        volumeMounts:
        - mountPath: /etc/karmada/pki
          name: apiserver-cert
          readOnly: true
        - mountPath: /etc/karmada/pki/etcd-client
          name: etcd-client-cert
          readOnly: true
      priorityClassName: system-node-critical
      volumes:
      - name: apiserver-cert
        secret:
          secretName: karmada-cert
      - name: etcd-client-cert
        secret:
          secretName: karmada-etcd-cert
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-aggregated-apiserver
  name: karmada-aggregated-apiserver
  namespace: karmada-system
spec:
  ports:
  - port: 443
    protocol: TCP
    targetPort: 443
  selector:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/name: karmada-aggregated-apiserver
  type: ClusterIP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/depends-on: apps/namespaces/karmada-system/Deployment/karmada-apiserver
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-aggregated-apiserver
  name: karmada-aggregated-apiserver
  namespace: karmada-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: karmada
      app.kubernetes.io/name: karmada-aggregated-apiserver
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: karmada
        app.kubernetes.io/name: karmada-aggregated-apiserver
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /bin/karmada-aggregated-apiserver
        - --kubeconfig=/etc/karmada/config/karmada.config
        - --authentication-kubeconfig=/etc/karmada/config/karmada.config
        - --authorization-kubeconfig=/etc/karmada/config/karmada.config
        - --tls-cert-file=/etc/karmada/pki/karmada.crt
        - --tls-private-key-file=/etc/karmada/pki/karmada.key
        - --tls-min-version=VersionTLS13
        - --audit-log-path=-
        - --audit-log-maxage=0
        - --audit-log-maxbackup=0
        - --bind-address=$(POD_IP)
        - --etcd-cafile=/etc/karmada/pki/etcd-client/etcd-ca.crt
        - --etcd-certfile=/etc/karmada/pki/etcd-client/etcd-client.crt
        - --etcd-keyfile=/etc/karmada/pki/etcd-client/etcd-client.key
        - --etcd-servers=https://karmada-etcd-client.karmada-system.svc.cluster.local:2379
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        image: docker.io/karmada/karmada-aggregated-apiserver:v1.18.2
        imagePullPolicy: IfNotPresent
        name: karmada-aggregated-apiserver
        volumeMounts:
        - mountPath: /etc/karmada/config
          name: karmada-config
        - mountPath: /etc/karmada/pki
          name: apiserver-cert
          readOnly: true
        - mountPath: /etc/karmada/pki/etcd-client
          name: etcd-client-cert
          readOnly: true
      priorityClassName: system-node-critical
      volumes:
      - name: karmada-config
        secret:
          secretName: karmada-aggregated-apiserver-config
      - name: apiserver-cert
        secret:
          secretName: karmada-cert
      - name: etcd-client-cert
        secret:
          secretName: karmada-etcd-cert
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/depends-on: apps/namespaces/karmada-system/Deployment/karmada-apiserver
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: kube-controller-manager
  name: karmada-kube-controller-manager
  namespace: karmada-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: karmada
      app.kubernetes.io/name: kube-controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: karmada
        app.kubernetes.io/name: kube-controller-manager
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values:
                - kube-controller-manager
              - key: app.kubernetes.io/instance
                operator: In
                values:
                - karmada
            topologyKey: kubernetes.io/hostname
      automountServiceAccountToken: false
      containers:
      - command:
        - kube-controller-manager
        - --allocate-node-cidrs=true
        - --kubeconfig=/etc/karmada/config/karmada.config
        - --authentication-kubeconfig=/etc/karmada/config/karmada.config
        - --authorization-kubeconfig=/etc/karmada/config/karmada.config
        - --bind-address=0.0.0.0
        - --client-ca-file=/etc/karmada/pki/ca.crt
        - --cluster-cidr=10.244.0.0/16
        - --cluster-name=karmada
        - --cluster-signing-cert-file=/etc/karmada/pki/ca.crt
        - --cluster-signing-key-file=/etc/karmada/pki/ca.key
        - --controllers=namespace,garbagecollector,serviceaccount-token,ttl-after-finished,bootstrapsigner,csrcleaner,csrsigning,clusterrole-aggregation
        - --leader-elect=true
        - --node-cidr-mask-size=24
        - --root-ca-file=/etc/karmada/pki/ca.crt
        - --service-account-private-key-file=/etc/karmada/pki/karmada.key
        - --service-cluster-ip-range=10.96.0.0/12
        - --use-service-account-credentials=true
        - --v=2
        image: registry.k8s.io/kube-controller-manager:v1.35.2
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 8
          httpGet:
            path: /healthz
            port: 10257
            scheme: HTTPS
          initialDelaySeconds: 10
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 15
        name: kube-controller-manager
        volumeMounts:
        - mountPath: /etc/karmada/pki
          name: karmada-certs
          readOnly: true
        - mountPath: /etc/karmada/config
          name: karmada-config
      priorityClassName: system-node-critical
      volumes:
      - name: karmada-certs
        secret:
          secretName: karmada-cert
      - name: karmada-config
        secret:
          secretName: karmada-kube-controller-manager-config
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/depends-on: apps/namespaces/karmada-system/Deployment/karmada-apiserver
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-controller-manager
  name: karmada-controller-manager
  namespace: karmada-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: karmada
      app.kubernetes.io/name: karmada-controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: karmada
        app.kubernetes.io/name: karmada-controller-manager
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /bin/karmada-controller-manager
        - --kubeconfig=/etc/karmada/config/karmada.config
        - --cluster-status-update-frequency=10s
        - --leader-elect-resource-namespace=karmada-system
        - --metrics-bind-address=$(POD_IP):8080
        - --health-probe-bind-address=$(POD_IP):10357
        - --v=2
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        image: docker.io/karmada/karmada-controller-manager:v1.18.2
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: 10357
            scheme: HTTP
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        name: karmada-controller-manager
        ports:
        - containerPort: 8080
          name: metrics
          protocol: TCP
        volumeMounts:
        - mountPath: /etc/karmada/config
          name: karmada-config
      priorityClassName: system-node-critical
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - name: karmada-config
        secret:
          secretName: karmada-controller-manager-config
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/depends-on: apps/namespaces/karmada-system/Deployment/karmada-apiserver
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-scheduler
  name: karmada-scheduler
  namespace: karmada-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: karmada
      app.kubernetes.io/name: karmada-scheduler
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: karmada
        app.kubernetes.io/name: karmada-scheduler
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /bin/karmada-scheduler
        - --kubeconfig=/etc/karmada/config/karmada.config
        - --metrics-bind-address=$(POD_IP):8080
        - --health-probe-bind-address=$(POD_IP):10351
        - --enable-scheduler-estimator=true
        - --leader-elect-resource-namespace=karmada-system
        - --scheduler-estimator-ca-file=/etc/karmada/pki/ca.crt
        - --scheduler-estimator-cert-file=/etc/karmada/pki/karmada.crt
        - --scheduler-estimator-key-file=/etc/karmada/pki/karmada.key
        - --v=2
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        image: docker.io/karmada/karmada-scheduler:v1.18.2
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: 10351
            scheme: HTTP
          initialDelaySeconds: 15
          periodSeconds: 15
          timeoutSeconds: 5
        name: karmada-scheduler
        ports:
        - containerPort: 8080
          name: metrics
          protocol: TCP
        volumeMounts:
        - mountPath: /etc/karmada/pki
          name: karmada-certs
          readOnly: true
        - mountPath: /etc/karmada/config
          name: karmada-config
      priorityClassName: system-node-critical
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - name: karmada-certs
        secret:
          secretName: karmada-cert
      - name: karmada-config
        secret:
          secretName: karmada-scheduler-config
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-webhook
  name: karmada-webhook
  namespace: karmada-system
spec:
  ports:
  - port: 443
    targetPort: 8443
  selector:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/name: karmada-webhook
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/depends-on: apps/namespaces/karmada-system/Deployment/karmada-apiserver
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-webhook
  name: karmada-webhook
  namespace: karmada-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: karmada
      app.kubernetes.io/name: karmada-webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: karmada
        app.kubernetes.io/name: karmada-webhook
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /bin/karmada-webhook
        - --kubeconfig=/etc/karmada/config/karmada.config
        - --bind-address=$(POD_IP)
        - --metrics-bind-address=$(POD_IP):8080
        - --health-probe-bind-address=$(POD_IP):8000
        - --secure-port=8443
        - --cert-dir=/var/serving-cert
        - --v=2
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        image: docker.io/karmada/karmada-webhook:v1.18.2
        imagePullPolicy: IfNotPresent
        name: karmada-webhook
        ports:
        - containerPort: 8443
        - containerPort: 8080
          name: metrics
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /readyz
            port: 8443
            scheme: HTTPS
        volumeMounts:
        - mountPath: /etc/karmada/config
          name: karmada-config
        - mountPath: /var/serving-cert
          name: cert
          readOnly: true
      priorityClassName: system-node-critical
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - name: karmada-config
        secret:
          secretName: karmada-webhook-config
      - name: cert
        secret:
          secretName: karmada-webhook-cert
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/managed-by: kstack
  name: karmada-metrics-adapter
  namespace: karmada-system
spec:
  ports:
  - port: 443
    protocol: TCP
    targetPort: 443
  selector:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/name: karmada-metrics-adapter
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/depends-on: apps/namespaces/karmada-system/Deployment/karmada-apiserver
  labels:
    app.kubernetes.io/instance: karmada
    app.kubernetes.io/managed-by: kstack
    app.kubernetes.io/name: karmada-metrics-adapter
  name: karmada-metrics-adapter
  namespace: karmada-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/instance: karmada
      app.kubernetes.io/name: karmada-metrics-adapter
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: karmada
        app.kubernetes.io/name: karmada-metrics-adapter
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /bin/karmada-metrics-adapter
        - --kubeconfig=/etc/karmada/config/karmada.config
        - --metrics-bind-address=$(POD_IP):8080
        - --authentication-kubeconfig=/etc/karmada/config/karmada.config
        - --authorization-kubeconfig=/etc/karmada/config/karmada.config
        - --client-ca-file=/etc/karmada/pki/ca.crt
        - --tls-cert-file=/etc/karmada/pki/karmada.crt
        - --tls-private-key-file=/etc/karmada/pki/karmada.key
        - --tls-min-version=VersionTLS13
        - --audit-log-path=-
        - --audit-log-maxage=0
        - --audit-log-maxbackup=0
        - --bind-address=$(POD_IP)
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        image: docker.io/karmada/karmada-metrics-adapter:v1.18.2
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: 443
            scheme: HTTPS
          initialDelaySeconds: 10
          periodSeconds: 10
          timeoutSeconds: 15
        name: karmada-metrics-adapter
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 443
            scheme: HTTPS
          initialDelaySeconds: 1
          periodSeconds: 3
          timeoutSeconds: 15
        resources:
          requests:
            cpu: 100m
        volumeMounts:
        - mountPath: /etc/karmada/config
          name: karmada-config
        - mountPath: /etc/karmada/pki
          name: karmada-cert
          readOnly: true
      priorityClassName: system-node-critical
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - name: karmada-config
        secret:
          secretName: karmada-metrics-adapter-config
      - name: karmada-cert
        secret:
          secretName: karmada-cert
