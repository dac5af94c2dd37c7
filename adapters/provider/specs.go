package provider

func metadataFields() []field {
	return []field{
		{name: "labels", shape: textMap, doc: "Labels, which selectors match."},
		{name: "annotations", shape: textMap, doc: "Notes that have no effect."},
	}
}

func secretRef(required bool) field {
	return field{name: "secret_ref", shape: object, required: required, doc: "One key of a Secret of the same namespace.", fields: []field{
		{name: "name", required: true, doc: "The Secret."},
		{name: "key", required: true, doc: "The key."},
	}}
}

func sharingFields() []field {
	return []field{
		{name: "readers", shape: list + readerPattern, doc: "Who may read the outputs. Unset is every Workspace of the namespace; an empty list is nobody. " +
			"Each names Workspaces, tokens, or an issuer's subjects and claims.", fields: []field{
			{name: "workspace", doc: "A glob over Workspaces' names."},
			{name: "token", doc: "A glob over tokens' names."},
			{name: "namespace", doc: "A glob over their namespaces. The default is the producer's own."},
			{name: "issuer", doc: "The URL of an OIDC issuer."},
			{name: "subject", doc: "A glob over its subjects."},
			{name: "claims", shape: textMap, doc: "Globs over the claims of its tokens, all of which must match."},
			{name: "outputs", shape: list + text, doc: "The only outputs that this reader gets."},
		}},
		{name: "sensitive", doc: "Which readers get the sensitive outputs: `namespace` (the default), `share` or `withhold`."},
	}
}

func workspaceFields() []field {
	return []field{
		{name: "module", shape: object, required: true, doc: "The root module.", fields: []field{
			{name: "source", required: true, doc: "Any source that OpenTofu takes but Mercurial, a `tfr://` address, or a directory on this machine, which is uploaded."},
			{name: "tag", doc: "A tag. Set at most one of `tag`, `digest` and `version`."},
			{name: "digest", doc: "The digest of the content. With a directory, it names a snapshot that the server has."},
			{name: "version", doc: "A constraint that the highest matching tag meets."},
			{name: "pull_secret", json: "pullSecretRef", shape: reference, doc: "The Secret that holds the credentials to fetch it."},
			{name: "include", shape: list + text, doc: "More files and folders that it reads, by paths or patterns from its folder."},
		}},
		{name: "providers", shape: list + reference, doc: "The names of its Providers."},
		{name: "depends_on_workspaces", json: "dependsOn", shape: list + reference, doc: "Workspaces to run first, as `NAME` or `NAMESPACE//NAME`."},
		{name: "after", shape: list + reference, doc: "Workspaces that must be Ready before it runs, if they exist. This binds no deletion."},
		{name: "vars", shape: freeForm, doc: "An object of variables. Whoever reads the Workspace sees them, so put secrets in `vars_from`."},
		{name: "vars_from", shape: list + object, doc: "Variables from outputs and Secrets. Each has one of the two references.", fields: []field{
			{name: "workspace_output_ref", shape: object, doc: "One output of a Workspace or a RemoteState.", fields: []field{
				{name: "name", required: true, doc: "The producer."},
				{name: "namespace", doc: "Its namespace, if that is another."},
				{name: "output", required: true, doc: "The output."},
			}},
			secretRef(false),
			{name: "var_name", doc: "The variable. The default is the output's or the key's own name."},
			{name: "default_json", json: "default", shape: jsonText, doc: "A placeholder, as JSON, for plans before the output is published. It is never applied."},
		}},
		{name: "expressions", shape: textMap, doc: "Variables from HCL expressions, as text, which the server evaluates."},
		{name: "placeholders", shape: freeForm, doc: "An object of Workspaces' names, each with an object of stand-ins for its outputs. They are never applied."},
		{name: "generate", shape: textMap, doc: "Files to write into the module's folder, by their paths."},
		{name: "hooks", shape: object, doc: "Shell commands that a run makes.", fields: []field{
			{name: "before_init", shape: list, doc: "Before providers and child modules are installed."},
			{name: "before_plan", shape: list, doc: "Before every plan."},
			{name: "before_apply", shape: list, doc: "Once the plan has passed the gate."},
			{name: "after_apply", shape: list, doc: "After an apply that is no destroy."},
			{name: "on_failure", shape: list, doc: "After a failure."},
		}},
		{name: "retry", shape: object, doc: "Which failures a run tries again at once.", fields: []field{
			{name: "on", shape: list, doc: "Regular expressions, of which the error must match one."},
			{name: "attempts", shape: number, doc: "How many in all. The default is 3."},
			{name: "delay", doc: "The wait between them. The default is `5s`."},
		}},
		{name: "var_files", shape: list + text, doc: "The `varFiles` that `nigari apply` stored for an imported Workspace. Naming them keeps them; the provider reads no such file."},
		{name: "lock_file", doc: "The `lockFile` that `nigari apply` stored, kept as `var_files` are."},
		{name: "imports", shape: list + object, doc: "Existing objects to adopt.", fields: []field{
			{name: "to", required: true, doc: "The address of a resource instance."},
			{name: "id", doc: "The object's ID."},
			{name: "id_from", shape: object, doc: "Where the ID is kept, instead.", fields: []field{secretRef(true)}},
		}},
		{name: "outputs", shape: object, doc: "How it shares its outputs.", fields: append(sharingFields(),
			field{name: "secret_name", doc: "The secret that holds them. The default is `NAME-outputs`."},
			field{name: "export_to", doc: "A URL at which an outputs-only state is written."},
		)},
		{name: "refresh", shape: object, doc: "The periodic run.", fields: []field{
			{name: "interval", doc: "How often, such as `1h`; at least `1m`."},
			{name: "mode", doc: "`plan` (the default) reports drift, and `apply` corrects it."},
		}},
		{name: "approval", doc: "Which plans wait for a person: `auto` (none, the default), `destructive` or `manual`."},
		{name: "volatile", shape: list, doc: "Attributes whose values differ in every plan, and which an approval does not cover."},
		{name: "deletion_policy", doc: "`Orphan` (the default) leaves its resources behind. `Destroy` destroys them, and needs an elevated token."},
		{name: "destroy_imported", shape: boolean, doc: "Allows `Destroy` while `imports` remain."},
		{name: "deletion_protection", shape: boolean, doc: "Refuses a destroy or a replacement until an apply has lifted it."},
		{name: "suspend", shape: boolean, doc: "Keeps any run from starting."},
		{name: "timeout", doc: "The server's bound on one run, such as `1h`."},
		{name: "backend", doc: "`refuse` (the default) or `replace`, for a module that declares its own backend."},
		{name: "layout", doc: "`checkout` or `legacy`: how the module's files lie in a run."},
		{name: "tofu", shape: object, doc: "The OpenTofu binary.", fields: []field{
			{name: "version", doc: "A constraint, such as `~> 1.11`."},
			{name: "parallelism", shape: number, doc: "The most resources that it works on at once."},
		}},
		{name: "state_from", doc: "The URL of a state that the first apply adopts."},
		{name: "moved_from", shape: reference, doc: "Its former name. With it, a new `name` renames the Workspace and replaces nothing."},
		{name: "pool", doc: "The pool of workers that runs it."},
	}
}

