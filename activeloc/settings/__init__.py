"""What users set in YAML: how any such file is read and checked, and what a rig can say."""
