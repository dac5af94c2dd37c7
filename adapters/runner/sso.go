package runner

import (
	"errors"

	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/state"
)

// readSSO reads the file of --sso before anything is opened. The function that it returns gives nil without the flag.
func (a *setup) readSSO(file, publicURL string) (func(*state.Store) (*sso.People, error), error) {
	if file == "" {
		return func(*state.Store) (*sso.People, error) { return nil, nil }, nil
	}
	config, err := sso.ReadConfig(file)
	if err != nil {
		return nil, err
	}
	if publicURL == "" {
		return nil, errors.New("--sso needs --public-url, to which the provider sends people back")
	}
	o := sso.Options{PublicURL: publicURL, ClientSecret: a.Getenv("NIGARI_SSO_CLIENT_SECRET")}
	return func(store *state.Store) (*sso.People, error) { return sso.New(store, config, o) }, nil
}

// forgePerson returns nil without single sign-on.
func forgePerson(people *sso.People) func(name string) string {
	if people == nil {
		return nil
	}
	return people.OnForge
}
