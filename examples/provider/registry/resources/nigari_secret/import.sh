tofu import nigari_secret.ovh shop//ovh
