package gateway

import (
	"testing"

	"github.com/nigari-dev/nigari/internal/dev/compat"
	"github.com/nigari-dev/nigari/internal/dev/reference"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestTheCommandsReferenceIsCurrent(t *testing.T) {
	testenv.Generated(t, "docs/reference/nigari-gateway.md", reference.Commands(Process{}.rootCommand()))
}

func TestFlagsAndFileKeepTheirBaseline(t *testing.T) {
	compat.Check(t, "gateway-flags", compat.Flags(Process{}.rootCommand()))
}
