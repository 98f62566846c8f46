"""Air combat apart from its window: agents' files, training, rules, rollouts, review and comparison."""
