# Three Workspaces that need nothing but OpenTofu: their resources are all terraform_data.
apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: network}
spec:
  module: {source: ./modules/network}
  vars: {cidr: 10.20.0.0/16}
---
apiVersion: v1
kind: Secret
metadata: {name: database}
stringData: {password: not-a-real-password}
---
apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: database}
spec:
  module: {source: ./modules/database}
  approval: destructive
  varsFrom:
    - workspaceOutputRef: {name: network, output: subnets}
      default: {a: 192.0.2.0/24}
    - secretRef: {name: database, key: password}
---
apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: app}
spec:
  module: {source: ./modules/app}
  deletionPolicy: Destroy
  vars: {release: 1.10}
  varsFrom:
    - workspaceOutputRef: {name: network, output: subnets}
      default: {a: 192.0.2.0/24}
    - workspaceOutputRef: {name: database, output: url}
      varName: database_url
      default: postgres://placeholder
