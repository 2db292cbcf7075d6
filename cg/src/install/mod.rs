//! Putting the plugin into each host.
