"""Learning the screen task from a lab's coded videos."""
