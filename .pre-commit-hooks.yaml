- id: imblint
  name: imblint
  description: Find class-imbalance mistakes in ML scripts and notebooks.
  # In `entry`, because a user's `args` would replace it.
  entry: imblint check --force-exclude
  language: python
  # A config file stands for the programs that read it.
  types_or: [python, jupyter, yaml, json, toml, ini]
  # imblint starts its own workers, and follows data from one file to the next.
  require_serial: true
  # pre-commit hides the output of a hook that passes, and notes pass.
  verbose: true
  minimum_pre_commit_version: "2.9.2"
