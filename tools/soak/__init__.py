"""Many clients browse a viewer while its sessions come, change and go."""
