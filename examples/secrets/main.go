// Secrets embeds the engine with a source of secrets of its own: a folder with
// NAMESPACE/NAME/KEY files, as a secret manager's agent would keep.
//
//	go run ./examples/secrets /run/secrets infra/
package main

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// folder is a [workspace.Secrets]. The engine asks it for each secret that the store lacks,
// masks the values, and runs a Workspace again when one that it reads has changed.
type folder struct{ fs.FS }

func (f folder) Secret(_ context.Context, key manifest.Key) (map[string][]byte, error) {
	dir := path.Join(key.Namespace, key.Name)
	entries, err := fs.ReadDir(f, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, workspace.ErrNotFound
	} else if err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	for _, entry := range entries {
		if values[entry.Name()], err = fs.ReadFile(f, path.Join(dir, entry.Name())); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: secrets FOLDER MANIFESTS...")
	}
	o := nigari.Options{Create: true, Env: os.Environ(), Secrets: folder{os.DirFS(os.Args[1])}}
	report, err := apply(context.Background(), o, os.Args[2:])
	if err = errors.Join(err, report.Err()); err != nil {
		log.Fatal(err)
	}
}

func apply(ctx context.Context, o nigari.Options, paths []string) (workspace.Report, error) {
	engine, err := nigari.Open(ctx, o)
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	return engine.Apply(ctx, nigari.Load(paths, nigari.LoadOptions{}), workspace.ApplyOptions{})
}
