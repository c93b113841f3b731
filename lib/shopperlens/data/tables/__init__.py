"""Working with the two clean tables. The models import no other part of `data`."""
