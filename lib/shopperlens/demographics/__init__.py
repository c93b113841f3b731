"""Who the shoppers are: models, training, metrics, experiments and their plots."""
