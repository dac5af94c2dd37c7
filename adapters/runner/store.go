package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/state"
)

func (a *setup) storeCommand() *cobra.Command {
	return session.Group("store", "Check, copy, encrypt and prune a store",
		a.storeCheckCommand(), a.storeCopyCommand(), a.storeRekeyCommand(), a.storePruneCommand())
}

func (a *setup) openStore(ctx context.Context, key string) (*state.Store, io.Closer, error) {
	store, closer, err := nigari.OpenStore(ctx, nigari.Options{Store: a.Settings.Store, Key: key, Env: a.Process.Env})
	return store, closer, session.ExplainStore(a.Settings.Store, err)
}

func (a *setup) storeCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Verify every record",
		Long:  "Read and verify every record, with its history, and every log and snapshot. It changes nothing.",
		Args:  session.Takes(0, 0),
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, _ []string) error {
			report, err := e.CheckStore(ctx)
			if err != nil {
				return err
			}
			for _, damage := range report.Damage {
				a.Out.Say("%v", damage)
			}
			if report.Rekeying {
				a.Warn("a rekey was interrupted; run `nigari store rekey` again to finish it")
			}
			read := fmt.Sprintf("Checked %s, %s and %s", words.Count(report.Records, "record"),
				words.Count(report.States, "state"), words.Count(report.Blobs, "blob"))
			if len(report.Damage) > 0 {
				a.Out.Say("%s: %d damaged.", read, len(report.Damage))
				return session.ExitFailed
			}
			a.Out.Say("%s: all are sound.", read)
			return nil
		}),
	}
}

func (a *setup) storeCopyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy FROM TO",
		Short: "Move or back up a store",
		Long: `Copy a store between any two directories or buckets. The source may be in use.
Running it again resumes a copy, or brings a backup up to date. It needs no key: the copy
opens with the same one.`,
		Example: "  nigari store copy ./.nigari s3://acme-nigari/prod",
		Args:    session.Takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if liesWithin(args[1], args[0]) {
				return errors.New("the copy would lie inside the store that it is made from")
			}
			var backends [2]state.Backend
			for i, place := range args {
				backend, err := nigari.OpenBackend(ctx, place)
				if err != nil {
					return err
				}
				defer closeIfOpen(backend)
				backends[i] = backend
			}
			meter := progress.NewMeter(a.Err)
			err := state.Copy(ctx, backends[0], backends[1], func(p state.Progress) {
				meter.Set(fmt.Sprintf("Copying %d of %d", p.Done, p.Total))
			})
			meter.Close()
			if errors.Is(err, state.ErrNoStore) {
				return fmt.Errorf("copy from %s: %w", location.Shown(args[0]), err)
			} else if err != nil {
				return err
			}
			a.Out.Say("Copied %s to %s.", location.Shown(args[0]), location.Shown(args[1]))
			return nil
		},
	}
}

// liesWithin reports whether a place is the other, or below it, as far as their names tell.
func liesWithin(place, other string) bool {
	name := func(place string) string {
		if dir, ok := location.Path(place); ok {
			dir, _ = filepath.Abs(dir)
			return filepath.ToSlash(dir) + "/"
		}
		bucket, query, _ := strings.Cut(place, "?")
		return query + " " + strings.TrimSuffix(bucket, "/") + "/"
	}
	return strings.HasPrefix(name(place), name(other))
}

func (a *setup) storeRekeyCommand() *cobra.Command {
	var newKey string
	cmd := &cobra.Command{
		Use:   "rekey",
		Short: "Encrypt a store, or change its key",
		Long: `Encrypt the whole store, history included, under a new data key.

--key opens the store, and --new-key is its key from then on. With --new-key alone, this
encrypts a plain store; with --key alone, it renews the data key under the same key.
If it is interrupted, the store works with the new key: run the same command again.`,
		Example: `  nigari store rekey --new-key awskms://alias/nigari?region=eu-west-1
  nigari store rekey --key file://old.key --new-key hashivault://nigari`,
		Args: session.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if a.Settings.Server != "" {
				return errors.New("a server is never sent a key: name its store with --store, and restart it with the new key")
			}
			renewing := newKey == ""
			if renewing {
				newKey = a.Settings.Key
			}
			if newKey == "" {
				return session.UsageError(cmd, errors.New("--new-key is missing"))
			}
			store, closer, err := a.openStore(ctx, a.Settings.Key)
			if errors.Is(err, state.ErrWrongKey) { // as after an interrupted rekey
				if again, againCloser, againErr := a.openStore(ctx, newKey); againErr == nil {
					store, closer, err = again, againCloser, nil
				}
			}
			if err != nil {
				return err
			}
			defer closer.Close()
			keeper, err := nigari.OpenKey(ctx, newKey)
			if err != nil {
				return fmt.Errorf("--new-key: %w", err)
			}
			defer closeIfOpen(keeper)
			if renewing {
				err := location.CheckKeyInUse(ctx, a.Settings.Store, keeper)
				if errors.Is(err, state.ErrWrongKey) {
					return fmt.Errorf("%w\nTo move the store to the key that --key now stands for, give it as --new-key too", err)
				} else if err != nil {
					return err
				}
			}
			meter := progress.NewMeter(a.Err)
			err = store.Rekey(ctx, keeper, func(p state.Progress) { meter.Set(fmt.Sprintf("Encrypting %d of %d", p.Done, p.Total)) })
			meter.Close()
			if err == nil {
				a.Out.Say("The store is encrypted under the new key. Give that as --key from now on.")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&newKey, "new-key", "", "the `URL` of the key to encrypt with")
	session.BindVariable(cmd.Flags().Lookup("new-key"))
	return cmd
}

func (a *setup) storePruneCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "prune",
		Short: "Remove what retention no longer keeps",
		Long: `Remove the old states, runs, logs and module snapshots that retention no longer keeps.
What a current Workspace, a destroy or an orphan's restore needs always stays.`,
		Args: session.Takes(0, 0),
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, _ []string) error {
			removed, err := e.Prune(ctx)
			if err == nil {
				a.Out.Say("Removed %s.", words.Count(removed, "object"))
			}
			return err
		}),
	}
}

// closeIfOpen closes a backend or a key that holds a connection.
func closeIfOpen(resource any) {
	if closer, ok := resource.(io.Closer); ok {
		_ = closer.Close()
	}
}
