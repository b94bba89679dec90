"""The `indices` command: tables of counts that were made by eye."""
