"""Learning from review: a person's verdicts correct the model's other calls on that species."""
