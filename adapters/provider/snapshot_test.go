package provider_test

import "testing"

func TestAFolderWithAStateOfItsOwnIsNotCreatedAgain(t *testing.T) {
	t.Parallel()
	p, dir := serve(t).project("tofu", adminToken), moduleOf(t, `resource "terraform_data" "it" {}`)
	write(t, dir, "terraform.tfstate", `{"version": 4, "resources": [{"mode": "managed", "instances": [{}]}]}`)
	const config = "resource \"nigari_workspace\" \"it\" {\n name = \"app\"\n module = { source = %q }\n %s\n}"
	p.configure(config, dir, "")
	p.run("plan", 1, "The module has a state of its own", "state_from")
	p.configure(config, dir, `backend = "replace"`)
	p.run("plan", 0, "1 to add")
}
