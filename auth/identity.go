package auth

// Kind is the way in which a caller proved who it is.
type Kind string

// The kinds of [Identity].
const (
	Workspace Kind = "workspace" // a Workspace, through its inputs or its run's token
	Token     Kind = "token"     // the holder of an issued token
	OIDC      Kind = "oidc"      // the holder of another issuer's ID token
	User      Kind = "user"      // somebody whom an embedder's own [Authenticator] knows by Name
)

// Identity is an authenticated caller. The zero Identity matches no [Reader].
type Identity struct {
	Kind Kind `json:"kind"`
	// Namespace is the tenant that the caller belongs to, if any.
	Namespace string `json:"namespace,omitempty"`
	// Name is the name of the Workspace or the token, or that by which a person is shown.
	Name string `json:"name,omitempty"`
	// Issuer and Subject are the claims of an OIDC token.
	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Claims are [Principal.Claims] in JSON, so that identities can be compared. [Principal.IdentityIn] sets them.
	Claims string `json:"-"`
}
