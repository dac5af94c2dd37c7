package sso

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/nigari-dev/nigari/internal/claims"
)

// answer is the provider's word for a person.
type answer struct {
	subject      string
	claims       map[string][]string
	refreshToken string
	// expires is when the ID token does, and authTime when the provider last checked the person. Either may be zero.
	expires, authTime time.Time
}

// aboutTheToken are the claims that say nothing of the person.
const aboutTheToken = "at_hash auth_time c_hash exp iat jti nbf nonce sid"

// describe joins the claims of an ID token, which may be nil, to those of the userinfo endpoint, where
// some providers keep the groups. Even with an error, the answer has the refresh token.
func (e *endpoints) describe(ctx context.Context, subject string, id *oidc.IDToken, tokens *oauth2.Token) (answer, error) {
	said := answer{subject: subject, refreshToken: tokens.RefreshToken}
	var fromToken, fromEndpoint map[string]json.RawMessage
	if id != nil {
		if err := id.Claims(&fromToken); err != nil {
			return said, unavailable(err)
		}
		said.expires = id.Expiry
		if seconds, err := strconv.ParseFloat(string(fromToken["auth_time"]), 64); err == nil {
			said.authTime = time.Unix(int64(seconds), 0)
		}
	}
	if e.UserInfoEndpoint() != "" {
		info, err := e.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err == nil {
			err = info.Claims(&fromEndpoint)
		}
		if err != nil {
			return said, unavailable(errors.New("its userinfo endpoint gave no claims")) // go-oidc's error quotes the body
		}
		if info.Subject != subject {
			return said, refuse("the provider's userinfo endpoint describes somebody else")
		}
	}
	var err error
	said.claims, err = joined(claims.Texts(fromToken), claims.Texts(fromEndpoint))
	return said, err
}

// joined returns the claims of both sources, with an e-mail address only if it is verified. People
// can type any address into some providers, so one that is said to be unverified is refused.
func joined(fromToken, fromEndpoint map[string][]string) (map[string][]string, error) {
	all := maps.Clone(fromEndpoint)
	if fromToken["email"] != nil && !slices.Equal(fromToken["email"], all["email"]) {
		delete(all, "email_verified") // which is about another address
	}
	maps.Copy(all, fromToken)
	for name := range strings.FieldsSeq(aboutTheToken) {
		delete(all, name)
	}
	switch verified := first(all["email_verified"]); {
	case verified == "":
		delete(all, "email")
	case verified != "true" && all["email"] != nil:
		return nil, refuse("the e-mail address %.100q is not verified; verify it with the provider, and sign in again", first(all["email"]))
	}
	return all, nil
}
