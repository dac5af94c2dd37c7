package estate

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
)

// A Backend is the configuration of one of OpenTofu's.
type Backend struct {
	Type   string
	Config map[string]cty.Value
	At     hcl.Range
}

// BackendIn returns that of a file's backend or cloud block, or nil.
func BackendIn(body *hclsyntax.Body, eval func(hclsyntax.Expression) cty.Value) *Backend {
	for _, block := range Blocks(body, "terraform") {
		if found := append(Blocks(block.Body, "backend"), Blocks(block.Body, "cloud")...); len(found) > 0 {
			inner := found[0]
			b := &Backend{Type: append(inner.Labels, inner.Type)[0], Config: map[string]cty.Value{}, At: inner.DefRange()}
			for name, attribute := range inner.Body.Attributes {
				b.Config[name] = eval(attribute.Expr)
			}
			return b
		}
	}
	return nil
}

// ErrUnsettled is for a backend whose place depends on what only a run knows.
var ErrUnsettled = errors.New("the place of the state is not written in the files")

// State returns the URL of the default workspace's state, or its Path, which starts at dir if
// it is relative. Credentials in the configuration are never part of it.
func (b Backend) State(dir string) (any, error) {
	var err error
	text := func(v cty.Value) string {
		if fault := partial.FaultIn(v); fault != nil {
			err = fmt.Errorf("the place of the state cannot be worked out: %s", fault.Text)
		} else if !partial.Known(v) {
			err = ErrUnsettled
		}
		s, _ := partial.String(v)
		return s
	}
	need := func(name string) string {
		s := text(b.Config[name])
		if s == "" && err == nil {
			err = fmt.Errorf("the %s backend has no %s", b.Type, name)
		}
		return s
	}
	var u url.URL
	query := url.Values{}
	set := func(name, value string) {
		if value != "" {
			query.Set(name, value)
		}
	}
	switch b.Type {
	case "local":
		file := cmp.Or(text(b.Config["path"]), "terraform.tfstate")
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		return Path(filepath.Clean(file)), err
	case "s3":
		u = url.URL{Scheme: "s3", Host: need("bucket"), Path: path.Join("/", need("key"))}
		endpoint := cmp.Or(text(partial.Attributes(b.Config["endpoints"])["s3"]), text(b.Config["endpoint"]))
		if server, bad := url.Parse(endpoint); bad == nil && server.User != nil {
			return nil, errors.New("the s3 backend's endpoint holds a password")
		}
		set("endpoint", endpoint)
		// These two can come from the environment instead.
		for _, name := range []string{"region", "profile"} {
			value, _ := partial.String(b.Config[name])
			set(name, value)
		}
		if cmp.Or(text(b.Config["use_path_style"]), text(b.Config["force_path_style"])) == "true" {
			set("use_path_style", "true")
		}
	case "gcs":
		u = url.URL{Scheme: "gs", Host: need("bucket"), Path: path.Join("/", text(b.Config["prefix"]), "default.tfstate")}
	case "azurerm":
		u = url.URL{Scheme: "azblob", Host: need("container_name"), Path: path.Join("/", need("key"))}
		set("storage_account", need("storage_account_name"))
	default:
		return nil, fmt.Errorf("nigari cannot read a state in the %s backend", b.Type)
	}
	u.RawQuery = strings.NewReplacer("%3A", ":", "%2F", "/").Replace(query.Encode())
	return u.String(), err
}

// Adopt gives w the backend's state, or a note on why it cannot.
func (e *Estate) Adopt(w *Workspace, b Backend, dir string) {
	state, err := b.State(dir)
	if err != nil {
		e.Note(w.Name, b.At, true, err.Error()+"; give stateFrom its URL, or a file from `tofu state pull`")
		return
	}
	if file, local := state.(Path); local && !IsFile(string(file)) {
		e.Note(w.Name, b.At, false, "no local state was found, so the plan will create everything; if there is one, name it in stateFrom")
		return
	}
	w.Spec["stateFrom"] = state
	for _, name := range []string{"role_arn", "assume_role", "access_key", "sse_customer_key", "credentials", "access_token",
		"impersonate_service_account", "encryption_key", "sas_token", "client_secret"} {
		if !b.Config[name].IsNull() {
			e.Note(w.Name, b.At, false, "the backend's "+name+" is left out: nigari reads the state with your own credentials")
		}
	}
}

// IsFile reports whether a path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
