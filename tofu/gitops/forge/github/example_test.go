package github_test

import (
	"fmt"
	"log"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/github"
)

func Example() {
	repository, err := github.Driver().Open(forge.Config{
		URL:    "https://github.example.com/acme/infra.git",
		Secret: map[string]string{"token": "a-token"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(repository.Info().CommitURL + "4f2a9c1")
	// Output: https://github.example.com/acme/infra/commit/4f2a9c1
}
