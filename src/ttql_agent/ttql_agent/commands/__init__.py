"""The commands of `ttql`. Each declares its arguments, refuses bad ones, then loads the rest."""
