tofu import nigari_provider.ovh shop//ovh-gra
