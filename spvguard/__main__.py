import sys

from spvguard.commands.main import main

if __name__ == "__main__":
    sys.exit(main())
