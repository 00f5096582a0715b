# All that Weir needs to add and remove the pods of nodes.yaml. Give its pod serviceAccountName: weir.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: weir
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: weir-nodes
rules:
  - {apiGroups: [apps], resources: [statefulsets], resourceNames: [weir-nodes], verbs: [get]}
  - {apiGroups: [apps], resources: [statefulsets/scale], resourceNames: [weir-nodes], verbs: [get, update]}
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list]} # optional: tells why a pod was not made
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: weir-nodes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: weir-nodes}
subjects:
  - {kind: ServiceAccount, name: weir}
