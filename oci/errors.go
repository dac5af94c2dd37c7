package oci

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/nigari-dev/nigari/internal/unpack"
)

// The errors that a caller can tell apart with [errors.Is]. Some registries
// answer for a missing repository as they do for a forbidden one.
var (
	ErrUnauthorized = errors.New("not authenticated (401)")
	ErrForbidden    = errors.New("access denied (403)")
	ErrNotFound     = errors.New("not found (404)")
	ErrNotModule    = errors.New("not an OpenTofu module")
	ErrCorrupt      = errors.New("the content does not match its digest")
	// ErrUnsafe is for a path or link that leaves the artifact's root, and for a special file.
	ErrUnsafe = unpack.ErrUnsafe
	// ErrTooLarge is for an artifact or a directory that is past the [Limits].
	ErrTooLarge = unpack.ErrTooLarge
)

// explain turns a request's error into one that says what to do. It drops
// URLs, whose queries may be signed.
func (r *repository) explain(err error) error {
	host := r.ref.Registry
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("the certificate of %s is signed by an unknown authority; name it with --registry-ca FILE", host)
	}
	answer, ok := errors.AsType[*transport.Error](err)
	if !ok {
		if errors.Is(err, http.ErrSchemeMismatch) && !r.plainHTTP() {
			return fmt.Errorf("%s answers in plain HTTP; allow that with --plain-http %[1]s", host)
		}
		if request, ok := errors.AsType[*url.Error](err); ok {
			err = request.Err
		}
		return fmt.Errorf("reaching %s: %w", host, err)
	}
	switch words := r.words(answer); answer.StatusCode {
	case http.StatusUnauthorized:
		return fmt.Errorf("%w: %s%s", ErrUnauthorized, r.whyUnauthorized(), words)
	case http.StatusForbidden:
		if r.credentials == "" {
			return fmt.Errorf("%w: %s%s", ErrForbidden, r.whyUnauthorized(), words)
		}
		return fmt.Errorf("%w: the credentials give no such access to %s%s", ErrForbidden, r.ref.repository(), words)
	case http.StatusNotFound:
		return fmt.Errorf("%w%s", ErrNotFound, words)
	default:
		return fmt.Errorf("%s answered %d %s%s", host, answer.StatusCode, http.StatusText(answer.StatusCode), words)
	}
}

func (r *repository) whyUnauthorized() string {
	switch host := r.ref.Registry; {
	case r.credentials == userCredentials:
		return fmt.Sprintf("%s wants other credentials, or has no such repository; run `docker login %[1]s` or set a pullSecretRef", host)
	case r.credentials != "":
		return host + " refused the pull secret's credentials, or has no such repository"
	case r.client.secret != nil:
		return "the pull secret has no entry for " + host
	default:
		return host + " wants credentials, or has no such repository; set a pullSecretRef"
	}
}

// words returns the registry's own explanation, made fit for a terminal.
func (r *repository) words(answer *transport.Error) string {
	if len(answer.Errors) == 0 {
		return ""
	}
	text := fmt.Sprintf("%s: %s", answer.Errors[0].Code, answer.Errors[0].Message)
	for _, secret := range []string{r.auth.Password, r.auth.Auth, r.auth.IdentityToken, r.auth.RegistryToken} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return fmt.Sprintf(" (%.300s)", printable(text))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
