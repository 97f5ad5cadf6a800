apiVersion: v1
kind: ServiceAccount
metadata:
  name: overlay-controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: overlay-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodeoverlay-controller}
subjects:
  - {kind: ServiceAccount, name: overlay-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: overlay-controller-election
rules:
  # RBAC cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [overlay-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: overlay-controller-election
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: overlay-controller-election}
subjects:
  - {kind: ServiceAccount, name: overlay-controller}
