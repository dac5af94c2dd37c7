package workspaces

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/keptfiles"
)

// parentFolder stands for ".." below --out, so that nothing is written outside it.
const parentFolder = "_parent"

// fileRecord is a line of `files` for programs.
type fileRecord struct {
	Path    string `json:"path"`
	Mode    string `json:"mode,omitempty"`
	Size    int    `json:"size"`
	Link    string `json:"link,omitempty"`
	Omitted string `json:"omitted,omitempty"`
}

func (a *commands) filesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "files NAME [VERSION]",
		Short: "List or fetch what a module wrote beside itself",
		Long: `List the files that applies wrote in and beside a Workspace's module, or fetch them. They are
kept with the state, and may hold secrets as it does. VERSION is one of the state's history.

Paths start at the module's folder. With --out, DIR stands for that folder and DIR/` + parentFolder + `
for the one above it. Files of the same name there are overwritten.`,
		Example:           "  nigari files cluster\n  nigari files cluster --out ./fetched",
		Args:              session.Takes(1, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.stateVersions),
	}
	out := cmd.Flags().String("out", "", "write the files below `DIR`")
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) (err error) {
		var version int64
		if len(args) == 2 {
			if version, err = a.stateVersion(args); err != nil {
				return err
			}
		}
		archive, err := e.PullFiles(ctx, a.Key(args[0]), version)
		if err != nil {
			return err
		}
		files, err := keptfiles.Decode(archive)
		if err == nil && *out != "" {
			files, err = writeFiles(*out, files)
		}
		if err != nil {
			return err
		}
		return a.listFiles(args[0], files, format.Value)
	})
	return cmd
}

// writeFiles returns the files with the paths that it gave them.
func writeFiles(dir string, files []keptfiles.File) ([]keptfiles.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	tree, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	for i, f := range files {
		if f.Omitted != "" {
			continue
		}
		name := withoutParents(f.Path)
		if err := f.Place(tree, name); err != nil {
			return nil, fmt.Errorf("writing %s below %s: %w", name, dir, err)
		}
		files[i].Path = path.Join(filepath.ToSlash(dir), name)
	}
	return files, nil
}

// withoutParents replaces each ".." that a clean path starts with.
func withoutParents(name string) string {
	if rest, found := strings.CutPrefix(name, "../"); found {
		return parentFolder + "/" + withoutParents(rest)
	}
	return name
}

func (a *commands) listFiles(name string, files []keptfiles.File, format string) error {
	records, rows := []fileRecord{}, [][]terminal.Cell{}
	for _, f := range files {
		record := fileRecord{Path: f.Path, Mode: f.Mode.String(), Size: len(f.Content), Link: f.Link, Omitted: f.Omitted}
		size, note := progress.Bytes(int64(record.Size)), ""
		switch {
		case f.Mode.IsDir():
			continue
		case f.Omitted != "":
			record.Mode, size, note = "", "", "not kept: "+f.Omitted
		case f.Link != "":
			size, note = "", "a link to "+f.Link
		}
		records, rows = append(records, record), append(rows, terminal.Row(record.Path, size, record.Mode, note))
	}
	switch {
	case format != "table":
		return a.PrintData(format, records)
	case len(rows) == 0:
		a.Err.Say("%s keeps no files.", name)
	default:
		a.Out.Table([]string{"PATH", "SIZE", "MODE", "NOTE"}, rows)
	}
	return nil
}
