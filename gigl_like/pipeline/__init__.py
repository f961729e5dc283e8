"""The driver, and the stages that it runs on each rank."""
