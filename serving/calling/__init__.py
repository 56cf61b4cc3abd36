"""What the client needs to send requests to TF Serving."""
