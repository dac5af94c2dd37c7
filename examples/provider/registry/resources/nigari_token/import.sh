tofu import nigari_token.ci ci
