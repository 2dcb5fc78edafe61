import sys

from spvguard.commands.main import console_script

if __name__ == "__main__":
    sys.exit(console_script())
