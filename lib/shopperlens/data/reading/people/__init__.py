"""Reading about customers: who is nobody, who opted out, and the attributes of members."""
