tofu import nigari_remote_state.vpc shop//legacy-vpc
