// Package issuer makes a store an OpenID Connect issuer, which gives each run a short-lived identity token.
//
// The issuer's URL and its keys are in one record of the store, and encrypted if that is. So every server
// and worker on the store signs alike, and whoever can read the store can sign too.
//
// Three keys are published: the one that signs, the next, and the one before. So a cloud knows a key long
// before it signs, and still knows it while its tokens last.
package issuer

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/state"
)

// The paths of the two documents, below the issuer's URL.
const (
	DiscoveryPath = "/.well-known/openid-configuration"
	KeysPath      = "/.well-known/jwks.json"
)

// ErrNotSetUp tells that no [Issuer.SetUp] has been made on the store.
var ErrNotSetUp = errors.New("this store issues no identities; start a server on it with --public-url")

// Issuer signs with the keys of a store. It keeps nothing in memory, and is safe for concurrent use.
type Issuer struct {
	Store *state.Store
	// Lifetime is that of a token. The default is 15 minutes.
	Lifetime time.Duration
}

const recordKey, part = "access/issuer", "issuer"

type record struct {
	URL string `json:"url"`
	// Rotated is when Current began to sign.
	Rotated  time.Time        `json:"rotated"`
	Current  *jose.JSONWebKey `json:"current"`
	Next     *jose.JSONWebKey `json:"next"`
	Previous *jose.JSONWebKey `json:"previous,omitempty"` // its public half
}

func (i Issuer) read(ctx context.Context) (r record, version int64, err error) {
	stored, err := i.Store.Get(ctx, recordKey)
	if errors.Is(err, state.ErrNotFound) {
		return r, 0, ErrNotSetUp
	} else if err != nil {
		return r, 0, err
	}
	data, err := stored.Part(ctx, part)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, stored.Version, err
}

// edit writes the record if change reports that it has changed it, and removes the former keys from the history.
func (i Issuer) edit(ctx context.Context, change func(*record) (bool, error)) error {
	for {
		r, version, err := i.read(ctx)
		if err != nil && !errors.Is(err, ErrNotSetUp) {
			return err
		}
		if changed, err := change(&r); err != nil || !changed {
			return err
		}
		data, err := json.Marshal(r)
		if err == nil {
			_, err = i.Store.Put(ctx, recordKey, state.Change{Parts: map[string][]byte{part: data}, IfVersion: &version})
		}
		if err == nil {
			return i.Store.Prune(ctx, recordKey, state.Retention{})
		} else if !errors.Is(err, state.ErrConflict) {
			return err
		}
	}
}

// SetUp says under which URL the documents are served, and makes the first keys if there are none.
func (i Issuer) SetUp(ctx context.Context, address string) error {
	address = strings.TrimSuffix(address, "/")
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" || u.Scheme != "https" && (u.Scheme != "http" || !plainhttp.Loopback(u.Host)) {
		return errors.New("an issuer's URL must be https, or http on loopback, with no user, query or fragment")
	}
	return i.edit(ctx, func(r *record) (changed bool, err error) {
		changed, r.URL = r.URL != address, address
		for r.Current == nil && err == nil {
			err = r.rotate()
		}
		return changed, err
	})
}

// Rotate lets the next key sign, if the present one has done so for at least an age. Three rotations
// leave none of the former keys published.
func (i Issuer) Rotate(ctx context.Context, age time.Duration) error {
	return i.edit(ctx, func(r *record) (bool, error) {
		switch {
		case r.Current == nil:
			return false, ErrNotSetUp
		case age > 0 && time.Since(r.Rotated) < age:
			return false, nil
		}
		return true, r.rotate()
	})
}

func (r *record) rotate() error {
	private, err := rsa.GenerateKey(rand.Reader, 2048) // RS256 is the one algorithm that every cloud takes
	if err != nil {
		return err
	}
	key := &jose.JSONWebKey{Key: private, Algorithm: string(jose.RS256), Use: "sig"}
	thumbprint, err := key.Thumbprint(crypto.SHA256)
	key.KeyID = base64.RawURLEncoding.EncodeToString(thumbprint)
	if r.Current != nil {
		r.Previous = new(r.Current.Public())
	}
	r.Current, r.Next, r.Rotated = r.Next, key, time.Now().UTC()
	return err
}

// Token signs one, with more claims beside the usual. It makes an Issuer a workspace.Issuer.
func (i Issuer) Token(ctx context.Context, subject, audience string, claims map[string]string) (token string, expires time.Time, err error) {
	r, _, err := i.read(ctx)
	if err != nil {
		return "", expires, err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: r.Current}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", expires, fmt.Errorf("the issuer's key: %w", err)
	}
	more := map[string]any{}
	for name, value := range claims {
		more[name] = value
	}
	now := time.Now()
	expires = now.Add(cmp.Or(i.Lifetime, 15*time.Minute))
	token, err = jwt.Signed(signer).Claims(more).Claims(jwt.Claims{
		Issuer: r.URL, Subject: subject, Audience: jwt.Audience{audience}, ID: rand.Text(),
		IssuedAt: jwt.NewNumericDate(now), NotBefore: jwt.NewNumericDate(now.Add(-time.Minute)), Expiry: jwt.NewNumericDate(expires),
	}).Serialize()
	return token, expires, err
}

// Documents are all that a cloud needs to know of an issuer. They hold no secret.
type Documents struct {
	URL string `json:"url"`
	// Discovery is served at [DiscoveryPath], and Keys at [KeysPath].
	Discovery json.RawMessage `json:"discovery"`
	Keys      json.RawMessage `json:"keys"`
}

// Documents returns the present ones.
func (i Issuer) Documents(ctx context.Context) (*Documents, error) {
	r, _, err := i.read(ctx)
	if err != nil {
		return nil, err
	}
	keys := jose.JSONWebKeySet{Keys: []jose.JSONWebKey{r.Current.Public(), r.Next.Public()}}
	if r.Previous != nil {
		keys.Keys = append(keys.Keys, *r.Previous)
	}
	d := &Documents{URL: r.URL}
	d.Discovery, _ = json.Marshal(map[string]any{ // it is only text
		"issuer": r.URL, "jwks_uri": r.URL + KeysPath, "response_types_supported": []string{"id_token"},
		"subject_types_supported": []string{"public"}, "id_token_signing_alg_values_supported": []string{"RS256"},
		"claims_supported": strings.Fields("iss sub aud exp iat nbf jti namespace workspace phase run commit pool"),
	})
	d.Keys, err = json.Marshal(keys)
	return d, err
}
