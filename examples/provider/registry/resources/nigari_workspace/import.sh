tofu import nigari_workspace.app shop//app
