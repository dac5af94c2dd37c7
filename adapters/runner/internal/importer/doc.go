// Package importer has only tests, which move estates with the real tools. Below it, terragrunt
// and roots read an estate, partial evaluates its HCL, and estate writes its manifests.
package importer
