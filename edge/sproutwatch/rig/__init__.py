"""A rig's upkeep: saving pictures, previews, models, disk space and backups."""
