package drivers_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"gocloud.dev/secrets"
	_ "gocloud.dev/secrets/awskms" // for stores whose marker has no key_name

	"github.com/nigari-dev/nigari/state"
)

const arnPrefix = "arn:aws:kms:us-east-1:111122223333:"

// fakeKMS answers as the API reference of AWS KMS says. It has the keys "old" and "new". A
// ciphertext is a key's ID, the encryption context and the plaintext.
type fakeKMS struct {
	endpoint string
	aliases  sync.Map // from alias/NAME to a key's ID
	kmsQuirks
}

type kmsQuirks struct{ deniesDescribe, ignoresKeyID bool }

func startKMS(t *testing.T, quirks kmsQuirks) *fakeKMS {
	k := &fakeKMS{kmsQuirks: quirks}
	k.aliases.Store("alias/old", "old")
	k.aliases.Store("alias/new", "new")
	server := httptest.NewServer(k)
	t.Cleanup(server.Close)
	k.endpoint = server.URL
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return k
}

func (k *fakeKMS) url(id string) string {
	return "awskms:///" + id + "?region=us-east-1&context_store=prod&endpoint=" + k.endpoint
}

func (k *fakeKMS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in struct {
		KeyID                     string `json:"KeyId"`
		Plaintext, CiphertextBlob []byte
		EncryptionContext         map[string]string
	}
	_ = json.NewDecoder(r.Body).Decode(&in)
	action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "TrentService.")
	if action == "Decrypt" && k.ignoresKeyID {
		in.KeyID = ""
	}
	id := strings.TrimPrefix(strings.TrimPrefix(in.KeyID, arnPrefix), "key/")
	if target, ok := k.aliases.Load(id); ok {
		id = target.(string)
	}
	context := fmt.Sprint(in.EncryptionContext, "\n")
	under, rest, _ := bytes.Cut(in.CiphertextBlob, []byte("\n"))
	plaintext, sameContext := bytes.CutPrefix(rest, []byte(context))

	answer := func(member string, value any) {
		_ = json.NewEncoder(w).Encode(map[string]any{member: value, "KeyId": arnPrefix + "key/" + string(under)})
	}
	refuse := func(exception string) {
		w.WriteHeader(http.StatusBadRequest)
		answer("__type", exception)
	}
	switch {
	case action == "DescribeKey" && k.deniesDescribe:
		refuse("AccessDeniedException")
	case id != "" && id != "old" && id != "new":
		refuse("NotFoundException")
	case action == "DescribeKey":
		answer("KeyMetadata", map[string]string{"Arn": arnPrefix + "key/" + id})
	case action == "Encrypt":
		answer("CiphertextBlob", append([]byte(id+"\n"+context), in.Plaintext...))
	case id != "" && id != string(under):
		refuse("IncorrectKeyException")
	case !sameContext:
		refuse("InvalidCiphertextException")
	default:
		answer("Plaintext", plaintext)
	}
}

func TestOnlyTheAWSKeyInUseOpensAStore(t *testing.T) {
	for _, quirks := range []kmsQuirks{{}, {deniesDescribe: true}, {ignoresKeyID: true}} {
		kms, b := startKMS(t, quirks), state.NewMemory()
		s, err := state.Open(t.Context(), b, state.Options{Create: true, Keeper: keeper(t, kms.url("alias/old"))})
		must(t, err)
		must(t, s.Rekey(t.Context(), keeper(t, kms.url("new")), nil))
		for id, want := range map[string]error{
			"new": nil, arnPrefix + "key/new": nil, "alias/new": nil, arnPrefix + "alias/new": nil,
			"old": state.ErrWrongKey, arnPrefix + "key/old": state.ErrWrongKey, "alias/old": state.ErrWrongKey,
			"missing": state.ErrWrongKey, "alias/missing": state.ErrWrongKey,
		} {
			if _, err := state.Open(t.Context(), b, state.Options{Keeper: keeper(t, kms.url(id))}); !errors.Is(err, want) {
				t.Errorf("%+v: %s: %v; want %v", quirks, id, err, want)
			}
		}
	}
}

func TestAnAWSAliasThatWasMovedOpensItsStoreAndRekeysItOnlyWhenAsked(t *testing.T) {
	for name, open := range map[string]func(url string) state.Keeper{
		"with a key_name": func(url string) state.Keeper { return keeper(t, url) },
		"without": func(url string) state.Keeper {
			k, err := secrets.OpenKeeper(t.Context(), url)
			must(t, err)
			t.Cleanup(func() { k.Close() })
			return k
		},
	} {
		t.Run(name, func(t *testing.T) {
			kms, dir := startKMS(t, kmsQuirks{}), t.TempDir()
			m, alias := newMachine(t, dir), kms.url("alias/nigari")
			kms.aliases.Store("alias/nigari", "old")
			_, err := state.Open(t.Context(), backend(t, dir), state.Options{Create: true, Keeper: open(alias)})
			must(t, err)
			for _, id := range []string{"old", arnPrefix + "key/old", "alias/nigari", "alias/old"} {
				m.run(0, "sound", "store", "check", "--key", kms.url(id))
			}
			m.run(1, "the key in use is "+arnPrefix+"key/old", "store", "check", "--key", kms.url("new"))
			m.run(1, "NotFoundException", "store", "check", "--key", kms.url("alias/missing"))

			kms.aliases.Store("alias/nigari", "new")
			m.run(0, "sound", "store", "check", "--key", alias)
			m.run(1, "give it as --new-key too", "store", "rekey", "--key", alias)
			m.run(0, "sound", "store", "check", "--key", kms.url("old"))
			m.run(0, "under the new key", "store", "rekey", "--key", alias, "--new-key", alias)
			m.run(0, "under the new key", "store", "rekey", "--key", alias)
			for _, retired := range []string{"old", "alias/old"} {
				m.run(1, "the key in use is "+arnPrefix+"key/new", "store", "rekey", "--key", kms.url(retired))
			}
		})
	}
}
