package provider

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/nigari-dev/nigari/adapters/runner/client"
)

// report explains why a call failed, and who can act. doing is such as "read workspace a//b".
func (c *connection) report(diags *diag.Diagnostics, doing string, err error) {
	summary, detail := c.explain(err)
	diags.AddError(summary, c.scrub("Cannot "+doing+". "+detail))
}

func (c *connection) explain(err error) (summary, detail string) {
	if p, ok := errors.AsType[*client.Problem](err); ok {
		return c.explainProblem(p)
	}
	if foreign, ok := errors.AsType[*client.ForeignError](err); ok {
		return "The answer is not from nigari", fmt.Sprintf("Something else, such as a proxy, answered with status %d. "+
			"Check server_url; the operator can check what stands before the server.", foreign.Status)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "The server's certificate is not trusted", "Set ca_file to its issuer's certificate, or ask the operator whether it is valid for that host."
	}
	if _, ok := errors.AsType[net.Error](err); ok { // whose words have the address
		cause := "The connection failed"
		if call, ok := errors.AsType[*os.SyscallError](err); ok {
			cause += " (" + call.Err.Error() + ")"
		} else if _, ok := errors.AsType[*net.DNSError](err); ok {
			cause = "Its host name does not resolve"
		}
		return "The server cannot be reached", cause + ". Check server_url and the network; the operator can tell whether the server is up."
	}
	return "The call to the server failed", sentence(err.Error())
}

func (c *connection) explainProblem(p *client.Problem) (summary, detail string) {
	said := sentence(p.Detail)
	if p.Hint != "" {
		said += " " + sentence(p.Hint)
	}
	if p.Output != "" {
		said += "\n\n" + verbatim(p.Output)
	}
	switch p.Code {
	case client.CodeUnauthenticated:
		return "The server does not accept the credentials", said + " Set token or NIGARI_TOKEN to a token that is active; the operator can issue one."
	case client.CodePermissionDenied:
		if c.inRun {
			return "A run's token only reads outputs", said
		}
		return "Missing permission " + c.scrub(string(p.Permission)), said + "\n\nThe operator can grant it."
	case client.CodeNamespaceDenied:
		return "The token is bound to other namespaces", said + "\n\nCheck the namespace; the operator can grant access to it."
	case client.CodeElevationRequired:
		return "The token is not elevated", said + "\n\nThe operator can issue one that is, with `nigari token create --elevated` or a nigari_token with elevated = true."
	case client.CodeInvalidManifest:
		var faults []string
		for _, fault := range p.Faults {
			faults = append(faults, fault.Message)
		}
		if len(faults) > 0 {
			said = "\n\n" + strings.Join(faults, "\n")
		}
		return "The server refuses the configuration", said
	case client.CodeBusy:
		return "The Workspace is busy", said + " It stayed busy for about two minutes, and nothing was changed."
	case client.CodeNotFound:
		return "No such object", said
	}
	switch {
	case p.Status == http.StatusTooManyRequests:
		return "The server limits this caller", said + " Try again, or with less -parallelism; the operator can raise the limit."
	case p.Status >= http.StatusInternalServerError:
		return "The server has failed", said + " The operator can see why in its log."
	}
	return "The server refuses the request", said
}

// scrub takes the token and the server's address out of words that others wrote.
func (c *connection) scrub(text string) string {
	hidden := []string{strings.TrimSpace(c.token), strings.TrimRight(c.server, "/")}
	if u, err := url.Parse(c.server); err == nil && strings.ContainsAny(u.Host, ".:") {
		hidden = append(hidden, u.Host)
	}
	for _, secret := range hidden {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "(hidden)")
		}
	}
	return text
}

func sentence(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	if first, _, _ := strings.Cut(text, " "); strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" { // not a name or a path
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// verbatim indents text, which keeps OpenTofu from wrapping its lines.
func verbatim(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}
