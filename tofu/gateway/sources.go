package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/contract"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/install"
)

// Sources say which providers to serve, and where they are installed from.
type Sources struct {
	// Files each describe one provider, and the API that it is served as.
	Files []string
	// Providers are each SOURCE[@VERSION], such as hashicorp/random. All their types are served.
	Providers []string
	// Env is the environment, such as [os.Environ], from which files take their variables. A
	// provider gets only PATH, proxies and certificates of it.
	Env []string
	// CacheDir holds downloaded providers. The default is "nigari" in the user's cache directory, as Env names it.
	CacheDir string
}

func (s Sources) read() (files []*config.File, err error) {
	var errs []error
	for _, path := range s.Files {
		file, err := config.Load(path)
		files, errs = append(files, file), append(errs, err)
	}
	for _, source := range s.Providers {
		file, err := config.ForProvider(source)
		files, errs = append(files, file), append(errs, err)
	}
	if len(files) == 0 {
		return nil, errors.New("no provider is named")
	}
	return files, errors.Join(errs...)
}

func (s Sources) installer(log *slog.Logger) *install.Installer {
	cache := cmp.Or(s.CacheDir, environ.CacheDir(s.Env))
	if cache != "" {
		cache = filepath.Join(cache, "install")
	}
	return install.New(install.Options{CacheDir: cache, Env: s.Env, DockerConfig: true, Logger: log})
}

// Contract checks the sources, which must name one provider, and returns the OpenAPI document that a
// handler with that access would serve. It needs none of the provider's credentials.
func Contract(ctx context.Context, s Sources, a Access) ([]byte, error) {
	files, err := s.read()
	if err != nil {
		return nil, err
	} else if len(files) > 1 {
		return nil, fmt.Errorf("a contract describes one provider, not %d", len(files))
	}
	installer := s.installer(nil)
	defer installer.Close()
	api, _, err := describe(ctx, installer, files[0])
	if err != nil {
		return nil, err
	}
	return contract.Generate(api, contract.Options{Stateless: a.Stateless, NoAuth: a.NoAuth})
}

// describe installs a file's provider, and checks the file against its schema. It configures nothing.
func describe(ctx context.Context, installer *install.Installer, file *config.File) (api *model.API, binary string, err error) {
	field, version := "provider.binary_path", ""
	if file.Provider.Source == "" {
		if binary, err = filepath.Abs(file.Provider.BinaryPath); err != nil {
			return nil, "", err
		}
	} else {
		field = "provider.source"
		installed, err := installer.Provider(ctx, install.Request{Source: file.Provider.Source, Version: file.Provider.Version})
		if err != nil {
			return nil, "", file.Errorf(field, "%w", err)
		}
		binary, version = installed.Path, installed.Version
	}
	provider, err := tofu.Start(ctx, binary, tofu.Options{})
	if err != nil {
		return nil, "", file.Errorf(field, "%w", err)
	}
	defer provider.Close()
	api, err = model.Build(file, provider.Schema(), version)
	return api, binary, err
}
