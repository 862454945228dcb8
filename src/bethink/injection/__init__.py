"""The few memories that a prompt is given unasked."""
