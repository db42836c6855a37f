---
apiVersion: v1
kind: Service
metadata: {name: gpuacct, namespace: gpuacct, labels: {app.kubernetes.io/part-of: gpuacct}}
spec:
  type: @SERVICE_TYPE@
  selector: {app.kubernetes.io/name: gpuacct-server}
  ports: [{name: https, port: 9480}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: gpuacct-server, namespace: gpuacct, labels: {app.kubernetes.io/part-of: gpuacct}}
spec:
  serviceName: gpuacct
  selector: {matchLabels: {app.kubernetes.io/name: gpuacct-server}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
  template:
    metadata: {labels: {app.kubernetes.io/name: gpuacct-server}}
    spec:
      serviceAccountName: gpuacct-server
      enableServiceLinks: false
      securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: server
          image: "@IMAGE@"
          args: [server]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 100m, memory: 768Mi}}
          readinessProbe: {httpGet: {scheme: HTTPS, port: 9480, path: /api/v1/health}}
          env:
            - {name: GPUACCT_CLUSTER, value: "@CLUSTER@"}
            - {name: GPUACCT_LISTEN, value: "0.0.0.0:9480"}
            - {name: GPUACCT_URL, value: "@URL@"}
            - {name: GPUACCT_SERVER_JVM, value: -Xmx512m}
          volumeMounts:
            - {name: data, mountPath: /var/lib/gpuacct}
            - {name: socket, mountPath: /run/gpuacct}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/gpuacct}
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: config, configMap: {name: gpuacct, optional: true}}
