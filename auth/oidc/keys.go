package oidc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	keysMaxAge = 15 * time.Minute // so that a withdrawn key stops working
	keysGrace  = 24 * time.Hour   // how long known keys serve while the issuer is down
	keysPause  = 5 * time.Second  // between attempts, whatever tokens arrive
	maxAnswer  = 1 << 20
)

func algorithms[T ~string]() []T {
	return []T{"RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "PS256", "PS384", "PS512", "EdDSA"}
}

// keySet holds an issuer's public keys. go-oidc's own asks the issuer again for each bad
// signature, keeps withdrawn keys, and reports an outage as a bad token.
type keySet struct {
	issuer string
	client *http.Client
	now    func() time.Time
	turn   chan struct{}
	known  atomic.Pointer[knownKeys]
}

type knownKeys struct {
	keys           []jose.JSONWebKey
	fetched, tried time.Time
	err            error // of the last attempt
}

func (k *knownKeys) has(id string) bool {
	return slices.ContainsFunc(k.keys, func(key jose.JSONWebKey) bool { return id == "" || key.KeyID == id })
}

func newKeySet(issuer string, o Options) *keySet {
	s := &keySet{issuer: issuer, client: bounded(o.Client), now: o.Now, turn: make(chan struct{}, 1)}
	s.known.Store(&knownKeys{})
	return s
}

// load makes the keys recent enough to judge a token that names the key id.
func (s *keySet) load(ctx context.Context, id string) error {
	if k := s.known.Load(); k.has(id) {
		// While one caller waits for a slow issuer, the others go on with what is known.
		if age := s.now().Sub(k.fetched); age < keysMaxAge || age < keysGrace && len(s.turn) > 0 {
			return nil
		}
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	k := *s.known.Load()
	if s.now().Sub(k.tried) >= keysPause {
		// The answer is everyone's, so one caller's leaving must not spoil it.
		keys, err := s.fetch(context.WithoutCancel(ctx))
		k.tried, k.err = s.now(), err
		if err == nil {
			k.keys, k.fetched = keys, k.tried
		}
		s.known.Store(&k)
	}
	if k.err != nil && (!k.has(id) || s.now().Sub(k.fetched) > keysGrace) {
		return fmt.Errorf("%w: %s: %w", ErrUnavailable, s.issuer, k.err)
	}
	return nil
}

func (s *keySet) fetch(ctx context.Context) ([]jose.JSONWebKey, error) {
	var discovery struct {
		Issuer string `json:"issuer"`
		Keys   string `json:"jwks_uri"`
	}
	if err := getJSON(ctx, s.client, strings.TrimSuffix(s.issuer, "/")+"/.well-known/openid-configuration", "", &discovery); err != nil {
		return nil, fmt.Errorf("discovery: %w", err)
	}
	if discovery.Issuer != s.issuer {
		return nil, fmt.Errorf("it calls itself %.200q", discovery.Issuer)
	}
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := getJSON(ctx, s.client, discovery.Keys, "", &set); err != nil {
		return nil, fmt.Errorf("its keys: %w", err)
	}
	var keys []jose.JSONWebKey
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("it has no signing key of a known type")
	}
	return keys, nil
}

// VerifySignature implements go-oidc's KeySet.
func (s *keySet) VerifySignature(_ context.Context, token string) ([]byte, error) {
	signed, err := jose.ParseSignedCompact(token, algorithms[jose.SignatureAlgorithm]())
	if err != nil {
		return nil, err
	}
	id := signed.Signatures[0].Header.KeyID
	for _, key := range s.known.Load().keys {
		if id == "" || key.KeyID == id {
			if payload, err := signed.Verify(key); err == nil {
				return payload, nil
			}
		}
	}
	return nil, errors.New("no key of its issuer signed it")
}

// getJSON repeats neither the address nor the answer in an error.
func getJSON(ctx context.Context, client *http.Client, address, bearer string, into any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !secure(req.URL) {
		return errors.New("the address is not an https URL")
	}
	req.Header.Set("Accept", "application/json")
	if bearer != "" {
		req.Header.Set("Authorization", "Bearer "+bearer)
	}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the answer has status %d", resp.StatusCode)
	}
	if json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(into) != nil {
		return errors.New("the answer is not the expected JSON of at most 1 MiB")
	}
	return nil
}
