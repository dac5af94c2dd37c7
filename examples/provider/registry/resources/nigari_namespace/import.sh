tofu import nigari_namespace.shop shop
