"""The researcher's side: all that only the study's notebooks need. Nothing else imports it."""
