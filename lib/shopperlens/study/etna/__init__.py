"""Replicating Kim et al. (2019): their figures, claims, released code and attention."""
