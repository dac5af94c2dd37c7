package gateway_test

import (
	"testing"

	"github.com/nigari-dev/nigari/internal/compat"
)

func TestContractKeepsItsBaseline(t *testing.T) {
	compat.Check(t, "gateway-api", compat.OpenAPI(startSample(t, plainSample).contract))
}
