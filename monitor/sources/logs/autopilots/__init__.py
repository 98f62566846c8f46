"""PX4's and ArduPilot's logs: many kinds of message, each on a clock of its own."""
