# The runner and the gateway. The provider's release is beside its main. See CONTRIBUTING.md.
version: 2
project_name: nigari
before:
  hooks: [sh adapters/cmd/package/completions.sh]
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
nfpms:
  - formats: [deb, rpm]
    description: OpenTofu as a service
    homepage: https://github.com/nigari-dev/nigari
    maintainer: The nigari authors
    license: Apache-2.0
    section: admin
    dependencies: [systemd]
    recommends: [bubblewrap, ca-certificates, git]
    mtime: "{{ .CommitDate }}"
    scripts:
      postinstall: adapters/cmd/package/postinstall.sh
      preremove: adapters/cmd/package/preremove.sh
    contents:
      - {src: adapters/cmd/package/systemd/*.service, dst: /usr/lib/systemd/system/, file_info: {mode: 0644}}
      - {src: adapters/cmd/package/systemd/sysusers.conf, dst: /usr/lib/sysusers.d/nigari.conf, file_info: {mode: 0644}}
      - {dst: /etc/nigari, type: dir, file_info: {mode: 0755}}
      # These may hold secrets. systemd reads them as root.
      - {src: adapters/cmd/package/etc/*.env, dst: /etc/nigari/, type: config|noreplace, file_info: {mode: 0600}}
      - {src: adapters/cmd/package/etc/gateway.yaml, dst: /etc/nigari/gateway.yaml, type: config|noreplace, file_info: {mode: 0644}}
      - {src: bin/completions/nigari.bash, dst: /usr/share/bash-completion/completions/nigari, file_info: {mode: 0644}}
      - {src: bin/completions/nigari-gateway.bash, dst: /usr/share/bash-completion/completions/nigari-gateway, file_info: {mode: 0644}}
      - {src: bin/completions/*.fish, dst: /usr/share/fish/vendor_completions.d/, file_info: {mode: 0644}}
      - {src: bin/completions/_*, dst: /usr/share/zsh/vendor-completions/, packager: deb, file_info: {mode: 0644}}
      - {src: bin/completions/_*, dst: /usr/share/zsh/site-functions/, packager: rpm, file_info: {mode: 0644}}
      - {src: LICENSE, dst: /usr/share/doc/nigari/copyright, file_info: {mode: 0644}}
      # Under this name nigari is the provider, and OpenTofu looks in this folder by default.
      - src: ../../../../../../../../bin/nigari
        dst: /usr/share/terraform/plugins/registry.opentofu.org/nigari-dev/nigari/{{ .Version }}/linux_{{ .Arch }}/terraform-provider-nigari
        type: symlink
checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
changelog: {disable: true}
release: {disable: true}
