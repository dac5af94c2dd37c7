tofu import nigari_repository.infra shop//infra
