"""Many compounds' histories as a page and tables that can be published."""
