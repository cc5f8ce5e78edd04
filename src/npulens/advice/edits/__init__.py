"""Ways to change a Program as a user would change the kernel. None of them knows a rule or a time."""
