package filetree

import (
	"os"
	"strings"
)

// VariableFiles returns the names of the files in dir that OpenTofu loads unasked.
func VariableFiles(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // whoever reads the module reports that
	for _, e := range entries {
		if name := strings.TrimSuffix(e.Name(), ".json"); name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars") {
			names = append(names, e.Name())
		}
	}
	return names
}
