"""What the screen coder learns from people's codes."""
