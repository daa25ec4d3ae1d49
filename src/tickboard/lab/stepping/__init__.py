"""What steps the rows of a batch: compiled code on several threads, or plain Python."""
