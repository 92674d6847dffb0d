"""Files for people who do not run costcore: CSV, the review pack and FOCUS."""
