# gpuacct on Kubernetes. Its settings go into a ConfigMap of your own, which this never touches:
#   kubectl -n gpuacct create configmap gpuacct --from-file gpuacct.toml
apiVersion: v1
kind: Namespace
metadata:
  name: gpuacct
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
# The server adds its address and the hash of its key.
apiVersion: v1
kind: ConfigMap
metadata: {name: gpuacct, namespace: kube-public, labels: {app.kubernetes.io/part-of: gpuacct}}
data: {cluster: "@CLUSTER@", image: "@IMAGE@"}
---
# Agents and users find the server there, and know it by that hash.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gpuacct-find-server, namespace: kube-public, labels: {app.kubernetes.io/part-of: gpuacct}}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [gpuacct], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gpuacct-find-server, namespace: kube-public, labels: {app.kubernetes.io/part-of: gpuacct}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpuacct-find-server}
subjects: [{kind: Group, name: "system:authenticated"}]
---
# The server writes them.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gpuacct-announce-server, namespace: kube-public, labels: {app.kubernetes.io/part-of: gpuacct}}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [gpuacct], verbs: [patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gpuacct-announce-server, namespace: kube-public, labels: {app.kubernetes.io/part-of: gpuacct}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpuacct-announce-server}
subjects: [{kind: ServiceAccount, name: gpuacct-server, namespace: gpuacct}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gpuacct-server, namespace: gpuacct, labels: {app.kubernetes.io/part-of: gpuacct}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuacct-server, labels: {app.kubernetes.io/part-of: gpuacct}}
rules:
  # To learn whose a caller's token is.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  # To learn in which namespaces that caller may list pods.
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  # To hide the jobs of an earlier namespace of the same name.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gpuacct-server, labels: {app.kubernetes.io/part-of: gpuacct}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpuacct-server}
subjects: [{kind: ServiceAccount, name: gpuacct-server, namespace: gpuacct}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gpuacct-agent, namespace: gpuacct, labels: {app.kubernetes.io/part-of: gpuacct}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuacct-agent, labels: {app.kubernetes.io/part-of: gpuacct}}
rules:
  # To see pods start and end. It asks only for its own node's, which RBAC cannot express.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  # To read the annotation gpuacct/user.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  # To tell which GPU a claim has got.
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list]}
  # gpuacct's server takes samples from who has this right, for the node that their pod is on.
  - {apiGroups: [gpuacct], resources: [samples], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gpuacct-agent, labels: {app.kubernetes.io/part-of: gpuacct}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpuacct-agent}
subjects: [{kind: ServiceAccount, name: gpuacct-agent, namespace: gpuacct}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gpuacct-steward, namespace: gpuacct, labels: {app.kubernetes.io/part-of: gpuacct}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuacct-steward, labels: {app.kubernetes.io/part-of: gpuacct}}
rules:
  # To see pods start and end, and to annotate them with their figures.
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
  # To read the annotation gpuacct/user.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  # To count the GPUs that there are, and those of a claim.
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list]}
  # To find a pod's top owner, annotate it, and hold it. The policy below limits the patches.
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, patch]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get, patch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get, patch]}
  - {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: [get, patch]}
  - {apiGroups: [kubeflow.org], resources: [pytorchjobs, tfjobs, mpijobs], verbs: [get, patch]}
  - {apiGroups: [ray.io], resources: [rayjobs, rayclusters], verbs: [get, patch]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [get, list, patch]}
  # To leave alone what a disruption budget protects.
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  # To cancel a pod that has no owner.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  # To warn.
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # gpuacct's server takes who has this right for the steward.
  - {apiGroups: [gpuacct], resources: [surveys], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gpuacct-steward, labels: {app.kubernetes.io/part-of: gpuacct}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpuacct-steward}
