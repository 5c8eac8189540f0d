"""What a run does for each dataset, model, audit and ablation."""
