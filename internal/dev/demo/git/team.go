package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/internal/test/testgitea"
)

const (
	module = `variable "cidr" { type = string }
resource "terraform_data" "subnet" { triggers_replace = var.cidr }
output "cidr" { value = var.cidr }
`
	workspace = `apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: %s}
spec:
  module: {source: ../modules/subnet}
  %s
`
	repository = `apiVersion: nigari.dev/v1alpha1
kind: Namespace
metadata: {name: default}
spec: {allow: {urls: ["%s/*"]}}
---
apiVersion: v1
kind: Secret
metadata: {name: forge}
stringData: {token: "%s", webhookSecret: "%s"}
---
apiVersion: nigari.dev/v1alpha1
kind: Repository
metadata: {name: infra}
spec: {url: "%s", path: envs, secretRef: {name: forge}, forge: gitea, prune: true, pullRequests: {requireReview: true}}
`
)

// team is a repository of ada's, in which bob may write.
type team struct {
	ada  *testgitea.User
	repo string
	// manifests make a server follow it.
	manifests string
}

func newTeam(gitea *testgitea.Server, serverURL string) (*team, error) {
	ada, adaErr := gitea.AddUser("ada")
	bob, bobErr := gitea.AddUser("bob")
	bot, botErr := gitea.AddUser("nigari")
	if err := errors.Join(adaErr, bobErr, botErr); err != nil {
		return nil, err
	}
	repo, err := ada.CreateRepository("infra")
	if err != nil {
		return nil, err
	}
	_, err = ada.Commit(repo, "main", map[string]string{
		"modules/subnet/main.tf": module,
		"envs/network.yaml":      fmt.Sprintf(workspace, "network", "vars: {cidr: 10.0.0.0/16}"),
		"envs/database.yaml":     fmt.Sprintf(workspace, "database", "expressions: {cidr: 'cidrsubnet(outputs.network.cidr, 8, 1)'}"),
		"envs/office.yaml":       fmt.Sprintf(workspace, "office", "vars: {cidr: 192.168.0.0/24}"),
	})
	secret := rand.Text()
	t := &team{ada: ada, repo: repo, manifests: fmt.Sprintf(repository, gitea.URL, bot.Token, secret, gitea.CloneURL(repo))}
	return t, cmp.Or(err, ada.AddCollaborator(repo, bob, "write"), ada.AddCollaborator(repo, bot, "admin"),
		ada.AddWebhook(repo, serverURL+"/api/v1/namespaces/default/repositories/infra/webhook", secret))
}

// propose opens a pull request, and returns once that has a comment.
func (t *team) propose(ctx context.Context) (number int, err error) {
	change := map[string]string{"envs/network.yaml": fmt.Sprintf(workspace, "network", "vars: {cidr: 10.8.0.0/16}")}
	if _, err := t.ada.Commit(t.repo, "renumber", change); err != nil {
		return 0, err
	}
	if number, err = t.ada.OpenPullRequest(t.repo, "renumber", "Renumber the network"); err != nil {
		return 0, err
	}
	return number, await(ctx, func() bool {
		comments, _ := t.ada.Comments(t.repo, number) // it is asked again
		return len(comments) > 0
	})
}
