"""How campaigns are run."""
