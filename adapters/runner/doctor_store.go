package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// examineStore checks the store and its key, neither of which can be judged alone.
func (a *setup) examineStore(ctx context.Context) []finding {
	s := a.Settings
	_, local := location.Path(s.Store)
	access := "check the URL and its region, and that your cloud credentials may list, read, write and delete there"
	if local {
		access = "check the path, and that you may read and write there"
	}
	key := a.examineKey(ctx)
	if key.verdict == broken {
		s.Key = ""
	}
	store, closer, err := nigari.OpenStore(ctx, nigari.Options{Store: s.Store, Key: s.Key})
	if err == nil {
		defer closer.Close()
	}
	found := finding{sound, "store", location.Shown(s.Store), ""}
	switch {
	case errors.Is(err, state.ErrNoStore):
		found = finding{doubtful, "store", "there is none at " + location.Shown(s.Store), "`nigari apply` creates it; if you have one, name it with --store or in .nigari.yaml"}
	case errors.Is(err, state.ErrWrongKey):
		found = finding{doubtful, "store", "there is one at " + location.Shown(s.Store) + ", which cannot be checked without its key", ""}
		if key.verdict != broken {
			key = finding{broken, "key", err.Error(), "give the store's own key with --key or NIGARI_KEY; `nigari store rekey` sets or changes it"}
		}
	case errors.Is(err, state.ErrNewerFormat):
		found = finding{broken, "store", err.Error(), "upgrade nigari"}
	case err != nil:
		found = finding{broken, "store", err.Error(), access}
	default:
		probe := "doctor/" + strings.ToLower(rand.Text())
		if err = store.PutBlob(ctx, probe, strings.NewReader("")); err == nil {
			err = store.DeleteBlob(ctx, probe)
		}
		if err != nil {
			found = finding{doubtful, "store", fmt.Sprintf("it can be read, which is enough to plan, but not written: %v", err), access}
		}
	}
	return []finding{found, key}
}

// examineKey tries the key by itself. Its URL may be the key, so it is never shown.
func (a *setup) examineKey(ctx context.Context) finding {
	if a.Settings.Key == "" {
		return finding{doubtful, "key", "none is given, so states and Secrets are stored in the clear",
			"give --key before the first apply, or later run `nigari store rekey --new-key URL`"}
	}
	keeper, err := nigari.OpenKey(ctx, a.Settings.Key)
	if err != nil {
		return finding{broken, "key", err.Error(), "correct --key or NIGARI_KEY"}
	}
	defer closeIfOpen(keeper)
	sealed, err := keeper.Encrypt(ctx, make([]byte, 32))
	if err == nil {
		_, err = keeper.Decrypt(ctx, sealed)
	}
	if err != nil {
		return finding{broken, "key", err.Error(), "check that the key exists, and that your credentials may encrypt and decrypt with it"}
	}
	scheme, _, _ := strings.Cut(a.Settings.Key, "://")
	return finding{sound, "key", "the " + scheme + ":// key encrypts and decrypts", ""}
}

func (a *setup) examineServer(ctx context.Context) []finding {
	c, err := a.Connect()
	if err != nil {
		return []finding{{broken, "server", err.Error(), "correct --server, --ca-file or .nigari.yaml"}}
	}
	defer c.Close()
	reached := finding{sound, "server", a.Settings.Server + "; run doctor there for its OpenTofu, store and key", ""}
	who, err := c.Whoami(ctx)
	const getToken = "set NIGARI_TOKEN to one that an admin issues with `nigari token create`"
	switch {
	case errors.Is(err, auth.ErrNoToken):
		return []finding{{broken, "token", "none is set", getToken}}
	case client.CodeOf(err) == client.CodeUnauthenticated:
		return []finding{reached, {broken, "token", err.Error(), getToken}}
	case err != nil:
		return []finding{{broken, "server", err.Error(), "check the URL and that the server runs; for a private authority, give --ca-file"}}
	case !who.Reaches(a.Settings.Namespace):
		return []finding{reached, {doubtful, "token", fmt.Sprintf("%s does not reach the namespace %s", who.Name, a.Settings.Namespace),
			"choose one of " + strings.Join(who.Namespaces, ", ") + " with --namespace"}}
	}
	return []finding{reached, {sound, "token", who.Name, ""}}
}

// examineReplays says which of the namespace's Workspaces make a whole plan for each drift check, and why.
func (a *setup) examineReplays(ctx context.Context) (findings []finding) {
	e, err := a.Open(ctx, session.Existing)
	if err != nil {
		return nil // another check says so
	}
	defer e.Close()
	stored, err := e.List(ctx, manifest.KindWorkspace, a.Settings.Namespace, manifest.Selector{})
	if err != nil {
		return nil
	}
	for _, ws := range stored.Workspaces {
		if why := ws.Status.NotReplayed; why != "" {
			findings = append(findings, finding{sound, "replay", a.Name(ws.Metadata.Key()) + " makes a whole plan for each check: " + words.Line(why), ""})
		}
	}
	return findings
}
