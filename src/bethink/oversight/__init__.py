"""What only the owner looks through: projects, whole conversations, the reach of a vouch, and what injection costs."""
