package manifest

import "cmp"

// Notification sends its namespace's events to a chat or a webhook. A server delivers them.
type Notification struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Metadata   Metadata         `json:"metadata"`
	Spec       NotificationSpec `json:"spec"`
	Origin     Origin           `json:"-"`
}

// NotificationSpec says what is sent, and where.
type NotificationSpec struct {
	// Format says what the receiver takes. The default is [FormatWebhook].
	Format NotificationFormat `json:"format,omitempty"`
	// URLFrom says where the receiver's address is kept. The Namespace must allow that address.
	URLFrom ValueFrom `json:"urlFrom"`
	// SecretFrom says where the key that signs a webhook is kept. The default is the key "secret" of
	// the Secret that holds the address.
	SecretFrom ValueFrom `json:"secretFrom,omitzero"`
	// On names the events to send. The default is all but applied.
	On []NotificationEvent `json:"on,omitempty"`
	// Selector picks the Workspaces by their labels, as in env=prod. The default is all.
	Selector string `json:"selector,omitempty"`
}

// ValueFrom says where a secret value is kept.
type ValueFrom struct {
	// SecretRef names the key that holds it.
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// NotificationFormat is the form of a Notification's messages. Empty means [FormatWebhook].
type NotificationFormat string

// The values of [NotificationFormat].
const (
	FormatWebhook NotificationFormat = "webhook" // JSON, signed as Standard Webhooks describes
	FormatSlack   NotificationFormat = "slack"   // for an incoming webhook
	FormatTeams   NotificationFormat = "teams"   // an Adaptive Card, for a workflow's webhook
)

// NotificationEvent is something that happens to a Workspace.
type NotificationEvent string

// The values of [NotificationEvent].
const (
	OnFailed           NotificationEvent = "failed"
	OnRecovered        NotificationEvent = "recovered"
	OnDrifted          NotificationEvent = "drifted"
	OnAwaitingApproval NotificationEvent = "awaitingApproval"
	OnChecksFailed     NotificationEvent = "checksFailed"
	OnApplied          NotificationEvent = "applied"
)

// SigningKey names the key that signs the deliveries, or is nil for a format that has no signature.
func (s NotificationSpec) SigningKey() *SecretKeyRef {
	if s.Format != "" && s.Format != FormatWebhook || s.URLFrom.SecretRef == nil {
		return nil
	}
	return cmp.Or(s.SecretFrom.SecretRef, &SecretKeyRef{Name: s.URLFrom.SecretRef.Name, Key: "secret"})
}

// Validate returns n's faults as [Errors]. See [Workspace.Validate].
func (n *Notification) Validate() error { return validate(n).Err() }

// Errorf is like [Workspace.Errorf].
func (n *Notification) Errorf(fieldPath, format string, args ...any) *Error {
	return n.header().errorf(fieldPath, format, args...)
}

func (n *Notification) header() header {
	return header{KindNotification, &n.APIVersion, &n.Kind, &n.Metadata, &n.Origin}
}

func (n *Notification) check(c *checker) {
	s := n.Spec
	oneOf(c, "spec.format", s.Format, FormatWebhook, FormatSlack, FormatTeams)
	s.URLFrom.SecretRef.check(c, "spec.urlFrom.secretRef")
	if s.SecretFrom.SecretRef != nil {
		s.SecretFrom.SecretRef.check(c, "spec.secretFrom.secretRef")
		if s.Format == FormatSlack || s.Format == FormatTeams {
			c.failf("spec.secretFrom", "%s checks no signature; remove spec.secretFrom", s.Format)
		}
	}
	if len(s.On) == 0 && c.written("spec.on") != nil {
		c.failf("spec.on", "spec.on is empty; name some events, or leave it out")
	}
	for path, event := range indexed("spec.on", s.On) {
		if c.required(path, string(event)) {
			oneOf(c, path, event, OnFailed, OnRecovered, OnDrifted, OnAwaitingApproval, OnChecksFailed, OnApplied)
		}
	}
	if _, err := ParseSelector(s.Selector); err != nil {
		c.failf("spec.selector", "spec.%v", err)
	}
}
