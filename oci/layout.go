package oci

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/filetree"
)

const (
	moduleType = "application/vnd.opentofu.modulepkg"
	zipType    = "archive/zip"
	fluxType   = "application/vnd.cncf.flux.config.v1+json"

	titleAnnotation  = "org.opencontainers.image.title"
	unpackAnnotation = "io.deis.oras.content.unpack"
)

type format int

const (
	plainFile format = iota
	zipArchive
	tarArchive
)

// A part is a layer, and the way to turn it into files.
type part struct {
	descriptor
	format format
	strip  string
}

func (d descriptor) title() string { return d.Annotations[titleAnnotation] }

// parts recognises an artifact's layout.
func (m *manifest) parts() ([]part, error) {
	switch {
	case m.ArtifactType == moduleType || m.Config.MediaType == moduleType:
		zips := slices.DeleteFunc(slices.Clone(m.Layers), func(d descriptor) bool { return d.MediaType != zipType })
		if len(zips) == 1 {
			return []part{{descriptor: zips[0], format: zipArchive}}, nil
		}
	case m.Config.MediaType == fluxType && len(m.Layers) > 0:
		return []part{{descriptor: m.Layers[0], format: tarArchive}}, nil
	}
	if m.foreign() == "" && len(m.Layers) == 1 {
		if p := lonePart(m.Layers[0]); p.format != plainFile {
			return []part{p}, nil
		}
	}

	// oras names each layer for the file or the directory that it holds.
	var parts []part
	plausible := false
	for _, layer := range m.Layers {
		if layer.Annotations[unpackAnnotation] == "true" {
			parts, plausible = append(parts, part{descriptor: layer, format: tarArchive}), true
		} else if layer.title() != "" {
			parts = append(parts, part{descriptor: layer})
			plausible = plausible || filetree.IsConfig(path.Base(layer.title()))
		}
	}
	if !plausible {
		return nil, fmt.Errorf("%w: it is %s", ErrNotModule, m.describe())
	}
	return parts, nil
}

// lonePart reads an artifact's only layer, which is the module itself if it is an archive.
func lonePart(layer descriptor) part {
	// oras labels every file as tar, so a name says more than a type.
	switch name := cmp.Or(layer.title(), layer.MediaType); {
	case layer.Annotations[unpackAnnotation] == "true":
		return part{descriptor: layer, format: tarArchive, strip: layer.title()}
	case hasSuffix(name, ".zip", "/zip", "+zip"), layer.MediaType == zipType:
		return part{descriptor: layer, format: zipArchive}
	case hasSuffix(name, ".tar", ".tgz", ".tar.gz", "tar+gzip", "tar.gzip"):
		return part{descriptor: layer, format: tarArchive}
	}
	return part{descriptor: layer}
}

// foreign names what an artifact is, if that is something well known other than a module.
func (m *manifest) foreign() string {
	switch kind := cmp.Or(m.ArtifactType, m.Config.MediaType); {
	case kind == "application/vnd.oci.image.config.v1+json", kind == "application/vnd.docker.container.image.v1+json":
		return "a container image"
	case strings.HasPrefix(kind, "application/vnd.cncf.helm."):
		return "a Helm chart"
	case strings.HasPrefix(kind, "application/vnd.opentofu.provider"):
		return "an OpenTofu provider"
	}
	return ""
}

func (m *manifest) describe() string {
	kind := cmp.Or(m.foreign(), fmt.Sprintf("an artifact of the type %.100q", cmp.Or(m.ArtifactType, m.Config.MediaType, m.MediaType)))
	if len(m.Layers) == 0 {
		return kind + " with no layers"
	}
	var layers []string
	for _, layer := range m.Layers {
		layers = append(layers, cmp.Or(layer.title(), layer.MediaType))
	}
	return kind + " with the layers " + list(layers)
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
