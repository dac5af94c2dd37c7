apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata:
  name: shop
  namespace: prod
  labels: {tier: web}
  annotations: {example.com/owner: Team Shop}
  generation: 3
spec:
  module:
    source: oci://registry.example/acme/shop//modules/web
    version: ">= 1.2, < 2"
    pullSecretRef: {name: registry}
  providers: [{name: cloud}]
  dependsOn: [{name: dns, namespace: infra}]
  varFiles: [prod.tfvars]
  vars: {replicas: 3, ratio: 0.1, zones: [a, b], extra: {note: null, public: false}}
  varsFrom:
    - workspaceOutputRef: {name: vpc, namespace: infra, output: subnet_id}
      default: null
    - secretRef: {name: shop, key: tls.key}
      varName: tls_key
  imports:
    - {to: 'module.db["a"].aws_db_instance.main[0]', id: db-1}
    - to: aws_instance.web
      idFrom: {secretRef: {name: shop, key: instance}}
  outputs:
    secretName: shop-results
    readers:
      - "*"
      - billing//report-*
      - {workspace: cdn, namespace: edge, outputs: [url]}
      - {token: ci-*}
      - {issuer: https://ci.example, subject: "repo:acme@1/*", claims: {ref: refs/heads/main}}
    sensitive: withhold
    exportTo: s3://acme-outputs/shop.tfstate
  refresh: {interval: 1h30m, mode: apply}
  approval: destructive
  volatile: ['null_resource.build[0].triggers.time', output.built]
  deletionPolicy: Destroy
  destroyImported: true
  deletionProtection: true
  suspend: true
  timeout: 45m
  backend: replace
  tofu: {version: "~> 1.11"}
  lockFile: ../aws.lock.hcl
  stateFrom: s3://acme-state/shop.tfstate?region=eu-west-1
  movedFrom: {name: store}
  pool: private-net
---
apiVersion: nigari.dev/v1alpha1
kind: Provider
metadata: {name: cloud, namespace: prod}
spec:
  source: hashicorp/aws
  version: "~> 6.0"
  alias: eu
  config: {region: eu-west-1, default_tags: {tags: {team: shop}}}
  configFrom: [{attribute: secret_key, secretRef: {name: aws, key: secret}}]
  env: {AWS_PROFILE: prod}
  envFrom: [{name: AWS_ACCESS_KEY_ID, secretRef: {name: aws, key: id}}]
  credentials: {helper: aws-prod}
---
apiVersion: v1
kind: Secret
metadata: {name: shop, namespace: prod}
type: Opaque
data: {tls.key: AP8Q}
from:
  token: {env: SHOP_TOKEN}
  instance: {file: instance.txt}
  password: {url: "awssecretsmanager://shop?region=eu-west-1"}
---
apiVersion: nigari.dev/v1alpha1
kind: Namespace
metadata: {name: prod}
spec:
  minimumApproval: manual
  secondPerson: true
  requirePolicy: true
  allow: {pools: [private-net], helpers: [aws-prod], urls: ["s3://acme-state/*"]}
---
apiVersion: nigari.dev/v1alpha1
kind: RemoteState
metadata: {name: vpc, namespace: infra}
spec:
  url: s3://acme-state/vpc.tfstate
  outputs: {readers: [], sensitive: share}
