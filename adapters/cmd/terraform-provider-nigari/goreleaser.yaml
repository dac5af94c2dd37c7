# The files that a provider registry asks for. Run it from the top of the repository.
version: 2
project_name: terraform-provider-nigari
dist: dist/provider
before:
  hooks:
    - mkdir -p dist
    - cp adapters/cmd/terraform-provider-nigari/registry-manifest.json dist/{{ .ProjectName }}_{{ .Version }}_manifest.json
builds:
  - main: ./adapters/cmd/terraform-provider-nigari
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
archives:
  - formats: [zip]
    files: [LICENSE]
checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files:
    - glob: dist/{{ .ProjectName }}_{{ .Version }}_manifest.json
signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]
changelog: {disable: true}
release: {disable: true}
