package github

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	sdk "github.com/google/go-github/v93/github"

	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

// renewal is how long before its end a token is replaced, which leaves git the time to use one.
const renewal = 10 * time.Minute

// app gets tokens of its installation, each for one repository and the least permissions.
type app struct {
	repo *repository
	// api signs in as the App itself, and not as its installation.
	api  *sdk.Client
	slug rest.Self[string]

	current atomic.Pointer[sdk.InstallationToken]
	// renewing is a lock that a caller can stop waiting for.
	renewing chan struct{}
}

func newApp(r *repository, client *http.Client, secret map[string]string) (*app, error) {
	id := strings.TrimSpace(secret["appId"])
	if id == "" {
		return nil, errors.New(`the forge's Secret has an empty "appId"`)
	}
	key := parseKey(secret["privateKey"])
	if key == nil {
		return nil, errors.New(`the forge's Secret needs the App's RSA key, in PEM, as "privateKey"`)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return nil, err
	}
	api, err := newAPI(r.origin, client, appKey{id: id, signer: signer})
	return &app{repo: r, api: api, renewing: make(chan struct{}, 1)}, err
}

// parseKey returns nil unless text has an RSA key.
func parseKey(text string) *rsa.PrivateKey {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return key
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	key, _ := parsed.(*rsa.PrivateKey)
	return key
}

func (a *app) token(ctx context.Context) (string, error) {
	select {
	case a.renewing <- struct{}{}:
		defer func() { <-a.renewing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if current := a.current.Load(); current != nil && time.Until(current.GetExpiresAt().Time) > renewal {
		return current.GetToken(), nil
	}
	r := a.repo
	installation, _, err := a.api.Apps.GetRepositoryInstallation(ctx, r.owner, r.name)
	if err != nil {
		return "", fmt.Errorf("finding the App's installation on %s/%s: %w", r.owner, r.name, err)
	}
	issued, _, err := a.api.Apps.CreateInstallationToken(ctx, installation.GetID(), &sdk.InstallationTokenOptions{
		Repositories: []string{r.name},
		Permissions:  &sdk.InstallationPermissions{Contents: new("read"), Metadata: new("read"), PullRequests: new("write"), Statuses: new("write")},
	})
	if err != nil {
		return "", fmt.Errorf("getting the App's token to read contents, and to write pull requests and commit statuses: %w", err)
	}
	a.current.Store(issued)
	return issued.GetToken(), nil
}

func (a *app) refused(token string) {
	if current := a.current.Load(); current.GetToken() == token {
		a.current.CompareAndSwap(current, nil)
	}
}

func (a *app) recognizer(ctx context.Context) (func(*sdk.User) bool, error) {
	slug, err := a.slug.Get(ctx, func(ctx context.Context) (string, error) {
		self, _, err := a.api.Apps.Get(ctx, "")
		return self.GetSlug(), err
	})
	// No person's login can have brackets.
	return func(author *sdk.User) bool { return strings.EqualFold(author.GetLogin(), slug+"[bot]") }, err
}

// appKey makes the tokens with which an App asks about itself.
type appKey struct {
	id     string
	signer jose.Signer
}

func (k appKey) token(context.Context) (string, error) {
	// GitHub refuses one from the future, or for over ten minutes, by a clock that may differ from ours.
	now := time.Now()
	return jwt.Signed(k.signer).Claims(jwt.Claims{
		Issuer: k.id, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), Expiry: jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}).Serialize()
}

func (appKey) refused(string) {}
