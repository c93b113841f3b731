"""The paper's models (Kim et al., 2019): ETNA, its relatives, and their one training loop."""
