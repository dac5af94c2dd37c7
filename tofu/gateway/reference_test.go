package gateway_test

import (
	"reflect"
	"testing"

	"github.com/nigari-dev/nigari/internal/dev/compat"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
)

func TestTheFileKeepsItsBaseline(t *testing.T) {
	compat.Check(t, "gateway-file", compat.Fields("", reflect.TypeFor[config.File]()))
}
