#!/bin/sh
# Writes the programs' shell completions into bin/completions. It builds them as the release
# does, so that Go compiles them only once.
set -e

CGO_ENABLED=0 go build -trimpath -tags disable_grpc_modules -o bin/completions/ ./adapters/cmd/nigari ./adapters/cmd/nigari-gateway
cd bin/completions
for program in nigari nigari-gateway; do
	"./$program" completion bash >"$program.bash"
	"./$program" completion zsh >"_$program"
	"./$program" completion fish >"$program.fish"
	rm "$program"
done
