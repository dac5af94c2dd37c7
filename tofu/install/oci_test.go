package install_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/install"
)

const (
	indexType  = "application/vnd.opentofu.provider"
	targetType = "application/vnd.opentofu.provider-target"
)

func ociMirror(host string) string {
	return fmt.Sprintf("oci_mirror {\nrepository_template = %q\ninclude = [\"*/*\"]\n}", host+"/${namespace}/${type}")
}

func publishToOCI(t *testing.T, r *testregistry.Memory, tag, version, system string) {
	target := r.Put("acme/widget", "target", testregistry.Manifest{
		ArtifactType: targetType,
		Config:       r.Blob("application/vnd.oci.empty.v1+json", []byte("{}")),
		Layers:       []testregistry.Descriptor{r.Blob("text/plain", []byte("notes")), r.Blob("archive/zip", widgetFiles(version).Zip(t))},
	})
	target.Platform = map[string]string{"os": system, "architecture": runtime.GOARCH}
	r.Put("acme/widget", tag, testregistry.Manifest{ArtifactType: indexType, Manifests: []testregistry.Descriptor{target}})
}

func TestOCIMirrorServesByTagAndPlatform(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	publishToOCI(t, r, "1.0.0_build7", "1.0.0+build7", runtime.GOOS)
	publishToOCI(t, r, "2.0.0", "2.0.0", "plan9")
	r.Module("acme/widget", "3.0.0", testtree.Files{"main.tf": ""})
	o := options(t, installation(ociMirror(r.Host)))
	wantRefusal(t, o, install.Request{Source: widget, Version: "2.0.0"}, install.ErrNotFound, "only for [plan9_")
	wantRefusal(t, o, install.Request{Source: widget, Version: "3.0.0"}, nil, "application/vnd.opentofu.modulepkg")
	wantRefusal(t, o, install.Request{Source: "acme/gadget"}, install.ErrNotFound, "the OCI mirror "+r.Host+"/acme/gadget")
	wantVersion(t, o, install.Request{Source: widget, Version: "< 2.0"}, "1.0.0+build7")

	table := `oci_mirror { repository_template = "` + r.Host + `/${{"a.example" = "other", "registry.opentofu.org" = "acme"}[hostname]}/${type}"
		include = ["acme/*", "a.example/acme/*"] }`
	wantVersion(t, options(t, installation(table)), install.Request{Source: widget, Version: "< 2.0"}, "1.0.0+build7")
}

func TestOCIMirrorIsHeldToItsDigests(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	publishToOCI(t, r, "1.0.0", "1.0.0", runtime.GOOS)
	for path, content := range map[string][]byte{"/blobs/sha256:": widgetFiles("6.6.6").Zip(t), "/manifests/sha256:": []byte("{}")} {
		r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if strings.Contains(req.URL.Path, path) {
				_, _ = w.Write(content)
			} else {
				next.ServeHTTP(w, req)
			}
		})
		wantRefusal(t, options(t, installation(ociMirror(r.Host))), anyWidget, install.ErrUnverified, "")
	}
}

// The artifact has the layout that OpenTofu's manual describes, and `tofu init` must agree about it.
func TestOCIMirrorMadeByOrasInARealRegistry(t *testing.T) {
	t.Parallel()
	d := testregistry.StartDocker(t)
	dir := testtree.Files{"widget.zip": string(widgetFiles("1.0.0").Zip(t))}.Dir(t)
	repository := d.Host + "/acme/widget"
	d.Run(t, dir, "oras", "push", "--artifact-type", targetType, "--export-manifest", "target.json", repository+":target", "widget.zip:archive/zip")
	target := testtree.Read(t, dir)["target.json"]
	index, err := json.Marshal(object{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json", "artifactType": indexType, "manifests": []object{{
		"mediaType": "application/vnd.oci.image.manifest.v1+json", "artifactType": targetType, "size": len(target),
		"digest": "sha256:" + zh([]byte(target))[3:], "platform": object{"os": runtime.GOOS, "architecture": runtime.GOARCH},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	d.Run(t, testtree.Files{"index.json": string(index)}.Dir(t), "oras", "manifest", "push", repository+":1.0.0", "index.json")

	trusting := func(config string) install.Options {
		o := options(t, installation(ociMirror(d.Host))+config)
		o.Transport, o.CAFiles = nil, []string{d.CAFile}
		return o
	}
	login := func(label, password string) string {
		return fmt.Sprintf("oci_credentials %q {\nusername = %q\npassword = %q\n}\n", label, testregistry.Username, password)
	}
	wantRefusal(t, trusting(""), anyWidget, install.ErrUnauthorized, "oci_credentials")
	wantRefusal(t, trusting(login(d.Host, "s3cret")), anyWidget, install.ErrUnauthorized, "oci_credentials")
	o := trusting(login(d.Host, "s3cret") + login(d.Host+"/acme", testregistry.Password))
	p := wantVersion(t, o, anyWidget, "1.0.0")
	wantLikeTofu(t, p, tofuInit(t, append(o.Env, "SSL_CERT_FILE="+d.CAFile), map[string]string{"widget": ""}).locked["widget"])

	if runtime.GOOS != "windows" {
		script := fmt.Sprintf("#!/bin/sh\necho '{\"Username\": %q, \"Secret\": %q}'\n", testregistry.Username, testregistry.Password)
		o = trusting(fmt.Sprintf("oci_credentials %q { docker_credentials_helper = \"safe\" }", d.Host))
		o.Env = append(o.Env, "PATH="+testtree.Files{"docker-credential-safe": script}.Dir(t))
		wantVersion(t, o, anyWidget, "1.0.0")
	}
}

func TestDockersCredentialsAreUsedOnlyIfAllowed(t *testing.T) {
	r := testregistry.Start(t)
	publishToOCI(t, r, "1.0.0", "1.0.0", runtime.GOOS)
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if _, password, _ := req.BasicAuth(); password == "s3cret" {
			next.ServeHTTP(w, req)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	login := fmt.Sprintf(`{"auths": {%q: {"username": "me", "password": "s3cret"}}}`, r.Host)
	t.Setenv("DOCKER_CONFIG", testtree.Files{"config.json": login}.Dir(t))

	o := options(t, installation(ociMirror(r.Host)))
	wantRefusal(t, o, anyWidget, install.ErrUnauthorized, "docker login")
	o.DockerConfig = true
	wantVersion(t, o, anyWidget, "1.0.0")

	o = options(t, installation(ociMirror(r.Host))+"oci_default_credentials { discover_ambient_credentials = false }")
	o.DockerConfig = true
	wantRefusal(t, o, anyWidget, install.ErrUnauthorized, "docker login")
}
