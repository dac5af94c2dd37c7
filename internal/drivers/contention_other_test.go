//go:build !unix

package drivers_test

import "testing"

func contend(t *testing.T, _ string) { t.Skip("it pauses processes with signals") }
