"""Where the service sends incidents as they change."""
