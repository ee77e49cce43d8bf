"""What was asked of the service, and what is left of the budgets."""
