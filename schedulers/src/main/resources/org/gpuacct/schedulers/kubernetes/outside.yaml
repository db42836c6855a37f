---
# The token for the kubeconfig of a server outside this cluster.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: gpuacct-server
  namespace: gpuacct
  labels: {app.kubernetes.io/part-of: gpuacct}
  annotations: {kubernetes.io/service-account.name: gpuacct-server}
