package session

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// DeclareFiles adds -f to a command.
func DeclareFiles(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil, "the `PATH` of a manifest or a folder of them, or - for standard input; repeatable")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
}

// NeedsFiles requires -f, and takes any arguments for more files.
func NeedsFiles(files *[]string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(*files) == 0 {
			return UsageError(cmd, errors.New("-f is missing: name the manifests' files or folders"))
		}
		*files = append(*files, args...) // as from -f *.yaml
		return nil
	}
}

// Load reads manifests, and the local modules that they name.
func (a *App) Load(ctx context.Context, paths []string) *workspace.Bundle {
	o := nigari.LoadOptions{Namespace: a.Settings.Namespace, Env: a.Process.Env}
	if slices.Contains(paths, "-") {
		o.Stdin = a.Stdin(ctx)
	}
	o.Exclude = a.OwnFolders()
	return nigari.Load(paths, o)
}

// OwnFolders returns the folders that nigari writes to, which are no part of any module.
func (a *App) OwnFolders() []string {
	var folders []string
	for _, place := range []string{strings.TrimPrefix(a.Settings.Store, "file://"), a.Settings.cacheDir} {
		if place == "" || strings.Contains(place, "://") {
			continue
		}
		if folder, err := filepath.Abs(place); err == nil {
			folders = append(folders, folder)
		}
	}
	return folders
}
