"""What a command prints: progress, logs, rows and findings."""
