package runner

import (
	_ "embed"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
)

// manifestSchema is written by `make docs`, from the types of package manifest and their comments.
//
//go:embed schema.json
var manifestSchema string

func (a *setup) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of manifests, for an editor",
		Long: `Print the JSON Schema of manifests. An editor that uses the YAML language server then
completes, explains and checks each file that starts with this line:

  # yaml-language-server: $schema=nigari.schema.json`,
		Example:           "  nigari schema >nigari.schema.json",
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		Run:               func(*cobra.Command, []string) { a.Out.Print(manifestSchema) },
	}
}
