package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/internal/test/testtree"
)

func TestPullsAModule(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	registry, dir := testregistry.Start(t), t.TempDir()
	pushed := registry.Module("acme/network", "1.4.0", testtree.Files{"main.tf": "# a network"})
	digest, err := pull(t.Context(), "oci://"+registry.Host+"/acme/network:1.4.0", dir)
	text, _ := os.ReadFile(filepath.Join(dir, "main.tf"))
	if err != nil || digest != pushed.Digest || string(text) != "# a network" {
		t.Errorf("it pulled %s, with %q: %v", digest, text, err)
	}
}
