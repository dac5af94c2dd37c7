package server

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (s *Server) getOutputs(c *call) error {
	key := c.key()
	shared, err := s.engine.SharedOutputs(c.ctx, key, c.who.IdentityIn(key.Namespace))
	if err != nil {
		return err
	}
	return c.sendOutputs(*shared, c.mayReadSensitive(key.Namespace))
}

func (s *Server) getAllOutputs(c *call) error {
	key, sensitive := c.key(), c.flag("sensitive")
	err := c.need(auth.OutputsRead, key.Namespace)
	if sensitive {
		err = errors.Join(err, c.need(auth.OutputsReadSensitive, key.Namespace))
	}
	if err != nil {
		return err
	}
	all, err := s.engine.Outputs(c.ctx, key)
	if err != nil {
		return err
	}
	return c.sendOutputs(workspace.Shared{Workspace: key.String(), Serial: all.Serial, Lineage: all.Lineage, Outputs: all.Outputs}, sensitive)
}

// sendOutputs withholds the sensitive outputs, or else audits that they were read.
func (c *call) sendOutputs(answer workspace.Shared, sensitive bool) error {
	sent, withheld := outputs.Set{}, append([]string{}, answer.Withheld...)
	var revealed []string
	for name, output := range answer.Outputs {
		if output.Sensitive && !sensitive {
			withheld = append(withheld, name)
			continue
		}
		sent[name] = output
		if output.Sensitive {
			revealed = append(revealed, name)
		}
	}
	if len(revealed) > 0 {
		slices.Sort(revealed)
		c.note(strings.Join(revealed, " "))
		if err := c.auditRead(); err != nil {
			return err
		}
	}
	slices.Sort(withheld)
	answer.Outputs, answer.Withheld = sent, withheld
	return c.reply(http.StatusOK, answer)
}
