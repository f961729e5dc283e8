"""The language of predictive queries: its terms, its parser, and what a config says of a query."""
