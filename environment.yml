# The real programs that the tests, the benchmarks and the demo run against.
# `make tools` installs them into .tools with micromamba, without root.
channels:
  - conda-forge
dependencies:
  - opentofu=1.11.5
  - terraform-provider-archive
  - terraform-provider-local
  - terraform-provider-null
  - terraform-provider-random
  - terraform-provider-time
  - terraform-provider-tls
  - terraform-provider-postgresql
  - terraform-provider-grafana
  - terraform-provider-http
  - terraform-provider-kubernetes
  - terragrunt=1.0.6
  - oras
  - seaweedfs
  - vault
  - postgresql
  - bubblewrap
  - temporalio-cli
  - golangci-lint=2.12.2
