package oidc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/nigari-dev/nigari/auth"
)

// JobSource gives the ID token of the CI job whose environment getenv reads. It takes the first of:
//
//   - NIGARI_ID_TOKEN, the token itself, as GitLab's id_tokens sets it;
//   - NIGARI_ID_TOKEN_FILE, a file that holds it, read each time;
//   - GitHub Actions' request URL, which mints a new token for audience each time.
//
// With none of them it returns [auth.ErrNoToken]. Client may be nil.
//
// A server accepts each ID token once, so give the source to [SessionSource].
func JobSource(getenv func(string) string, audience string, client *http.Client) auth.TokenSource {
	if token := getenv("NIGARI_ID_TOKEN"); token != "" {
		return auth.StaticToken(token)
	}
	if path := getenv("NIGARI_ID_TOKEN_FILE"); path != "" {
		return auth.FileToken(path)
	}
	address, bearer := getenv("ACTIONS_ID_TOKEN_REQUEST_URL"), getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	if address == "" || bearer == "" {
		return auth.StaticToken("")
	}
	client = bounded(client)
	return auth.TokenFunc(func(ctx context.Context) (string, error) {
		token, err := requestFromGitHub(ctx, client, address, bearer, audience)
		if err != nil {
			return "", fmt.Errorf("requesting an ID token from GitHub Actions: %w", err)
		}
		return token, nil
	})
}

func requestFromGitHub(ctx context.Context, client *http.Client, address, bearer, audience string) (string, error) {
	if audience == "" {
		return "", errors.New("an audience is needed")
	}
	u, err := url.Parse(address)
	if err != nil {
		return "", errors.New("ACTIONS_ID_TOKEN_REQUEST_URL is not a URL")
	}
	query := u.Query()
	query.Set("audience", audience)
	u.RawQuery = query.Encode()
	var answer struct {
		Value string `json:"value"`
	}
	if err := getJSON(ctx, client, u.String(), bearer, &answer); err != nil {
		return "", err
	}
	if answer.Value == "" {
		return "", errors.New("the answer holds no token")
	}
	return auth.StaticToken(answer.Value).Token(ctx)
}
