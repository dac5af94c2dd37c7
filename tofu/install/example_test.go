package install_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"github.com/nigari-dev/nigari/tofu/install"
)

func Example() {
	dir := exampleProject("2.3.0", "2.4.1", "3.0.0")
	defer os.RemoveAll(dir)

	// With Env: os.Environ(), the user's CLI configuration would apply too.
	installer := install.New(install.Options{Dir: dir, CacheDir: filepath.Join(dir, "cache")})
	defer installer.Close()

	provider, err := installer.Provider(context.Background(), install.Request{Source: "acme/widget", Version: "~> 2.0"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(provider.Address, provider.Version)
	fmt.Println(filepath.Base(provider.Path))
	// Output:
	// registry.opentofu.org/acme/widget 2.4.1
	// terraform-provider-widget_v2.4.1
}

// exampleProject makes a directory whose implied mirror holds acme/widget.
func exampleProject(versions ...string) string {
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	for _, version := range versions {
		pkg := filepath.Join(dir, "terraform.d/plugins/registry.opentofu.org/acme/widget", version, runtime.GOOS+"_"+runtime.GOARCH)
		err := errors.Join(os.MkdirAll(pkg, 0o755), os.WriteFile(filepath.Join(pkg, "terraform-provider-widget_v"+version), nil, 0o755))
		if err != nil {
			log.Fatal(err)
		}
	}
	return dir
}
