"""What the traces of nsys and of PyTorch have in common."""
