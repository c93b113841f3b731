"""Who the shoppers are: the models' interface, their inputs and their metrics."""
