"""Arguments and exit statuses."""
