package install

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/oci"
)

const (
	indexType    = "application/vnd.opentofu.provider"
	targetType   = "application/vnd.opentofu.provider-target"
	ociDocuments = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json"
	ociAdvice    = "check the oci_credentials block in the CLI configuration, or run `docker login`"
)

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// ociMirror is one provider's repository. A version is a tag, whose index has
// a manifest for each platform, whose layer is the package.
type ociMirror struct {
	installer  *Installer
	config     *config
	repository string // HOST/PATH
}

// ociDocument is an index or a manifest.
type ociDocument struct {
	ArtifactType      string
	Manifests, Layers []ociDescriptor
}

type ociDescriptor struct {
	MediaType, ArtifactType, Digest string
	Platform                        struct{ OS, Architecture string }
}

func (m *ociMirror) String() string { return "the OCI mirror " + m.repository }

func (m *ociMirror) open(ctx context.Context) (oci.Reference, authn.AuthConfig, error) {
	ref, err := oci.ParseReference("oci://" + m.repository)
	if err != nil {
		return ref, authn.AuthConfig{}, err
	}
	auth, err := m.config.ociAuth(ctx, ref, m.installer.o.DockerConfig)
	return ref, auth, err
}

func (m *ociMirror) versions(ctx context.Context, _ Address) ([]string, error) {
	ref, auth, err := m.open(ctx)
	if err != nil {
		return nil, err
	}
	base, err := m.installer.transport()
	if err != nil {
		return nil, err
	}
	client := oci.NewClient(oci.Options{Transport: base, PlainHTTP: m.installer.o.PlainHTTP})
	if auth != (authn.AuthConfig{}) {
		secret, err := json.Marshal(map[string]map[string]authn.AuthConfig{"auths": {ref.Registry: auth}})
		if err != nil {
			return nil, err
		}
		client = client.As("", map[string][]byte{".dockerconfigjson": secret})
	}
	tags, err := client.Tags(ctx, ref)
	switch {
	case errors.Is(err, oci.ErrNotFound):
		return nil, ErrNotFound
	case errors.Is(err, oci.ErrUnauthorized):
		return nil, fmt.Errorf("%w; %s", ErrUnauthorized, ociAdvice)
	case errors.Is(err, oci.ErrForbidden):
		return nil, fmt.Errorf("%w; %s", ErrForbidden, ociAdvice)
	case err != nil && ctx.Err() == nil && !errors.Is(err, ErrTooLarge):
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	for n, tag := range tags {
		tags[n] = strings.ReplaceAll(tag, "_", "+") // which a tag cannot hold
	}
	return tags, err
}

func (m *ociMirror) offer(ctx context.Context, _ Address, version string) (*offer, error) {
	s, base, err := m.signIn(ctx)
	if err != nil {
		return nil, err
	}
	index, err := readOCIDocument(ctx, s, base, strings.ReplaceAll(version, "+", "_"))
	if err != nil {
		return nil, err
	}
	if index.ArtifactType != indexType {
		return nil, fmt.Errorf("the tag holds an artifact of the type %.100q, not an index of the type %s", index.ArtifactType, indexType)
	}
	var others []string
	targets := slices.DeleteFunc(index.Manifests, func(d ociDescriptor) bool {
		target := d.Platform.OS + "_" + d.Platform.Architecture
		if d.ArtifactType == targetType {
			others = append(others, target)
		}
		return d.ArtifactType != targetType || target != platform
	})
	if len(targets) == 0 {
		return nil, otherPlatforms(others)
	}
	digest, err := soleDigest(targets, "manifests for "+platform)
	if err != nil {
		return nil, err
	}
	manifest, err := readOCIDocument(ctx, s, base, digest)
	if err != nil {
		return nil, err
	}
	zips := slices.DeleteFunc(manifest.Layers, func(d ociDescriptor) bool { return d.MediaType != "archive/zip" })
	if digest, err = soleDigest(zips, "archive/zip layers"); err != nil {
		return nil, err
	}
	s.Accept = ""
	return &offer{save: saver(s, base.JoinPath("blobs", digest)), hashes: []string{"zh:" + strings.TrimPrefix(digest, "sha256:")}}, nil
}

// signIn returns a session, and the repository's URL. That says https; a
// session that found the registry on plain HTTP changes it.
func (m *ociMirror) signIn(ctx context.Context) (download.Site, *url.URL, error) {
	s := download.Site{Accept: ociDocuments, Advice: ociAdvice}
	ref, auth, err := m.open(ctx)
	if err != nil {
		return s, nil, err
	}
	var options []name.Option
	if plainhttp.Loopback(ref.Registry) || plainhttp.Listed(ref.Registry, m.installer.o.PlainHTTP) {
		options = append(options, name.Insecure)
	}
	host, err := name.NewRegistry(ref.Registry, options...)
	if err != nil {
		return s, nil, err
	}
	repository, signer := host.Repo(ref.Repository), authn.Anonymous
	if auth != (authn.AuthConfig{}) {
		signer = authn.FromConfig(auth)
	}
	base := &url.URL{Scheme: "https", Host: host.RegistryStr(), Path: "/v2/" + repository.RepositoryStr()}
	ctx, cancel := context.WithTimeout(ctx, 2*download.StallTimeout)
	defer cancel()
	s.Transport, err = transport.NewWithContext(ctx, host, signer, m.installer.guard(base.Host), []string{repository.Scope(transport.PullScope)})
	if answer, ok := errors.AsType[*transport.Error](err); ok && answer.StatusCode != http.StatusOK {
		return s, nil, s.Status(base, answer.StatusCode, "")
	} else if err != nil {
		return s, nil, download.Failure(base, err)
	}
	return s, base, nil
}

func readOCIDocument(ctx context.Context, s download.Site, base *url.URL, tagOrDigest string) (*ociDocument, error) {
	data, _, err := s.Read(ctx, base.JoinPath("manifests", tagOrDigest))
	if err != nil {
		return nil, err
	}
	if digestPattern.MatchString(tagOrDigest) && fmt.Sprintf("sha256:%x", sha256.Sum256(data)) != tagOrDigest {
		return nil, fmt.Errorf("%w: the manifest does not match its digest %s", ErrUnverified, tagOrDigest)
	}
	var document ociDocument
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, fmt.Errorf("the manifest %s is malformed: %s", tagOrDigest, download.Printable(err.Error()))
	}
	return &document, nil
}

func soleDigest(list []ociDescriptor, what string) (string, error) {
	if len(list) != 1 {
		return "", fmt.Errorf("the artifact has %d %s, not one", len(list), what)
	}
	if !digestPattern.MatchString(list[0].Digest) {
		return "", fmt.Errorf("%w: %.80q is no SHA-256 digest", ErrUnverified, list[0].Digest)
	}
	return list[0].Digest, nil
}
