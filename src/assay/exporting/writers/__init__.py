"""The writers of the common steps. docs/architecture.md says how to add one."""
