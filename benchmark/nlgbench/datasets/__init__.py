"""From a task's sources to a dataset in the workspace, and out again."""