subjects: [{kind: ServiceAccount, name: gpuacct-steward, namespace: gpuacct}]
---
# The right to patch a Deployment is the right to run anything in its namespace. This takes that away.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: gpuacct-steward, labels: {app.kubernetes.io/part-of: gpuacct}}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ["", batch, apps, jobset.x-k8s.io, trainer.kubeflow.org, kubeflow.org, ray.io, kueue.x-k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [pods, jobs, cronjobs, deployments, replicasets, statefulsets, jobsets, trainjobs, pytorchjobs, tfjobs, mpijobs, rayjobs, rayclusters, workloads]
  matchConditions:
    - {name: steward, expression: 'request.userInfo.username == "system:serviceaccount:gpuacct:gpuacct-steward"'}
  validations:
    - message: gpuacct's steward may only annotate, suspend and scale to 0
      expression: >-
        [[object, oldObject], [oldObject, object]].all(two,
          dyn(two[0].spec).all(key, key in ["suspend", "runPolicy", "replicas", "activeDeadlineSeconds", "active"]
            || (key in dyn(two[1].spec) && dyn(two[0].spec)[key] == dyn(two[1].spec)[key]))
          && (!has(dyn(two[0].spec).runPolicy) || dyn(two[0].spec).runPolicy.all(key, key == "suspend"
            || dyn(two[0].spec).runPolicy[?key] == dyn(two[1].spec).?runPolicy[?key]))
          && two[0].metadata.?annotations.orValue({}).all(key, key.startsWith("gpuacct/")
            || two[0].metadata.annotations[?key] == two[1].metadata.?annotations[?key])
          && two[0].metadata.?finalizers == two[1].metadata.?finalizers
          && two[0].metadata.?labels == two[1].metadata.?labels
          && two[0].metadata.?ownerReferences == two[1].metadata.?ownerReferences)
        && (dyn(object.spec).?replicas == dyn(oldObject.spec).?replicas || dyn(object.spec).replicas == 0)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: gpuacct-steward, labels: {app.kubernetes.io/part-of: gpuacct}}
spec: {policyName: gpuacct-steward, validationActions: [Deny]}
---
# No job takes an agent's place, and no agent a job's.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: gpuacct-agent, labels: {app.kubernetes.io/part-of: gpuacct}}
value: 1000000000
preemptionPolicy: Never
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: gpuacct-agent, namespace: gpuacct, labels: {app.kubernetes.io/part-of: gpuacct}}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: gpuacct-agent}}
  template:
    metadata: {labels: {app.kubernetes.io/name: gpuacct-agent}}
    spec:
      serviceAccountName: gpuacct-agent
      priorityClassName: gpuacct-agent
      runtimeClassName: @RUNTIME_CLASS@
      enableServiceLinks: false
      # The drivers name processes by their ids on the host.
      hostPID: true
      tolerations: [{operator: Exists}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: gpuacct/agent, operator: In, values: ["true"]}]
              - matchExpressions: [{key: nvidia.com/gpu.present, operator: In, values: ["true"]}]
              - matchExpressions: [{key: feature.node.kubernetes.io/amd-gpu, operator: In, values: ["true"]}]
              - matchExpressions: [{key: intel.feature.node.kubernetes.io/gpu, operator: In, values: ["true"]}]
      containers:
        - name: agent
          image: "@IMAGE@"
          args: [agent]
          # It opens every GPU's device file, without taking any from the jobs.
          securityContext: {privileged: true}
          resources: {requests: {cpu: 10m, memory: 192Mi}}
          env:
            - {name: GPUACCT_SCHEDULER, value: kubernetes}
            - {name: GPUACCT_CLUSTER, value: "@CLUSTER@"}
            - {name: GPUACCT_NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
            - {name: NVIDIA_MIG_MONITOR_DEVICES, value: all}
          volumeMounts:
            - {name: data, mountPath: /var/lib/gpuacct}
            - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/gpuacct}
            - {name: config, mountPath: /etc/gpuacct}
      volumes:
        # Samples wait here while the server is away, and outlast the pod.
        - {name: data, hostPath: {path: /var/lib/gpuacct-kubernetes, type: DirectoryOrCreate}}
        # The kubelet's record of which pod has which GPU.
        - {name: device-plugins, hostPath: {path: /var/lib/kubelet/device-plugins}}
        - name: token
          projected: {sources: [{serviceAccountToken: {audience: gpuacct, path: token}}]}
        - {name: config, configMap: {name: gpuacct, optional: true}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gpuacct-steward, namespace: gpuacct, labels: {app.kubernetes.io/part-of: gpuacct}}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app.kubernetes.io/name: gpuacct-steward}}
  template:
    metadata: {labels: {app.kubernetes.io/name: gpuacct-steward}}
    spec:
      serviceAccountName: gpuacct-steward
      enableServiceLinks: false
      securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: steward
          image: "@IMAGE@"
          args: [agent, --steward]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 50m, memory: 256Mi}}
          env:
            - {name: GPUACCT_SCHEDULER, value: kubernetes}
            - {name: GPUACCT_CLUSTER, value: "@CLUSTER@"}
            - {name: GPUACCT_NODE, value: gpuacct-steward}
          volumeMounts:
            - {name: data, mountPath: /var/lib/gpuacct}
            - {name: token, mountPath: /var/run/secrets/gpuacct}
            - {name: config, mountPath: /etc/gpuacct}
      volumes:
        - {name: data, emptyDir: {}}
        - name: token
          projected: {sources: [{serviceAccountToken: {audience: gpuacct, path: token}}]}
        - {name: config, configMap: {name: gpuacct, optional: true}}
