"""From a text to checked records: the pipeline, its sources, the ranker, rows and labels."""
