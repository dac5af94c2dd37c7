package runidentity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Trust says what an identity's service must be told, so that some Workspaces can use it: the plan's
// role for all their plans, and the apply's for their applies alone.
func Trust(issuer string, i *manifest.Identity, users []manifest.Key) string {
	subjects := func(phases ...Phase) (all []string) {
		for _, key := range users {
			for _, phase := range phases {
				all = append(all, Subject(key, phase))
			}
		}
		return all
	}
	plans, applies := subjects(Plan, Unstored, PullRequest), subjects(Apply)
	both := func(plan, apply string, say func(role string, subjects []string) string) string {
		if plan == apply {
			return say(plan, append(plans, applies...))
		}
		return say(plan, plans) + say(apply, applies)
	}
	listed := func(subjects []string) string { return "  " + strings.Join(subjects, "\n  ") + "\n" }
	switch {
	case i.AWS != nil:
		name := strings.TrimPrefix(strings.TrimPrefix(issuer, "https://"), "http://")
		return fmt.Sprintf("IAM needs an OpenID Connect provider for %s, with the audience %s.\n", issuer, awsAudience) +
			both(i.AWS.PlanRole, i.AWS.ApplyRole, func(role string, subjects []string) string {
				account, _, _ := strings.Cut(role, ":role/")
				return "The trust policy of " + role + ":\n" + indented(object{"Version": "2012-10-17", "Statement": []object{{
					"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": object{"Federated": account + ":oidc-provider/" + name},
					"Condition": object{"StringEquals": object{name + ":aud": awsAudience, name + ":sub": subjects}},
				}}})
			})
	case i.GCP != nil:
		pool, _, _ := strings.Cut(i.GCP.Provider, "/providers/")
		return fmt.Sprintf("%s needs the issuer %s, and the mapping google.subject=assertion.sub.\n", i.GCP.Provider, issuer) +
			both(i.GCP.PlanAccount, i.GCP.ApplyAccount, func(account string, subjects []string) string {
				prefix := "principal://iam.googleapis.com/" + pool + "/subject/"
				return "On " + account + ", grant roles/iam.workloadIdentityUser to:\n  " + prefix + strings.Join(subjects, "\n  "+prefix) + "\n"
			})
	case i.Azure != nil:
		return both(i.Azure.PlanClientID, i.Azure.ApplyClientID, func(client string, subjects []string) string {
			return fmt.Sprintf("%s needs a federated credential with the issuer %s and the audience %s for each subject:\n%s", client, issuer, azureAudience, listed(subjects))
		})
	case i.Vault != nil:
		mount := "auth/" + cmp.Or(i.Vault.Mount, "jwt")
		return "Write to " + mount + "/config:\n" + indented(object{"oidc_discovery_url": issuer, "bound_issuer": issuer}) +
			both(i.Vault.PlanRole, i.Vault.ApplyRole, func(role string, subjects []string) string {
				return "Write to " + mount + "/role/" + role + ", with its token_policies:\n" + indented(object{
					"role_type": "jwt", "user_claim": "sub", "bound_audiences": []string{vaultAudience}, "bound_claims": object{"sub": subjects}, "token_ttl": "20m",
				})
			})
	}
	return fmt.Sprintf("Trust the issuer %s and the audience %s, to read for:\n%sand to write for:\n%s", issuer, i.Token.Audience, listed(plans), listed(applies))
}

type object = map[string]any

func indented(o object) string {
	data, _ := json.MarshalIndent(o, "", "  ") // it is only text
	return string(data) + "\n"
}
