# The runner and the gateway. The provider's release is beside its main. See CONTRIBUTING.md.
version: 2
project_name: nigari
builds:
  - &program
    id: nigari
    main: ./adapters/cmd/nigari
    binary: nigari
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [disable_grpc_modules]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: nigari-gateway
    main: ./adapters/cmd/nigari-gateway
    binary: nigari-gateway
archives:
  - files: [LICENSE, README.md]
    format_overrides:
      - {goos: windows, formats: [zip]}
checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
changelog: {disable: true}
release: {disable: true}
