"""The rig's own page. It meets the daemon only in the store."""
