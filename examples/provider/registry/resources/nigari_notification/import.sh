tofu import nigari_notification.on_call shop//on-call
