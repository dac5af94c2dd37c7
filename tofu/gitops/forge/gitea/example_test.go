package gitea_test

import (
	"fmt"
	"log"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/gitea"
)

func Example() {
	repository, err := gitea.Driver().Open(forge.Config{
		URL:    "https://code.example.com/git/acme/infra.git",
		Secret: map[string]string{"token": "a-token"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(repository.Info().CommitURL + "4f2a9c1")
	// Output: https://code.example.com/git/acme/infra/commit/4f2a9c1
}
