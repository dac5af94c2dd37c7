package workspace

import (
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/runidentity"
)

// TrustPolicy says, for a person to read, what the service of a valid identity must be told so that
// some Workspaces can sign in with the tokens of the issuer at a URL.
func TrustPolicy(issuerURL string, i *manifest.Identity, users []manifest.Key) string {
	return runidentity.Trust(issuerURL, i, users)
}
