"""Reading Hugging Face checkpoints of the BERT family."""
