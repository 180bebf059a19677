"""What the model is shown of the project. None of its code is run."""
