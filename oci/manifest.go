package oci

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
)

const (
	manifestType = "application/vnd.oci.image.manifest.v1+json"
	acceptTypes  = manifestType + ", application/vnd.oci.image.index.v1+json" +
		", application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json"

	maxManifestBytes = 4 << 20
	maxIndexDepth    = 4
)

// manifest is an image manifest or an index. The order of its fields, and of a
// descriptor's, is part of every pushed digest.
type manifest struct {
	SchemaVersion int          `json:"schemaVersion"`
	MediaType     string       `json:"mediaType"`
	ArtifactType  string       `json:"artifactType"`
	Config        descriptor   `json:"config"`
	Layers        []descriptor `json:"layers"`
	Manifests     []descriptor `json:"manifests,omitempty"`
}

type descriptor struct {
	MediaType    string            `json:"mediaType"`
	Digest       string            `json:"digest"`
	Size         int64             `json:"size"`
	ArtifactType string            `json:"artifactType,omitempty"`
	Annotations  map[string]string `json:"annotations,omitempty"`
	Platform     platform          `json:"platform,omitzero"`
}

type platform struct {
	OS           string `json:"os"`
	Architecture string `json:"architecture"`
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (r *repository) manifestRequest(method, identifier string) request {
	return request{method: method, url: r.url("manifests/" + identifier), header: map[string]string{"Accept": acceptTypes}}
}

// resolve returns the digest that the reference names now, and so proves the right to pull it.
func (r *repository) resolve(ctx context.Context) (string, error) {
	identifier := r.ref.identifier()
	return r.client.digests.Do(ctx, r.question(identifier), r.client.options.TagAge, func() (string, error) {
		// A HEAD does not count against pull quotas, but only a GET explains a refusal.
		header, err := r.header(ctx, r.manifestRequest(http.MethodHead, identifier))
		digest := header.Get("Docker-Content-Digest")
		switch {
		case err == nil && digestPattern.MatchString(digest) && cmp.Or(r.ref.Digest, digest) == digest:
			return digest, nil
		case errors.Is(err, ErrNotFound):
			return "", r.missing(ctx)
		case err != nil && !errors.Is(err, ErrForbidden):
			return "", err
		}
		data, _, second := r.read(ctx, r.manifestRequest(http.MethodGet, identifier), maxManifestBytes)
		if second != nil && !errors.Is(second, ErrForbidden) {
			return "", cmp.Or(err, second)
		}
		return cmp.Or(r.ref.Digest, digestOf(data)), second
	})
}

// manifest returns the image manifest at digest, or the one that an index there offers.
func (r *repository) manifest(ctx context.Context, digest string) (*manifest, error) {
	for range maxIndexDepth {
		if !digestPattern.MatchString(digest) {
			return nil, fmt.Errorf("the index names %.80q, which is no SHA-256 digest", digest)
		}
		data, _, err := r.read(ctx, r.manifestRequest(http.MethodGet, digest), maxManifestBytes)
		if err != nil {
			return nil, fmt.Errorf("manifest %s: %w", digest, err)
		}
		if digestOf(data) != digest {
			return nil, fmt.Errorf("manifest %s: %w", digest, ErrCorrupt)
		}
		var m manifest
		if err := json.Unmarshal(data, &m); err != nil {
			return nil, fmt.Errorf("%w: its manifest is malformed: %w", ErrNotModule, err)
		}
		if len(m.Manifests) == 0 {
			return &m, nil
		}
		if digest, err = choose(m.Manifests); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%w: its indexes nest too deeply", ErrNotModule)
}

// choose picks from an index: a module package before anything else, and of
// several the one for this platform, or else the one for none.
func choose(entries []descriptor) (string, error) {
	here := platform{runtime.GOOS, runtime.GOARCH}
	for _, prefer := range []func(descriptor) bool{
		func(d descriptor) bool { return d.Platform.OS != "unknown" }, // Those are attestations.
		func(d descriptor) bool { return d.ArtifactType == moduleType },
		func(d descriptor) bool { return d.Platform == here },
		func(d descriptor) bool { return d.Platform == platform{} },
	} {
		if slices.ContainsFunc(entries, prefer) {
			entries = slices.DeleteFunc(entries, func(d descriptor) bool { return !prefer(d) })
		}
	}
	if !slices.ContainsFunc(entries, func(d descriptor) bool { return d.Digest != entries[0].Digest }) {
		return entries[0].Digest, nil
	}
	var found []string
	for _, d := range entries {
		found = append(found, strings.TrimRight(d.Digest+" "+d.Platform.OS+"/"+d.Platform.Architecture, " /"))
	}
	return "", fmt.Errorf("%w: it is an index of several artifacts; name one by its digest: %s", ErrNotModule, list(found))
}

// list prints the first few of a registry's strings.
func list(items []string) string {
	const most = 5
	text := fmt.Sprintf("%.600s", printable(strings.Join(items[:min(most, len(items))], ", ")))
	if len(items) > most {
		text += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return text
}
