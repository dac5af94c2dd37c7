package: main
output: client.go
generate: {models: true, client: true}
# Without this, a patch would send null for, and so remove, each attribute that it leaves out.
output-options: {nullable-type: true}
