package runner

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/oci"
	"github.com/nigari-dev/nigari/tofu/module"
)

func (a *setup) moduleCommand() *cobra.Command {
	return session.Group("module", "Publish and fetch modules in OCI registries", a.modulePushCommand(), a.modulePullCommand())
}

func (a *setup) modulePushCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "push DIR oci://HOST/REPOSITORY[:TAG]",
		Short: "Publish a module, and print its digest",
		Long: `Publish a folder as a module that nigari and plain OpenTofu can both use, and print its digest.
It leaves out .git, .terraform, states, manifests and what .terraformignore lists.
Credentials are those of "docker login".`,
		Example: "  nigari module push ./network oci://registry.example/acme/network:1.4.0",
		Args:    session.Takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.transfer(args[1], "Push", func(client *oci.Client, ref oci.Reference) (string, error) {
				return module.Push(cmd.Context(), client, args[0], ref)
			})
		},
	}
}

func (a *setup) modulePullCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pull oci://HOST/REPOSITORY[:TAG|@DIGEST] DIR",
		Short:   "Fetch a module, and print its digest",
		Long:    "Fetch and verify a module, unpack it into a folder that is empty or absent, and print its digest.",
		Example: "  nigari module pull oci://registry.example/acme/network:1.4.0 ./network",
		Args:    session.Takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.transfer(args[0], "Pull", func(client *oci.Client, ref oci.Reference) (string, error) {
				return client.Pull(cmd.Context(), ref, args[1])
			})
		},
	}
}

// transfer pushes or pulls with a meter, and prints the digest.
func (a *setup) transfer(address, verb string, do func(*oci.Client, oci.Reference) (digest string, err error)) error {
	ref, err := oci.ParseReference(address)
	if err != nil {
		return err
	}
	meter := progress.NewMeter(a.Err)
	o := oci.Options{DockerConfig: true, CAFiles: a.Settings.RegistryCA, PlainHTTP: a.Settings.PlainHTTP, Progress: func(p oci.Progress) {
		meter.Set(fmt.Sprintf("%sing %s of %s", verb, progress.Bytes(p.Done), progress.Bytes(p.Total)))
	}}
	digest, err := do(oci.NewClient(o), ref)
	meter.Close()
	if err != nil {
		return err
	}
	a.Err.Say("%sed %s", verb, ref)
	a.Out.Say("%s", digest)
	return nil
}