func providerFields() []field {
	return []field{
		{name: "source", doc: "`[HOST/]NAMESPACE/TYPE`. It is needed with `version`, `config` or `config_from`."},
		{name: "version", doc: "A constraint, such as `~> 2.0`."},
		{name: "alias", doc: "The alias of the provider's block."},
		{name: "config", shape: freeForm, doc: "An object of the block's arguments, with nested blocks as in OpenTofu's JSON syntax."},
		{name: "config_from", shape: list + object, doc: "Arguments from Secrets.", fields: []field{{name: "attribute", required: true, doc: "The argument."}, secretRef(true)}},
		{name: "expressions", shape: textMap, doc: "Arguments from HCL expressions, as text, which the server evaluates for each Workspace."},
		{name: "env", shape: textMap, doc: "Environment variables for its runs."},
		{name: "env_from", shape: list + object, doc: "Environment variables from Secrets.", fields: []field{{name: "name", required: true, doc: "The variable."}, secretRef(true)}},
		{name: "identity", shape: object, doc: "How each run signs in with a token of its own. Set one of its attributes.", fields: []field{
			{name: "aws", shape: object, doc: "By assuming a role.", fields: roleFields("role", "role's ARN")},
			{name: "gcp", shape: object, doc: "By workload identity federation.", fields: append(roleFields("account", "service account"),
				field{name: "provider", required: true, doc: "The workload identity provider's full name."})},
			{name: "azure", shape: object, doc: "By a federated credential.", fields: append(roleFields("client_id", "client"),
				field{name: "tenant_id", required: true, doc: "Their directory."})},
			{name: "vault", shape: object, doc: "By Vault's JWT method.", fields: append(roleFields("role", "role"),
				field{name: "address", required: true, doc: "Vault's URL."}, field{name: "mount", doc: "The method's path. The default is `jwt`."})},
			{name: "token", shape: object, doc: "With the token itself.", fields: []field{
				{name: "audience", required: true, doc: "Its audience."}, {name: "env", required: true, doc: "The variable that holds it."},
			}},
		}},
		{name: "credentials", shape: object, doc: "Short-lived credentials for each run.", fields: []field{{name: "helper", doc: "A helper that the operator registered."}}},
	}
}

func remoteStateFields() []field {
	return []field{
		{name: "url", required: true, doc: "Where the state is, such as `s3://acme-state/vpc.tfstate?region=eu-west-1`. The Namespace must allow it."},
		{name: "outputs", shape: object, doc: "How it shares its outputs.", fields: sharingFields()},
	}
}

func roleFields(name, what string) []field {
	return []field{{name: "plan_" + name, required: true, doc: "The " + what + " for plans."}, {name: "apply_" + name, required: true, doc: "The " + what + " for applies."}}
}
