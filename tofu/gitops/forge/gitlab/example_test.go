package gitlab_test

import (
	"fmt"
	"log"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/gitlab"
)

func Example() {
	repository, err := gitlab.Driver().Open(forge.Config{
		URL:    "https://gitlab.example.com/acme/platform/infra.git",
		Secret: map[string]string{"token": "a-token"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(repository.Info().CommitURL + "4f2a9c1")
	// Output: https://gitlab.example.com/acme/platform/infra/-/commit/4f2a9c1
}
