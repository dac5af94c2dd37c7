package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/gateway/internal/config"
	"github.com/nigari-dev/nigari/adapters/gateway/internal/contract"
	"github.com/nigari-dev/nigari/adapters/gateway/internal/model"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/install"
)

// sources are the flags that say which providers to serve.
type sources struct {
	files, providers []string
	cacheDir         string
}

func (s *sources) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.files, "config", nil, "a `FILE` that describes one provider; may be repeated")
	flags.StringArrayVar(&s.providers, "provider", nil, "serve every type of `SOURCE[@VERSION]`, such as hashicorp/random; may be repeated")
	flags.StringVar(&s.cacheDir, "cache-dir", "", "the `DIR` of downloaded providers (default: nigari in the user's cache)")
}

// read takes the arguments for more files, as a shell expands --config *.yaml.
func (s *sources) read(args []string) (files []*config.File, err error) {
	var errs []error
	for _, path := range append(s.files, args...) {
		file, err := config.Load(path)
		files, errs = append(files, file), append(errs, err)
	}
	for _, source := range s.providers {
		file, err := config.ForProvider(source)
		files, errs = append(files, file), append(errs, err)
	}
	if len(files) == 0 {
		return nil, errors.New("name a provider with --config FILE or --provider SOURCE")
	}
	return files, errors.Join(errs...)
}

func (p Process) installer(s sources, log *slog.Logger) *install.Installer {
	if s.cacheDir = cmp.Or(s.cacheDir, environ.CacheDir(p.Env)); s.cacheDir != "" {
		s.cacheDir = filepath.Join(s.cacheDir, "install")
	}
	return install.New(install.Options{CacheDir: s.cacheDir, Env: p.Env, DockerConfig: true, Logger: log})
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

func (p Process) openAPICommand() *cobra.Command {
	var from sources
	var store string
	var options contract.Options
	cmd := &cobra.Command{
		Use: "openapi (--config FILE | --provider SOURCE)", Short: "Check a file, and print its contract",
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := from.read(args)
			if err != nil {
				return err
			} else if len(files) > 1 {
				return fmt.Errorf("a contract describes one provider, not %d", len(files))
			}
			installer := p.installer(from, nil)
			defer installer.Close()
			api, _, err := describe(cmd.Context(), installer, files[0])
			if err != nil {
				return err
			}
			options.Stateless = store == noStore
			document, err := contract.Generate(api, options)
			if err == nil {
				_, err = p.Stdout.Write(document)
			}
			return err
		},
	}
	from.addFlags(cmd)
	cmd.Flags().StringVar(&store, "store", "", "with `none`, describe a gateway that keeps no records")
	cmd.Flags().BoolVar(&options.NoAuth, "no-auth", false, "describe a gateway that asks for no token")
	return cmd
}
