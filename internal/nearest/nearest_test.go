package nearest_test

import (
	"testing"

	"github.com/nigari-dev/nigari/internal/nearest"
)

func TestHintNamesOnlyALikelySlip(t *testing.T) {
	known := []string{"dependsOn", "vars", "varsFrom"}
	for name, want := range map[string]string{
		"dependOn": `; did you mean "dependsOn"?`,
		"VARS":     `; did you mean "vars"?`,
		"varFrom":  `; did you mean "varsFrom"?`,
		"schedule": "",
	} {
		if got := nearest.Hint(name, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}
