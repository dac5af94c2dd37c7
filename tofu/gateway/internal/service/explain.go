package service

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/outage"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/credentials"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/pool"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

const (
	inTheLog    = "the gateway's log has the cause"
	lookFirst   = "the change may have been made: look before you repeat it"
	clientLeft  = 499 // seen only in logs and metrics
	withheldMsg = "The provider's message is withheld, as it concerns a setting of the gateway."
)

// Denied returns the problem of a caller who lacks a permission.
func Denied(err *auth.DeniedError) *problem.Problem {
	return problem.New(http.StatusForbidden, string(err.Lacks), "%s", err.Reason()).WithHint(err.Hint())
}

func uncertain(format string, args ...any) *problem.Problem {
	return problem.New(http.StatusInternalServerError, "outcome_unknown", format, args...).WithHint(lookFirst)
}

func callerLeft() *problem.Problem { return problem.New(clientLeft, "cancelled", "the caller left") }

func timedOut(changing bool) *problem.Problem {
	p := problem.New(http.StatusGatewayTimeout, "timeout", "the provider did not answer in time")
	p.Retryable = !changing
	if changing {
		p.Hint = lookFirst
	}
	return p
}

// upstream reports whether the provider, or the system behind it, failed a valid request.
func upstream(err error) bool {
	refusal, ok := errors.AsType[*tofu.Error](err)
	return ok && refusal.Step != tofu.StepConform && refusal.Step != tofu.StepValidate
}

// explain turns an error into what the caller may know, and logs the rest.
func (c *call) explain(ctx context.Context, err error) *problem.Problem {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return p
	}
	if denied, ok := errors.AsType[*auth.DeniedError](err); ok {
		return Denied(denied)
	}
	switch {
	case errors.Is(err, state.ErrNotFound):
		return problem.NotFound("there is no such %s", c.Type.Route).WithHint("if it was made elsewhere, POST with ?adopt=ID")
	case errors.Is(err, tofu.ErrNotFound):
		return problem.NotFound("the provider finds no such %s", c.Type.Route)
	case errors.Is(err, credentials.ErrNone):
		return problem.NotFound("there is no namespace %q", c.Namespace)
	case errors.Is(err, records.ErrBusy):
		p := problem.New(http.StatusConflict, "busy", "another request is making this change, or changing this object")
		p.Retryable = true
		return p
	case errors.Is(err, pool.ErrFull):
		return problem.Unavailable("overloaded", "the provider has too many requests")
	case errors.Is(ctx.Err(), context.Canceled):
		return callerLeft()
	case ctx.Err() != nil:
		return timedOut(c.changed)
	}
	start, starting := errors.AsType[*pool.StartError](err)
	if starting {
		c.secrets = append(c.secrets, start.Secrets...)
	} else if refusal, ok := errors.AsType[*tofu.Error](err); ok {
		return c.refused(refusal)
	}
	c.Log.Error("a request failed", "type", c.Type.Name, "namespace", c.Namespace, "action", c.Action, "error", outage.Reword(err, c.masked(err.Error())))
	_, crashed := errors.AsType[*tofu.ExitError](err)
	var p *problem.Problem
	switch rule, isRule := errors.AsType[*model.RuleError](err); {
	case isRule:
		p = rule.Problem
	case starting:
		p = c.ruled(problem.New(http.StatusBadGateway, "upstream_error", "the provider could not be started or configured"), err.Error())
	case crashed:
		p = problem.New(http.StatusBadGateway, "upstream_error", "the provider stopped in the middle of the request")
		p.Retryable = true
	case errors.Is(err, credentials.ErrRefused):
		p = problem.New(http.StatusBadGateway, "upstream_auth", "the gateway may not read the namespace's credentials")
	case errors.Is(err, pool.ErrUnreachable):
		p = problem.Unavailable("unavailable", "the namespace's credentials cannot be fetched")
	case errors.Is(err, tofu.ErrClosed):
		p = problem.Unavailable("unavailable", "the provider was stopped")
	case errors.Is(err, tofu.ErrNewerSchema):
		p = problem.New(http.StatusConflict, "newer_provider", "a later version of the provider wrote this object")
	default:
		p = problem.Unavailable("unavailable", "the gateway or its store failed")
	}
	if c.changed {
		return p.WithHint(lookFirst)
	}
	return p.WithHint(inTheLog)
}

func (c *call) refused(refusal *tofu.Error) *problem.Problem {
	p := problem.New(http.StatusBadGateway, "upstream_error", "the provider failed to %s the %s", refusal.Step, c.Type.Route)
	if !upstream(refusal) || refusal.Step == tofu.StepPlan && len(refusal.Diagnostics[0].Path) > 0 {
		p = problem.New(http.StatusUnprocessableEntity, "invalid_configuration", "the provider refuses this %s", c.Type.Route)
	}
	if c.Action == Delete && c.Records != nil {
		p.Hint = "if the provider can no longer reach the object, DELETE with forget=true drops its record"
	}
	secrets := c.Type.Secrets(c.values...)
	secrets.Add(c.secrets...)
	var said, shown []string
	for _, d := range refusal.Diagnostics {
		said = append(said, d.String())
		path, message := c.Type.FormatPath(d.Path), secrets.String(strings.TrimSuffix(d.Summary+": "+d.Detail, ": "))
		if c.Type.Betrays(d, c.Namespace, c.values...) {
			c.Log.Warn("a provider's message was withheld", "type", c.Type.Name, "namespace", c.Namespace, "path", path, "message", message)
			path, message = "", withheldMsg
		}
		if path != "" {
			p.Errors = append(p.Errors, problem.Fault{Path: path, Message: message})
			message = path + ": " + message
		}
		shown = append(shown, message)
	}
	p.Output = strings.Join(shown, "\n")
	return c.ruled(p, strings.Join(said, "\n"))
}

// ruled applies the first error rule that matches the provider's words.
func (c *call) ruled(p *problem.Problem, words string) *problem.Problem {
	for _, rule := range c.API.File.Errors {
		if rule.Match.Match(words) {
			p.Status, p.Code, p.Retryable, p.Title = rule.Status, rule.Code, rule.Retryable, cmp.Or(rule.Title, http.StatusText(rule.Status))
			break
		}
	}
	return p
}

func (c *call) masked(text string) string {
	secrets := c.Type.Secrets(c.values...)
	secrets.Add(c.secrets...)
	return secrets.String(text)
}
