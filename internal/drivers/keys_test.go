package drivers_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	vaultapi "github.com/hashicorp/vault/api"

	_ "github.com/nigari-dev/nigari/internal/drivers"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
)

// rawKey encodes differently in the two alphabets of base64.
var rawKey = bytes.Repeat([]byte{0xfb, 0xff}, 16)

func keeper(t *testing.T, url string) state.Keeper {
	t.Helper()
	k, err := location.Key(t.Context(), url)
	must(t, err)
	return k
}

func TestLocalKeyIsTheSameInEverySpelling(t *testing.T) {
	standard := base64.StdEncoding.EncodeToString(rawKey)
	file := filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(file, []byte("\ufeff"+standard+"\r\n"), 0o600))
	b := state.NewMemory()
	for _, url := range []string{"base64key://" + standard, "base64key://" + base64.URLEncoding.EncodeToString(rawKey), "file://" + file} {
		if _, err := state.Open(t.Context(), b, state.Options{Create: true, Keeper: keeper(t, url)}); err != nil {
			t.Errorf("%s: %v", url, err)
		}
	}
	if k := keeper(t, ""); k != nil {
		t.Errorf("no URL gave %v", k)
	}
}

func TestBadKeyIsRefusedWithoutBeingRepeated(t *testing.T) {
	for _, url := range []string{"base64key://", "base64key://aHVudGVyMg==", "aHVudGVyMg==", "base64://aHVudGVyMg==", "://aHVudGVyMg==", "file://" + os.DevNull} {
		if k, err := location.Key(t.Context(), url); k != nil || err == nil || strings.Contains(err.Error(), "aHVudGVyMg") {
			t.Errorf("%q: %v, %v", url, k, err)
		}
	}
}

func TestVaultTransit(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	vault := testenv.Vault(t)
	testenv.Setenv(t, vault.Env)
	local := keeper(t, "base64key://"+base64.StdEncoding.EncodeToString(rawKey))
	seed(t, dir)
	t.Run("StateIsRecoveredByTheManual", func(t *testing.T) {
		recoversByTheManual(t, keeper(t, "hashivault://manual"), append(vault.Env, "NAME=manual")...)
	})

	var old state.Keeper
	for _, next := range []state.Keeper{keeper(t, "hashivault://first"), local, keeper(t, "hashivault://second")} {
		s, err := state.Open(ctx, backend(t, dir), state.Options{Keeper: old})
		must(t, err)
		must(t, s.Rekey(ctx, next, nil))
		if _, err := state.Open(ctx, backend(t, dir), state.Options{Keeper: old, Create: true}); !errors.Is(err, state.ErrWrongKey) {
			t.Errorf("the old key: %v; want ErrWrongKey", err)
		}
		old = next
	}
	if _, err := state.Open(ctx, backend(t, dir), state.Options{Keeper: keeper(t, "hashivault://first")}); !errors.Is(err, state.ErrWrongKey) {
		t.Errorf("another transit key: %v; want ErrWrongKey", err)
	}
	client, err := vaultapi.NewClient(nil)
	must(t, err)
	_, err = client.Logical().Write("transit/keys/second/rotate", nil)
	must(t, err)
	s, err := state.Open(ctx, backend(t, dir), state.Options{Keeper: old})
	must(t, err)
	if data, err := s.ReadVersion(ctx, "app", 1); !bytes.Equal(data, document) {
		t.Errorf("read %s, %v", data, err)
	}
}
