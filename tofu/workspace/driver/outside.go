package driver

import (
	"context"
	"io"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Policy is a gate that no approval overrides.
type Policy interface {
	// Check returns nil to allow a plan, given as `tofu show -json` prints it, secrets
	// included. Any error denies it, and its text is shown.
	Check(ctx context.Context, ws *manifest.Workspace, planJSON []byte) error
}

// Secrets is a source of secrets outside the store.
type Secrets interface {
	// Secret returns a secret's keys, or an error that is [model.ErrNotFound].
	Secret(ctx context.Context, key manifest.Key) (map[string][]byte, error)
}

// Objects reaches what lies outside the store.
type Objects interface {
	// Open reads the object at url. An error is [io/fs.ErrNotExist] or
	// [io/fs.ErrPermission] where it is known to be.
	Open(ctx context.Context, url string) (io.ReadCloser, error)
	// Write writes the object at url. Unless it may replace one, it fails if there is one.
	Write(ctx context.Context, url string, data []byte, replace bool) error
	// Value reads the value that a Secret's from.url names.
	Value(ctx context.Context, url string) ([]byte, error)
}

// Helper issues short-lived credentials.
type Helper interface {
	// Credentials returns environment variables for one step of a run. They are masked,
	// never stored, and make no run due.
	Credentials(ctx context.Context, workspace manifest.Key, purpose Purpose) (map[string]string, error)
}

// Purpose says what credentials are for.
type Purpose string

// The purposes.
const (
	ForPlan  Purpose = "plan"
	ForApply Purpose = "apply"
)

// Issuer signs the tokens that are the identities of runs.
type Issuer interface {
	// Token returns a signed token, and when it expires.
	Token(ctx context.Context, subject, audience string, claims map[string]string) (string, time.Time, error)
}
