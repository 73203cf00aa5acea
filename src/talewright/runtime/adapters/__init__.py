"""What tuning adds to a writer: LoRA, a prefix, a soft prompt, or whole new weights."""
