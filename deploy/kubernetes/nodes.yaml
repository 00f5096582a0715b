# PostgreSQL servers for one table's hot tier. See docs/providers.md.
apiVersion: v1
kind: Service
metadata:
  name: weir-nodes
spec:
  clusterIP: None
  # A name that appeared only once its pod was ready might still be cached as missing when Weir first uses it.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: weir-nodes
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: weir-nodes
spec:
  # Do not set replicas: it starts at 1 and then is Weir's. Applying a smaller number would delete volumes that hold rows.
  serviceName: weir-nodes
  podManagementPolicy: Parallel # so that one pod that is down does not hold up the next
  updateStrategy: {type: OnDelete} # each pod is the only copy of its rows, so you choose when it restarts
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Retain}
  selector:
    matchLabels:
      app.kubernetes.io/name: weir-nodes
  template:
    metadata:
      labels:
        app.kubernetes.io/name: weir-nodes
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 999 # postgres, in the image
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: weir-nodes
      containers:
        - name: postgres
          image: postgres:17
          args: [-c, wal_level=logical, -c, wal_retrieve_retry_interval=100ms]
          env:
            - {name: PGDATA, value: /var/lib/postgresql/data/weir} # initdb refuses a volume's root, which has lost+found
            - {name: POSTGRES_USER, value: weir}
            - {name: POSTGRES_DB, value: weir}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: weir-nodes, key: password}
          ports:
            - {name: postgres, containerPort: 5432}
          readinessProbe:
            # Over TCP, since the server that the image starts to make the database listens only on a socket.
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=weir]
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
