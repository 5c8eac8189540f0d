"""What a mi-RIM's predictions do when its modules' activations are left out."""
